"""The walk-forward forecast on LightGBM at its best: bins made once, and one fit for each learning rate."""

import sys

import lightgbm
import numpy as np
import pandas as pd

TREES = [100, 250, 500, 750, 1000]
RATES = [0.01, 0.05, 0.1]
SETTINGS = {"objective": "l2", "force_row_wise": True, "enable_bundle": False, "verbose": -1}
STOCKS, SIGNALS = 4000, 207


def ranked(signals: pd.DataFrame) -> pd.DataFrame:
    """Each signal's rank within its year, from -1 to 1, with 0 for missing."""
    by_year = signals.groupby("year")
    return (2 * (by_year.rank() - 1) / (by_year.transform("count") - 1) - 1).fillna(0.0)


def forecast(features: pd.DataFrame, target: pd.Series, initial: int, validation: int) -> pd.Series:
    """Predictions for each test year. Both inputs are indexed by (year, id)."""
    years = features.index.get_level_values("year").to_numpy()
    x, y = np.ascontiguousarray(features.to_numpy()), target.to_numpy()
    predictions = []
    for year in range(years[0] + initial + validation, years[-1] + 1):
        split, test, end = np.searchsorted(years, [year - validation, year, year + 1])
        train = lightgbm.Dataset(x[:split], y[:split], params=SETTINGS)
        scores = []
        for rate in RATES:
            model = lightgbm.train({**SETTINGS, "learning_rate": rate}, train, max(TREES))
            predicted = np.zeros(test - split)
            for before, trees in zip([0, *TREES], TREES, strict=False):
                predicted += model.predict(x[split:test], start_iteration=before, num_iteration=trees - before)
                scores.append((np.mean((predicted - y[split:test]) ** 2), trees * rate, trees, rate))
        _, _, trees, rate = min(scores)
        model = lightgbm.train({**SETTINGS, "learning_rate": rate}, lightgbm.Dataset(x[:test], y[:test]), trees)
        predictions.append(pd.Series(model.predict(x[test:end]), features.index[test:end], name="prediction"))
    return pd.concat(predictions)


def simulate(years: int) -> None:
    """A ranked panel with a fifth of its values missing, some discrete signals, and a weak planted premium."""
    random = np.random.default_rng(1)
    index = pd.MultiIndex.from_product([range(1990, 1990 + years), range(STOCKS)], names=["year", "id"])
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
        simulate(int(sys.argv[2]))
    else:
        panel = pd.read_parquet("features.parquet").set_index(["year", "id"])
        forecast(panel, pd.read_parquet("targets.parquet")["target"], 12, 12).to_csv("predictions.csv")
