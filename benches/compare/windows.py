"""Production windows (4,000 simulated stocks x 207 signals a year, 12 + 12 years), against LightGBM."""

import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Row, column, require_agreement

PEER = Path(__file__).with_name("peer_forecast.py")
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


def compare(bench: Bench, years: int) -> Iterator[Row]:
    (bench.folder / "pipelines").mkdir()
    (bench.folder / "pipelines/main.yaml").write_text(PIPELINE)
    bench.run(sys.executable, PEER, "simulate", str(years))
    bench.make("build", "panel")
    ours = bench.make("build", "forecast")
    peer = bench.run(sys.executable, PEER, "forecast")
    theirs = column((bench.folder / "predictions.csv").read_text(), "prediction")
    require_agreement("predictions", column(bench.show("forecast.predictions"), "prediction"), theirs, 1e-8)
    work = "One production window" if years == 25 else f"The sweep of {years - 24} windows"
    yield Row(work, ours, "LightGBM, shared prefixes", peer)
