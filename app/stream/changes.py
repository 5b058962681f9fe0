"""What was stored after a given commit: revisions of events, and forecasts put on record."""

from typing import NamedTuple

import orjson

from app.events import arrivals
from app.events import store as event_store
from app.events.listing import EventAnswer
from app.regions import registry
from app.seismology.area import epicentres
from app.service import Service
from app.track_record import store as track_record_store

AT_ONCE = 500
MAX_BACKLOG = 20_000  # revisions; past it, fetching anew is quicker than catching up


class Change(NamedTuple):
    sequence: int
    kind: str
    json: str
    regions: frozenset[str] | None  # those that it concerns; None is all


class Changes(NamedTuple):
    found: list[Change]
    version: int  # to continue from
    more: bool


def after(service: Service, version: int, head: int) -> Changes:
    """The next changes up to `head` in commit order, which is the same on every replica."""
    if head == version:
        return Changes([], head, False)
    with service.database.read() as connection:
        if version > head or arrivals.more_than(connection, MAX_BACKLOG, version):
            return Changes([Change(head, "gap", "{}", None)], head, False)
        revisions = event_store.after(connection, version, AT_ONCE)
        replaced = event_store.replaced(connection, version, AT_ONCE)
        records = track_record_store.after(connection, version, AT_ONCE)

    # A revision also concerns the regions that it takes the event out of.
    now = epicentres([revision.event for revision in revisions])
    before = epicentres([replaced.get(revision.sequence, revision.event) for revision in revisions])
    areas = {name: region.area for name, region in registry.active(service).items()}
    inside = {name: area.contains(*now) | area.contains(*before) for name, area in areas.items()}
    found = [
        Change(sequence, _kind(document), document.decode(), frozenset([region]))
        for sequence, region, document in records
    ]
    for row, revision in enumerate(revisions):
        regions = frozenset(name for name in inside if inside[name][row])
        document = EventAnswer.of(revision).model_dump_json()
        found.append(Change(revision.sequence, "event", document, regions))
    found = sorted(change for change in found if change.sequence <= head)[:AT_ONCE]
    more = len(found) == AT_ONCE
    return Changes(found, found[-1].sequence if more else head, more)


def _kind(document: bytes) -> str:
    """A `forecast` is for a whole region's next hour, and any other record an `outlook`."""
    record = orjson.loads(document)
    return "forecast" if record["hours"] == 1 and not record.get("circle") else "outlook"
