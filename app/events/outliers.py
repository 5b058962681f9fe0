"""The receipt's note on an event far beyond anything in its region's record."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
from sqlalchemy import Connection

from app.events import store
from app.formats.event import Event
from app.formats.event_types import is_earthquake
from app.regions import registry
from app.seismology.area import Area
from app.seismology.arrays import Floats
from app.seismology.outliers import SMALLEST_OUTLIER, note_on, record_needed
from app.service import Service

ROWS = 1000  # of the record, from the box around a region


def large(events: Iterable[Event]) -> list[Event]:
    """Those that may draw a note."""
    sizeable = (event for event in events if (event.magnitude or 0) >= SMALLEST_OUTLIER)
    return [event for event in sizeable if is_earthquake(event.event_type)]


def notes(service: Service, events: list[Event]) -> list[str]:
    """On the largest of the `large` events in each region, and on the largest of all."""
    if not events:
        return []
    events = sorted(events, key=lambda event: -(event.magnitude or 0))
    found = {events[0].id: note_on(events[0].time_us, events[0].magnitude or 0, np.zeros(0))}
    regions = registry.active(service).values()
    with service.database.read() as connection:
        for region in regions:
            event = next(compress(events, region.area.holds(events)), None)
            if event and not found.get(event.id):
                note = _note(connection, region.area, event)
                found[event.id] = note and f"{region.display_name}: {note}"
    return [note for note in found.values() if note]


def _note(connection: Connection, area: Area, event: Event) -> str | None:
    def inside(above: float | None) -> Floats:
        rows = store.large_before(connection, area, event.time_us, above, ROWS)
        latitude, longitude, magnitude = np.array(rows, np.float64).reshape(-1, 3).T
        return np.asarray(magnitude[area.contains(latitude, longitude)])

    magnitude = event.magnitude or 0
    if len(inside(record_needed(magnitude))):  # the usual case, which needs no search of them all
        return None
    return note_on(event.time_us, magnitude, inside(None))
