"""The large events that records and alerts rest on, and whether they still stand."""

from functools import cache
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from app.events import store as event_store
from app.events.store import Revision
from app.formats.event_types import is_earthquake
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.distances import distance_km
from app.seismology.times import HOUR_US, MINUTE_US

RECENT_US = HOUR_US  # an older event is history
LARGE_ABOVE_MC = 2.5
LARGE_ANYWHERE = 6.0

# An event is much revised once it differs by any of these. First reports seldom do.
MUCH_IN_MAGNITUDE, MUCH_KM, MUCH_US = 0.5, 50.0, 10 * MINUTE_US

Reason = Literal["withdrawn", "revised"]


def large_magnitude(mc: float) -> float:
    """From this magnitude up, an event is followed by a record and an advisory."""
    return max(min(mc + LARGE_ABOVE_MC, LARGE_ANYWHERE), mc)


class Change(NamedTuple):
    """How an event has come to differ from what was relied on."""

    reason: Reason
    event_id: str
    sequence: int  # of the revision from which it has differed
    received_us: int
    only_grew: bool


class Changes:
    """Reads each event's revisions once: those received by `known_us`, up to a version."""

    def __init__(
        self, connection: Connection, known_us: int | None = None, until_version: int = 2**62
    ) -> None:
        def history(event_id: str) -> list[Revision]:
            return [
                revision
                for revision in event_store.history(connection, event_id)
                if revision.sequence <= until_version
                and (known_us is None or revision.received_us <= known_us)
            ]

        self._history = cache(history)

    def since(self, event_id: str, version: int) -> Change | None:
        """None if the event is still much as it was at a version of the database."""
        history = self._history(event_id)
        earlier = [revision for revision in history if revision.sequence <= version]
        change = None
        for revision in reversed(history[len(earlier) :] if earlier else []):
            if not (found := _difference(earlier[-1], self._counted_for(revision))):
                break
            reason, only_grew = (change.reason, change.only_grew) if change else found
            change = Change(reason, event_id, revision.sequence, revision.received_us, only_grew)
        return change

    def _counted_for(self, revision: Revision) -> Revision:
        """A report that turns out to repeat another agency's lives on in that one."""
        others = self._history(revision.duplicate_of) if revision.duplicate_of else []
        return others[-1] if others and not revision.withdrawn else revision


def _difference(relied_on: Revision, revision: Revision) -> tuple[Reason, bool] | None:
    """The reason, and whether the only difference is a larger magnitude."""
    was, now = relied_on.event, revision.event
    if revision.withdrawn or now.magnitude is None or not is_earthquake(now.event_type):
        return "withdrawn", False
    moved_km = distance_km(was.latitude, was.longitude, now.latitude, now.longitude)
    if moved_km >= MUCH_KM or abs(now.time_us - was.time_us) >= MUCH_US:
        return "revised", False
    growth = 0.0 if was.magnitude is None else now.magnitude - was.magnitude
    is_much = abs(growth) >= MUCH_IN_MAGNITUDE - MAGNITUDE_TOLERANCE
    return ("revised", growth > 0) if is_much else None
