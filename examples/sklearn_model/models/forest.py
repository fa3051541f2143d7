"""Fits a random forest to one table's rows and predicts another's."""

import argparse

import pandas as pd  # type: ignore[import-untyped, unused-ignore]
from sklearn.ensemble import RandomForestRegressor  # type: ignore[import-untyped, unused-ignore]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="id, year, the signals and target")
    parser.add_argument("rows", help="id, year and the signals")
    parser.add_argument("predictions", help="where to write id, year and prediction")
    parser.add_argument("--max-depth", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    arguments = parser.parse_args()

    # Ids stay text, so that `007` and the ticker `NA` go back as they came.
    train = pd.read_csv(arguments.train, converters={"id": str})
    rows = pd.read_csv(arguments.rows, converters={"id": str})
    signals = rows.columns.drop(["id", "year"])

    forest = RandomForestRegressor(
        max_depth=arguments.max_depth,
        max_features="sqrt",
        random_state=arguments.seed,
    )
    forest.fit(train[signals], train["target"])
    predictions = rows[["id", "year"]].assign(prediction=forest.predict(rows[signals]))
    predictions.to_csv(arguments.predictions, index=False)


if __name__ == "__main__":
    main()
