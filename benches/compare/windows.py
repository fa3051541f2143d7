"""Production windows (4,000 simulated stocks x 207 signals a year, 12 + 12 years), against LightGBM."""

import sys
from collections.abc import Iterator

from measure import PEER_FORECAST, Bench, Row, column, faster_layout, require_agreement

PIPELINE = """\
stages:
  panel:
    run: cp {{ in.features }} {{ out.features }}; cp {{ in.targets }} {{ out.targets }}
    in: {features: {file: features.parquet}, targets: {file: targets.parquet}}
    out:
      features: {type: table, path: ranked.parquet}
      targets: {type: table, path: returns.parquet}
  forecast:
    rule: forecast
    in: {features: panel.features, raw: panel.features, targets: panel.targets}
    with: {initial_years: 12, validation_years: 12}
"""


def write_project(bench: Bench, years: int, stocks: int) -> Row:
    (bench.folder / "pipelines").mkdir()
    (bench.folder / "pipelines/main.yaml").write_text(PIPELINE)
    bench.run(sys.executable, PEER_FORECAST, "simulate", str(years), str(stocks))
    return Row(f"{years * stocks:,} rows, reading Parquet", bench.make("build", "panel"))


def each_model(bench: Bench, stocks: int) -> Iterator[Row]:
    """One window of each model on 35 years."""
    yield write_project(bench, 35, stocks)
    for model in ("linear", "elastic_net", "nn2", "boosted_trees"):
        sets = [f"--set=forecast.{setting}" for setting in (f"model={model}", "initial_years=22", "trees=[100]")]
        yield Row(f"{35 * stocks:,} rows, `{model}`", bench.make("build", "forecast", *sets))


def compare(bench: Bench, years: int) -> Iterator[Row]:
    write_project(bench, years, 4000)
    ours = bench.make("build", "forecast")
    peer = bench.run(sys.executable, PEER_FORECAST, "forecast", faster_layout(48_000, 207))
    theirs = column((bench.folder / "predictions.csv").read_text(), "prediction")
    require_agreement("predictions", column(bench.show("forecast.predictions"), "prediction"), theirs, 1e-8)
    work = "One production window" if years == 25 else f"The sweep of {years - 24} windows"
    yield Row(work, ours, "LightGBM, shared prefixes", peer)
