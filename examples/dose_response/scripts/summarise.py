"""Prints the estimates as one table. Usage: summarise.py METRICS.json ESTIMATE.csv..."""

import csv
import json
import sys


def main(metrics_path: str, *paths: str) -> None:
    rows: list[dict[str, str]] = []
    for path in paths:
        with open(path, newline="") as file:
            rows.extend(csv.DictReader(file))
    rows.sort(key=lambda row: float(row["ec50"]))

    writer = csv.DictWriter(sys.stdout, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)

    lowest, highest = float(rows[0]["ec50"]), float(rows[-1]["ec50"])
    metrics = {
        "species": len(rows),
        "lowest_ec50": {"value": lowest, "formula": f"EC50 of {rows[0]['species']}"},
        "range": {
            "value": highest / lowest,
            "formula": f"highest EC50 {highest:.4g} / lowest {lowest:.4g}",
        },
    }
    with open(metrics_path, "w") as file:
        json.dump(metrics, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
