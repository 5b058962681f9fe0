"""Reading events back: pages of them, and one event's history."""

from datetime import datetime
from itertools import compress
from typing import Self

from pydantic import BaseModel, Field

from app.errors import InvalidInput, NotFound
from app.events import store
from app.events.store import Revision, Selection
from app.formats.event import MAGNITUDE_RANGE
from app.http import paging
from app.regions import registry
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import to_datetime
from app.service import Service

MAX_EXAMINED = 50_000


class EventAnswer(BaseModel):
    id: str
    time: datetime
    latitude: float
    longitude: float
    depth_km: float | None
    magnitude: float | None
    magnitude_type: str | None
    event_type: str | None
    place: str | None
    source: str | None
    updated_at: datetime | None = Field(description="When the source last changed the event.")
    received_at: datetime = Field(description="When this revision was stored here.")
    aliases: tuple[str, ...]
    withdrawn: bool
    duplicate_of: str | None = Field(description="Another agency's report that counts instead.")

    @classmethod
    def of(cls, revision: Revision, **more: object) -> Self:
        event = revision.event
        return cls.model_validate(
            dict(
                zip(event._fields, event, strict=True),
                time=to_datetime(event.time_us),
                updated_at=None if event.updated_us is None else to_datetime(event.updated_us),
                received_at=to_datetime(revision.received_us),
                withdrawn=revision.withdrawn,
                duplicate_of=revision.duplicate_of,
                **more,
            )
        )


class EventHistory(EventAnswer):
    revisions: list[EventAnswer] = Field(description="Oldest first; the last is the present one.")


class EventPage(BaseModel):
    events: list[EventAnswer]
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")


def select(
    service: Service, selection: Selection, region: str | None, known_us: int | None = None
) -> Selection:
    """Narrow a selection to a region's area, and to what had been received by `known_us`."""
    start_us, end_us = selection.start_us, selection.end_us
    if start_us is not None and end_us is not None and end_us < start_us:
        raise InvalidInput("end: must not be earlier than start")
    if region is not None:
        selection = selection._replace(area=registry.find(service, region).area)
    if known_us is not None:
        with service.database.read() as connection:
            selection = selection._replace(version=store.version_at(connection, known_us))
    return selection


def page(
    service: Service, selection: Selection, cursor: str | None, limit: int
) -> tuple[list[Revision], str | None]:
    """Up to `limit` events, and the cursor of the next page if there is one.

    A page ends early once `MAX_EXAMINED` events of the box around the area have been looked at.
    """
    last = paging.position(cursor)
    found: list[Revision] = []
    wanted = limit + 1 if selection.area is None else max(limit + 1, 200)
    examined = 0
    with service.database.read() as connection:
        while len(found) <= limit:
            rows = store.page(connection, selection, last, wanted)
            found += _inside(selection, rows)
            if len(rows) < wanted:
                break
            last = rows[-1].event.time_us, rows[-1].event.id
            if (examined := examined + len(rows)) >= MAX_EXAMINED and len(found) <= limit:
                return found, paging.cursor_at(*last)
    if len(found) <= limit:
        return found, None
    final = found[limit - 1].event
    return found[:limit], paging.cursor_at(final.time_us, final.id)


def history(service: Service, name: str, known_us: int | None = None) -> list[Revision]:
    """The revisions of the event with this id or alias, oldest first."""
    with service.database.read() as connection:
        revisions = store.history(connection, name)
    if known_us is not None:
        revisions = [revision for revision in revisions if revision.received_us <= known_us]
    if not revisions:
        raise NotFound(f"there is no event {name!r}")
    return revisions


def counted_events(service: Service) -> Catalog:
    """Every earthquake on record that has a magnitude, as reported, wherever it lies."""
    globe = Area.box(south=-90, north=90, west=-180, east=180)
    version = service.database.version()
    with service.database.read() as connection:
        rows, _ = store.changes(connection, 0, version, globe, MAGNITUDE_RANGE[0])
    return Catalog.of(*list(zip(*rows, strict=True))[:5])


def _inside(selection: Selection, rows: list[Revision]) -> list[Revision]:
    if selection.area is None:
        return rows
    return list(compress(rows, selection.area.holds([row.event for row in rows])))
