"""Times rtml-make and its peers side by side, through their command lines, and checks that the answers agree.

pip install -r benches/compare/requirements.txt && cargo build --release && python benches/compare
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import stages
import track_b
import windows
from measure import Bench, Row

SUITES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "track-b": track_b.compare,
    "stages": lambda bench: stages.compare(bench, 10_000),
    "window": lambda bench: windows.compare(bench, years=25),
    "sweep": lambda bench: windows.compare(bench, years=35),
    "chain": lambda bench: stages.compare(bench, 2_000, chain_length=2_000),
    "stages-10x": lambda bench: stages.compare(bench, 100_000),
    "runs": lambda bench: stages.many_runs(bench, 100),
    "runs-10x": lambda bench: stages.many_runs(bench, 1_000),
    "models": lambda bench: windows.each_model(bench, 4_000),
    "models-10x": lambda bench: windows.each_model(bench, 40_000),
    "companies": lambda bench: track_b.at_scale(bench, 500),
    "companies-10x": lambda bench: track_b.at_scale(bench, 5_000),
}
QUICK = ["track-b", "stages", "window"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=QUICK, help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[2] / "target/release/rtml-make")
    parser.add_argument("--data", type=Path, help="real files for Track B, in place of the simulated market")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"unknown suites: {', '.join(unknown)}")

    print("| Work | rtml-make | Peak memory | Cores busy | Peer | Peer's time | Peer / ours |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name in arguments.suites:
        with tempfile.TemporaryDirectory() as folder:
            data = arguments.data.resolve() if arguments.data else None
            for row in SUITES[name](Bench(arguments.binary.resolve(), Path(folder), data)):
                print(row, flush=True)


main()
