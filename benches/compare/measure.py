"""Running a command, and what it cost."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PEER_FORECAST = Path(__file__).with_name("peer_forecast.py")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms" if self.seconds < 1 else f"{self.seconds:.2f} s"


@dataclass(frozen=True)
class Row:
    work: str
    ours: Cost
    peer_name: str = ""
    peer: Cost | None = None

    def __str__(self) -> str:
        peer = f"{self.peer} | {self.peer.seconds / self.ours.seconds:.2f}x" if self.peer else " | "
        busy = self.ours.cpu_seconds / self.ours.seconds
        return f"| {self.work} | {self.ours} | {self.ours.megabytes:.0f} MB | {busy:.1f} | {self.peer_name} | {peer} |"


@dataclass(frozen=True)
class Bench:
    binary: Path
    folder: Path
    data: Path | None

    def run(self, *command: str | Path) -> Cost:
        """Runs a command in the folder; it must succeed. Peak memory is never below this script's own."""
        with tempfile.TemporaryFile() as log:
            started = time.perf_counter()
            child = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - started
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                log.seek(0)
                raise SystemExit(f"{command} failed:\n{log.read().decode()[-4000:]}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def make(self, *arguments: str) -> Cost:
        return self.run(self.binary, *arguments)

    def show(self, address: str) -> str:
        return subprocess.check_output([self.binary, "show", address], cwd=self.folder, text=True)

    def commands(self, project: str, *commands: str) -> Iterator[Row]:
        for command in commands:
            yield Row(f"{project}, `{command.split()[0]}`", self.make(*command.split()))


def faster_layout(rows: int, signals: int) -> str:
    """LightGBM's better setting for this machine and panel, found before the clock starts."""
    return subprocess.check_output([sys.executable, PEER_FORECAST, "layout", str(rows), str(signals)], text=True)


def median(repeats: int, *attempts: Callable[[int], Cost]) -> list[Cost]:
    """The median cost of each attempt. They take turns, so that the machine's drift falls on all alike."""
    rounds = [[attempt(repeat) for attempt in attempts] for repeat in range(repeats)]
    return [sorted(costs)[repeats // 2] for costs in zip(*rounds, strict=True)]


def require_agreement(what: str, ours: list[float], theirs: list[float], tolerance: float) -> None:
    if not ours or len(ours) != len(theirs):
        raise SystemExit(f"{what}: {len(ours)} values against the peer's {len(theirs)}")
    if differing := [(a, b) for a, b in zip(ours, theirs, strict=True) if not abs(a - b) <= tolerance]:
        raise SystemExit(f"{what}: {len(differing)} values differ from the peer's, first {differing[0]}")


def column(table: str, name: str) -> list[float]:
    """One numeric column of a CSV text without quoted fields."""
    header, *rows = (line.split(",") for line in table.splitlines())
    return [float(row[header.index(name)]) for row in rows]
