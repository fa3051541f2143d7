"""Many small shell stages, against Ninja."""

import os
import shutil
from collections.abc import Iterator

from measure import Bench, Cost, Row, median

CHAIN_LENGTH = 10


def write_projects(bench: Bench, count: int) -> None:
    """Short chains: each stage appends its own source to the output of the one before."""
    for name in ("data", "pipelines"):
        (bench.folder / name).mkdir()
    with (bench.folder / "pipelines/main.yaml").open("w") as ours, (bench.folder / "build.ninja").open("w") as ninja:
        ours.write("stages:\n")
        ninja.write("rule cat\n  command = cat $in > $out\n")
        for n in range(count):
            (bench.folder / f"data/{n}.txt").write_text(f"{n}\n")
            follows = n % CHAIN_LENGTH > 0
            ours.write(f"  s{n}:\n    run: cat {'{{ in.before }} ' * follows}{{{{ in.own }}}} > {{{{ out.text }}}}\n")
            ours.write(f"    in: {{{f'before: s{n - 1}.text, ' * follows}own: {{file: data/{n}.txt}}}}\n")
            ours.write("    out: {text: file}\n")
            ninja.write(f"build out/{n}: cat {f'out/{n - 1} ' * follows}data/{n}.txt\n")


def compare(bench: Bench, count: int) -> Iterator[Row]:
    write_projects(bench, count)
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
        yield Row(f"{count:,} shell stages, {work}", our_cost, "Ninja", peer_cost)
