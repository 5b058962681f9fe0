"""The shape of background work."""

import logging
from collections.abc import Callable, Iterable
from typing import NamedTuple

from app.errors import QuakecastError, Unavailable
from app.service import Service

log = logging.getLogger(__name__)


class Job(NamedTuple):
    """`run` is called again `pause_s` after it returns, by one process of all that serve.

    An `eager` job cuts its pause short when that process learns of a commit.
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
