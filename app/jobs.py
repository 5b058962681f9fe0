"""The shape of background work."""

from collections.abc import Callable
from typing import NamedTuple

from app.service import Service


class Job(NamedTuple):
    """`run` is called again `pause_s` after it returns, by one process of all that serve.

    An `eager` job cuts its pause short when that process learns of a commit.
    """

    run: Callable[[Service], object]
    pause_s: float
    eager: bool = False
