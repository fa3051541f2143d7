"""Prints simulated counts of immobile animals. Usage: simulate.py SEED ANIMALS"""

import random
import sys

# The true median effective dose in mg/L, and the true slope.
SPECIES = {"daphnid": (2.0, 2.5), "amphipod": (6.0, 1.8), "midge": (15.0, 2.2)}
DOSES = [0.5, 1, 2, 4, 8, 16, 32, 64]
BEAKERS = 3


def main(seed: str, animals: int) -> None:
    print("species,dose,animals,immobile")
    for species, (ec50, slope) in SPECIES.items():
        draws = random.Random(f"{seed} {species}")
        for dose in DOSES:
            chance = 1 / (1 + (ec50 / dose) ** slope)
            for _ in range(BEAKERS):
                immobile = sum(draws.random() < chance for _ in range(animals))
                print(species, dose, animals, immobile, sep=",")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
