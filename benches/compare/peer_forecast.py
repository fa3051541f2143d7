"""The walk-forward forecast on LightGBM at its best: bins made once, and one fit for each learning rate."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from timeit import timeit

import lightgbm
import numpy as np
import pandas as pd

TREES = [100, 250, 500, 750, 1000]
RATES = [0.01, 0.05, 0.1]
SETTINGS = {"objective": "l2", "enable_bundle": False, "verbose": -1}
CORES = len(os.sched_getaffinity(0))
SIGNALS = 207


def ranked(signals: pd.DataFrame) -> pd.DataFrame:
    """Each signal's rank within its year, from -1 to 1, with 0 for missing."""
    by_year = signals.groupby("year")
    return (2 * (by_year.rank() - 1) / (by_year.transform("count") - 1) - 1).fillna(0.0)


def forecast(features: pd.DataFrame, target: pd.Series, initial: int, validation: int, layout: str) -> pd.Series:
    """Predictions for each test year. Both inputs are indexed by (year, id)."""
    years = features.index.get_level_values("year").to_numpy()
    x, y = np.ascontiguousarray(features.to_numpy()), target.to_numpy()
    test_years = range(years[0] + initial + validation, years[-1] + 1)
    # A core for each window is quicker than all cores on one tree.
    together = min(CORES, len(test_years))
    settings = {**SETTINGS, layout: True, "num_threads": CORES // together}

    def window(year: int) -> pd.Series:
        split, test, end = np.searchsorted(years, [year - validation, year, year + 1])
        train = lightgbm.Dataset(x[:split], y[:split], params=settings)
        scores = []
        for rate in RATES:
            model = lightgbm.train({**settings, "learning_rate": rate}, train, max(TREES))
            predicted = np.zeros(test - split)
            for before, trees in zip([0, *TREES], TREES, strict=False):
                predicted += model.predict(x[split:test], before, trees - before, num_threads=settings["num_threads"])
                scores.append((np.mean((predicted - y[split:test]) ** 2), trees * rate, trees, rate))
        _, _, trees, rate = min(scores)
        model = lightgbm.train({**settings, "learning_rate": rate}, lightgbm.Dataset(x[:test], y[:test]), trees)
        return pd.Series(model.predict(x[test:end]), features.index[test:end], name="prediction")

    with ThreadPoolExecutor(together) as pool:
        return pd.concat(list(pool.map(window, reversed(test_years)))).sort_index()


def faster_layout(rows: int, signals: int) -> str:
    """Which of LightGBM's two ways to build histograms is the quicker here, for a panel of this size."""
    x = np.random.default_rng(1).standard_normal((rows, signals + 1))
    train = lightgbm.Dataset(x[:, 1:], x[:, 0], params=SETTINGS).construct()

    def seconds(layout: str) -> float:
        settings = {**SETTINGS, layout: True, "num_threads": 1}
        return timeit(lambda: lightgbm.train(settings, train, 30 + 10_000_000 // (rows * signals)), number=1)

    return min(["force_row_wise", "force_col_wise"], key=seconds)


def simulate(years: int, stocks: int) -> None:
    """A ranked panel with a fifth of its values missing, some discrete signals, and a weak planted premium."""
    random = np.random.default_rng(1)
    index = pd.MultiIndex.from_product([range(1990, 1990 + years), range(stocks)], names=["year", "id"])
    raw = random.standard_normal((len(index), SIGNALS))
    premium = raw[:, :20] @ random.normal(0, 0.015, 20) + 0.03 * raw[:, 0] * raw[:, 1]
    raw[:, -35:] = np.round(raw[:, -35:])
    raw[random.random(raw.shape) < np.linspace(0, 0.4, SIGNALS)] = np.nan
    signals = pd.DataFrame(raw, index, [f"s{n:03}" for n in range(SIGNALS)])
    ranked(signals).reset_index().to_parquet("features.parquet")
    target = pd.Series(premium + random.normal(0, 0.4, len(index)), index, name="target")
    target.reset_index().to_parquet("targets.parquet")


if __name__ == "__main__":
    if sys.argv[1] == "simulate":
        simulate(int(sys.argv[2]), int(sys.argv[3]))
    elif sys.argv[1] == "layout":
        print(faster_layout(int(sys.argv[2]), int(sys.argv[3])), end="")
    else:
        panel = pd.read_parquet("features.parquet").set_index(["year", "id"])
        targets = pd.read_parquet("targets.parquet").set_index(["year", "id"])["target"]
        forecast(panel, targets, 12, 12, sys.argv[2]).to_csv("predictions.csv")
