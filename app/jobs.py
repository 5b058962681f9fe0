"""The shape of background work."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from app.errors import QuakecastError, Unavailable
from app.service import Service

MAX_PRECEDENCE_S = 2  # a job that takes longer is waiting for something

log = logging.getLogger(__name__)


class Precedence:
    """While an eager job runs, other work in its process can stand back.

    Python runs one thread at a time, so a job of milliseconds takes seconds among busy threads.
    """

    def __init__(self) -> None:
        self._until: dict[int, float] = {}  # by thread

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self._until[threading.get_ident()] = time.monotonic() + MAX_PRECEDENCE_S
        try:
            yield
        finally:
            del self._until[threading.get_ident()]

    def is_claimed(self) -> bool:
        return time.monotonic() < max(self._until.copy().values(), default=0)


class Job(NamedTuple):
    """`run` is called again `pause_s` after it returns, by one process of all that serve.

    An `eager` job cuts its pause short when that process learns of a commit, and has `Precedence`.
    """

    run: Callable[[Service], object]
    pause_s: float
    eager: bool = False


def each_apart(tasks: Iterable[Callable[[], object]]) -> None:
    """Run every task, so that one region's failure stops no other's. Failures are raised last.

    A task is dropped whose region or event went away, or cannot be forecast, as things stand.
    """
    failures = []
    for task in tasks:
        try:
            task()
        except Unavailable:
            raise
        except QuakecastError as error:
            log.debug("a task was dropped: %s", error)
        except Exception as error:  # noqa: BLE001
            failures.append(error)
    if failures:
        raise ExceptionGroup("tasks failed", failures)
