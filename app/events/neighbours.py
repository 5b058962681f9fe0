"""The events on record around the times of new reports, for those that came without an id."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from sqlalchemy import Connection

from app.events import store
from app.events.store import Revision
from app.formats.event import Event, is_derived
from app.formats.unnamed import REACH_US
from app.seismology.times import DAY_US, SECOND_US

# No network locates events at this pace; among so many, reports cannot be told apart.
MAX_PER_SECOND = 2


def of(connection: Connection, reports: Sequence[Event], version: int) -> list[Revision] | None:
    """Those stored up to `version` that a report could be. None if there are too many to tell."""
    if not reports:
        return []
    peopled = []
    is_clear = False
    for first_us, last_us in _spans(sorted(report.time_us for report in reports)):
        start_us, end_us = first_us - REACH_US, last_us + REACH_US
        crowd = MAX_PER_SECOND * (end_us - start_us) // SECOND_US
        count = store.count_between(connection, start_us, end_us, version, crowd)
        is_clear |= count < crowd
        if 0 < count < crowd:
            peopled.append((start_us, end_us))
    only_derived = bool(peopled) and not any(is_derived(report.id) for report in reports)
    found = (store.standing(connection, *span, version, only_derived) for span in peopled)
    return [*chain(*found)] if is_clear else None


def _spans(times: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of times. A large file's few queries take in more days."""
    pause_us = max(DAY_US, (times[-1] - times[0]) // 100)
    first_us = times[0]
    for earlier_us, later_us in pairwise(times):
        if later_us - earlier_us > pause_us:
            yield first_us, earlier_us
            first_us = later_us
    yield first_us, times[-1]
