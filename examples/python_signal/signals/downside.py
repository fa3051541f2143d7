"""Downside deviation over the twelve months that end each June.

Usage: downside.py RETURNS.csv SIGNALS.csv
"""

import csv
import math
import sys
from collections import defaultdict


def main(returns_path: str, signals_path: str) -> None:
    returns: defaultdict[tuple[int, int], list[float]] = defaultdict(list)
    with open(returns_path, newline="") as file:
        for row in csv.DictReader(file):
            # A holding year runs from July to June, so it is all known at the next formation.
            returns[int(row["id"]), int(row["year"]) + 1].append(float(row["ret"]))

    with open(signals_path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "year", "known", "downside"])
        for (company, year), months in sorted(returns.items()):
            if len(months) == 12:
                downside = math.sqrt(sum(min(ret, 0.0) ** 2 for ret in months) / 12)
                writer.writerow([company, year, f"{year}-06-30", downside])


if __name__ == "__main__":
    main(*sys.argv[1:])
