"""Keeps the mark on each report that repeats another agency's, whatever way it came in."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.database.connections import Write
from app.events import sources, store
from app.events.store import Revision
from app.formats.duplicates import MAX_GAP_US, duplicates
from app.seismology.times import DAY_US


def settle(write: Write, changed: Sequence[Revision]) -> None:
    """Match reports anew around the revisions that have just come or been replaced."""
    if not changed or sources.register(write, {r.event.source or "" for r in changed}) < 2:
        return
    times = np.unique([revision.event.time_us for revision in changed])
    for span in np.split(times, np.flatnonzero(np.diff(times) > DAY_US) + 1):
        nearby = _within_reach(write.connection, int(span[0]), int(span[-1]))
        counted = duplicates(revision.event for revision in nearby)
        wrong = [old for old in nearby if old.duplicate_of != counted.get(old.event.id)]
        mended = [
            Revision(write.next_sequence(), write.now_us, False, counted.get(event.id), event)
            for *_, event in wrong
        ]
        if mended:
            replaced = (
                (old.sequence, new.sequence) for old, new in zip(wrong, mended, strict=True)
            )
            store.append(write, mended, replaced)


def _within_reach(connection: Connection, first_us: int, last_us: int) -> list[Revision]:
    """The reports of a period and around it, out to a pause too long for two reports of one event.

    Matches chain from report to report, so only such a pause keeps the others from mattering.
    """
    reach_us = 4 * MAX_GAP_US
    while True:
        rows = store.between(connection, first_us - reach_us, last_us + reach_us)
        times = np.array(
            [first_us - reach_us, *(r.event.time_us for r in rows), last_us + reach_us]
        )
        is_pause = np.diff(times) > MAX_GAP_US
        before = np.flatnonzero(is_pause & (times[:-1] < first_us - MAX_GAP_US))
        after = np.flatnonzero(is_pause & (times[1:] > last_us + MAX_GAP_US))
        if len(before) and len(after):
            return rows[before[-1] : after[0]]
        reach_us *= 8
