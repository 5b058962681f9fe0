"""Background work inside `serve`. One process on the database does it; the others stand by."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from app.alerts import deliveries, watching
from app.errors import Unavailable
from app.feeds import polling
from app.jobs import Job, Precedence
from app.regions import completeness
from app.service import Service
from app.track_record import issuing

ELECTION_PAUSE_S = 0.5
EAGER_PAUSE_S = 0.1  # the least, so that a flood of commits does not keep the jobs spinning
PAUSE_AFTER_FAILURE_S = 2.0
GRACE_S = 5.0  # for jobs under way to finish at shutdown; they are safe to cut off

log = logging.getLogger(__name__)


def standard_jobs(service: Service) -> list[Job]:
    urgent = completeness.settle, issuing.issue_next_hour, watching.watch, deliveries.deliver
    eager = (Job(run, pause_s=0.5, eager=True) for run in urgent)
    return [*polling.jobs(service), *eager, Job(issuing.issue_longer, pause_s=0.5)]


@contextmanager
def working(service: Service, jobs: Sequence[Job]) -> Iterator[None]:
    """Run each job in a thread of its own, for as long as this process holds the worker's lock."""
    lock = service.database.lock("worker")
    leading, stopping = threading.Event(), threading.Event()

    def stand_for_election(_: Service) -> None:
        held = False
        try:
            held = lock.hold()
        finally:
            (leading.set if held else leading.clear)()

    def repeat(job: Job) -> None:
        while not stopping.is_set():
            if job.run is stand_for_election or leading.wait(ELECTION_PAUSE_S):
                seen = service.database.version_seen
                if _ran(job, service):
                    rest(job, seen)
                else:
                    stopping.wait(PAUSE_AFTER_FAILURE_S)

    def rest(job: Job, seen: int) -> None:
        until = time.monotonic() + job.pause_s
        while not stopping.wait(EAGER_PAUSE_S if job.eager else job.pause_s):
            if not job.eager or service.database.version_seen != seen or time.monotonic() >= until:
                return

    everything = [Job(stand_for_election, ELECTION_PAUSE_S), *jobs] if jobs else []
    threads = [threading.Thread(target=repeat, args=[job], daemon=True) for job in everything]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + GRACE_S
        for thread in threads:
            thread.join(deadline - time.monotonic())
        lock.release()


def _ran(job: Job, service: Service) -> bool:
    try:
        with service.state(Precedence).claimed() if job.eager else nullcontext():
            job.run(service)
    except Unavailable as error:
        log.warning("%s must wait: %s", job.run.__name__, error)
    except Exception:
        log.exception("%s failed", job.run.__name__)
    else:
        return True
    return False
