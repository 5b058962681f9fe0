"""A measurement, and the means to take one."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

SMOKE = bool(os.environ.get("QUAKECAST_BENCH_SMOKE"))  # tiny sizes, to see that all runs
SECONDS = int(os.environ.get("QUAKECAST_BENCH_SECONDS", "1" if SMOKE else "3"))  # of each load

# A child's peak memory starts at its parent's size, so commands get a small parent.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=open("out", "wb"), check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Skipped(Exception):
    """The rest of a subject cannot be measured here; the message says what is missing."""


@dataclass(frozen=True)
class Row:
    """Our figure for a job, beside a peer's if there is one.

    More is better in a unit that ends in "/s", and less in any other. `target` is the least
    acceptable `ratio`. `guide` is the most that `ours` should be on two present-day cores.
    """

    job: str
    ours: float
    unit: str = "s"
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    guide: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer we did."""
        if self.theirs is None:
            return None
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio is not None and self.ratio < self.target


def sized(count: int, smoke: int) -> int:
    return smoke if SMOKE else count


def median_ms(job: Callable[[], object], repeats: int = 15) -> float:
    """After one run that is not counted."""
    job()
    return 1000 * statistics.median(timed(job, 1)[0] for _ in range(sized(repeats, 2)))


def timed(job: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The seconds that the fastest of `repeats` runs took, and an answer to check."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def measured(folder: Path, program: str, *words: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run in `folder`, which writes to the file `out`."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("QUAKECAST_")}
    answer = subprocess.run(
        [sys.executable, "-c", LAUNCHER, Path(sys.executable).with_name(program), *words],
        cwd=folder,
        env=env | {"QUAKECAST_DATA_DIR": str(folder / "data")},
        capture_output=True,
        check=True,
    )
    seconds, peak = map(float, answer.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def real_data() -> Path:
    """The folder of real catalogs and agencies' files."""
    if not (folder := os.environ.get("QUAKECAST_TEST_DATA")):
        raise Skipped("QUAKECAST_TEST_DATA does not name the folder of real catalogs")
    return Path(folder).resolve()
