"""Track B from raw files, against pandas and LightGBM, and its rebuilds and reviewers' commands."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Cost, Row, column, faster_layout, median, require_agreement

PEER = Path(__file__).with_name("peer_study.py")


def compare(bench: Bench) -> Iterator[Row]:
    bench.make("init")
    if not bench.data:
        bench.make("build", "market")
        shutil.copytree(bench.folder / "artifacts/market/files", bench.folder / "data")
    data = bench.data or bench.folder / "data"
    local = ("--profile", "local", "--set", f"params.data={data}")
    name = "Track B" if bench.data else "Track B (simulated)"

    def cold(stage: str) -> Cost:
        for folder in ("cache", "artifacts"):
            shutil.rmtree(bench.folder / folder, ignore_errors=True)
        return bench.make("build", stage, *local)

    def template_edit(repeat: int) -> Cost:
        with (bench.folder / "rules/report/summary.md.tera").open("a") as template:
            template.write(f"\nA remark{'!' * repeat}\n")
        return bench.make("build", "report", *local)

    layout = faster_layout(2_000, 17)
    ours, peer = median(3, lambda _: cold("evaluate"), lambda _: bench.run(sys.executable, PEER, data, layout))
    theirs = column((bench.folder / "spread.csv").read_text(), "ew")
    require_agreement("monthly spreads", column(bench.show("portfolios.spread"), "ew"), theirs, 1e-8)
    yield Row(f"{name}, raw files to metrics, cold", ours, "pandas and LightGBM", peer)
    yield Row(f"{name}, all ablations, cold", cold("ablations"))
    yield Row(f"{name}, the whole report, cold", cold("report"))
    yield Row(f"{name}, nothing to do", median(11, lambda _: bench.make("build", "report", *local))[0])
    yield Row(f"{name}, a template edit", median(5, template_edit)[0])
    cost = median(5, lambda n: bench.make("build", "report", *local, "--set", f"evaluate.costs_bp=[10,30,{51 + n}]"))
    yield Row(f"{name}, a cost setting", cost[0])

    bench.make("build", "report", *local)
    yield from reviewers_commands(bench, name, " ".join(local))


def at_scale(bench: Bench, companies: int) -> Iterator[Row]:
    """The simulated study, without its variants."""
    bench.make("init")
    name, size = f"{companies:,} simulated companies", ("--set", f"market.companies={companies}")
    yield Row(f"{name}, writing their files", bench.make("build", "market", *size))
    yield Row(f"{name}, files to metrics", bench.make("build", "evaluate", *size))
    yield Row(f"{name}, a cost setting", bench.make("build", "evaluate", *size, "--set", "evaluate.costs_bp=[5]"))
    yield from reviewers_commands(bench, name, "evaluate " + " ".join(size), audit="audit --year 2021")


def reviewers_commands(bench: Bench, name: str, call: str, audit: str = "audit") -> Iterator[Row]:
    yield from bench.commands(name, f"status {call}", f"graph {call}", "explain evaluate.ew.sharpe")
    yield Row(f"{name}, `explain` of a month", bench.make("explain", "portfolios.spread[month=202107].ew"))
    yield from bench.commands(name, "diff", "gc --dry-run", "bundle study.zip", "verify", audit)
