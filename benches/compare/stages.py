"""Many small shell stages, against Ninja."""

import os
import shutil
from collections.abc import Iterator

from measure import Bench, Cost, Row, median


def write_projects(bench: Bench, count: int, chain_length: int = 10) -> None:
    """Chains, in which each stage appends its own source to the output of the one before."""
    for name in ("data", "pipelines"):
        (bench.folder / name).mkdir()
    with (bench.folder / "pipelines/main.yaml").open("w") as ours, (bench.folder / "build.ninja").open("w") as ninja:
        ours.write("stages:\n")
        ninja.write("rule cat\n  command = cat $in > $out\n")
        for n in range(count):
            (bench.folder / f"data/{n}.txt").write_text(f"{n}\n")
            follows = n % chain_length > 0
            ours.write(f"  s{n}:\n    run: cat {'{{ in.before }} ' * follows}{{{{ in.own }}}} > {{{{ out.text }}}}\n")
            ours.write(f"    in: {{{f'before: s{n - 1}.text, ' * follows}own: {{file: data/{n}.txt}}}}\n")
            ours.write("    out: {text: file}\n")
            ninja.write(f"build out/{n}: cat {f'out/{n - 1} ' * follows}data/{n}.txt\n")


def many_runs(bench: Bench, runs: int) -> Iterator[Row]:
    write_projects(bench, 100)
    for run in range(runs):
        (bench.folder / "data/0.txt").write_text(f"edit {run}\n")
        last = bench.make("build")
    name = f"100 stages after {runs:,} runs"
    yield Row(f"{name}, one source edited", last)
    yield from bench.commands(name, "runs", "status", "explain s9.text", "diff", "gc")


def compare(bench: Bench, count: int, chain_length: int = 10) -> Iterator[Row]:
    write_projects(bench, count, chain_length)
    name = f"{count:,} shell stages" + " in one chain" * (chain_length == count)
    program = shutil.which("ninja") or "ninja"
    cores = str(len(os.sched_getaffinity(0)))

    def ours(_: int) -> Cost:
        return bench.make("build", "-j", cores)

    def ninja(_: int) -> Cost:
        return bench.run(program, "-j", cores)

    def one_edit(repeat: int) -> Cost:
        (bench.folder / "data/5.txt").write_text(f"edit {repeat}\n")
        return ours(repeat)

    for work, repeats, attempt in [("cold", 1, ours), ("nothing to do", 31, ours), ("one source edited", 3, one_edit)]:
        our_cost, peer_cost = median(repeats, attempt, ninja)
        for n in range(count):
            if (bench.folder / f"artifacts/s{n}/text").read_bytes() != (bench.folder / f"out/{n}").read_bytes():
                raise SystemExit(f"stage {n} differs from Ninja's")
        yield Row(f"{name}, {work}", our_cost, "Ninja", peer_cost)
    last = f"explain s{count - 1}.text"
    yield from bench.commands(name, "status", "graph", last, "diff", "gc --dry-run", "bundle all.zip", "verify")
