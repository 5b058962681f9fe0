"""A measurement, and the means to take one."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


class Skipped(Exception):
    """The rest of a subject cannot be measured here; the message says what is missing."""


@dataclass(frozen=True)
class Row:
    """Our figure for a job, beside a peer's if there is one.

    More is better in a unit that ends in "/s", and less in any other. `target` is the least
    acceptable `ratio`.
    """

    job: str
    ours: float
    unit: str = "s"
    peer: str = ""
    theirs: float | None = None
    target: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer we did."""
        if self.theirs is None:
            return None
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio is not None and self.ratio < self.target


def timed(job: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The seconds that the fastest of `repeats` runs took, and an answer to check."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def real_data() -> Path:
    """The folder of real catalogs and agencies' files."""
    if not (folder := os.environ.get("QUAKECAST_TEST_DATA")):
        raise Skipped("QUAKECAST_TEST_DATA does not name the folder of real catalogs")
    return Path(folder).resolve()
