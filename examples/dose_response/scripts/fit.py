"""Prints a logistic fit of response on log dose. Usage: fit.py COUNTS.csv CONFIDENCE"""

import csv
import math
import sys
from statistics import NormalDist


def main(path: str, confidence: float) -> None:
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))

    # Newton's method on the intercept and the slope.
    intercept = slope = 0.0
    for _ in range(100):
        score0 = score1 = info00 = info01 = info11 = 0.0
        for row in rows:
            x, animals = math.log(float(row["dose"])), int(row["animals"])
            chance = 1 / (1 + math.exp(-intercept - slope * x))
            residual = int(row["immobile"]) - animals * chance
            weight = animals * chance * (1 - chance)
            score0, score1 = score0 + residual, score1 + residual * x
            info00, info01 = info00 + weight, info01 + weight * x
            info11 += weight * x * x
        determinant = info00 * info11 - info01**2
        intercept += (info11 * score0 - info01 * score1) / determinant
        slope += (info00 * score1 - info01 * score0) / determinant
        if abs(score0) + abs(score1) < 1e-9:
            break
    else:
        sys.exit("the fit did not converge")

    # The delta method gives the standard error of the log dose at one half.
    middle = -intercept / slope
    variance = (info11 - 2 * middle * info01 + middle**2 * info00) / determinant
    margin = NormalDist().inv_cdf((1 + confidence) / 2) * math.sqrt(variance) / slope
    doses = [math.exp(middle + shift) for shift in (0, -margin, margin)]
    writer = csv.writer(sys.stdout)
    writer.writerow(["species", "ec50", "low", "high", "slope"])
    writer.writerow([rows[0]["species"], *doses, slope])


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
