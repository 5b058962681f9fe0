"""The events on record, as a file."""

from collections.abc import Iterator

from app.events import listing
from app.events.store import Selection
from app.formats import writers
from app.formats.event import Event
from app.formats.options import Format
from app.service import Service


def exported(service: Service, selection: Selection, format: Format) -> Iterator[bytes]:
    """The events as they stand now, whatever is written while the file is being sent."""
    if selection.version is None:
        selection = selection._replace(version=service.database.version())
    return writers.WRITERS[format](writers.batched(_selected(service, selection)))


def _selected(service: Service, selection: Selection) -> Iterator[Event]:
    """A page at a time, so that a slow reader holds no connection to the database."""
    cursor = None
    while True:
        revisions, cursor = listing.page(service, selection, cursor, writers.BATCH_EVENTS)
        yield from (revision.event for revision in revisions)
        if cursor is None:
            return
