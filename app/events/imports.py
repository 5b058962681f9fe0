"""A catalog file's events into the database, all or nothing, and out of it again."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from app.database.connections import Write
from app.errors import InvalidInput, NotFound
from app.events import import_store, ingestion, outliers, store
from app.events.import_store import Import
from app.events.store import Revision
from app.formats.event import Event, events_in
from app.formats.reader import Reading
from app.formats.revisions import MAX_REVISION_US
from app.seismology.outliers import SMALLEST_OUTLIER
from app.seismology.times import to_datetime, to_iso
from app.service import Service

EVENTS_AT_ONCE = 10_000


class ImportTally(ingestion.Tally):
    withdrawn: int
    skipped: int = Field(description="Bad rows left out on request.")
    problems: list[str] = Field(description="Line and cause of the first few of them.")
    notes: list[str] = Field(description="Which column was taken for what, and what was assumed.")
    import_id: int | None = Field(description="To undo it with; null if it changed nothing.")


class PastImport(BaseModel):
    id: int
    imported_at: datetime
    files: str | None = Field(description="Null if it came over HTTP.")
    created: int
    updated: int
    withdrawn: int
    undone_at: datetime | None


class Undoing(BaseModel):
    import_id: int
    withdrawn: int = Field(0, description="Events that the import had created.")
    restored: int = Field(0, description="Events that it had revised or withdrawn.")
    kept: int = Field(0, description="Events that have been revised since, and stay as they are.")


def import_events(
    service: Service,
    reading: Reading,
    advance: Callable[[int], object] = lambda count: None,
    files: str | None = None,
) -> ImportTally:
    """Store what was read in one transaction. `advance` is told of each part's size."""
    outcomes: Counter[str] = Counter()
    with service.database.write(long=True, only_events=True) as write:
        before, import_id = write.version, None
        for part in _parts(reading.events):
            ledger = ingestion.Ledger.of(write, part, version=before)
            _refuse_reused_ids(write, ledger, part)
            outcomes += ledger.report(part)
            ledger.save()
            advance(len(part))
        withdrawn = ingestion.withdraw(write, reading.withdrawals)
        if write.version > before:
            import_id = import_store.next_id(write.connection)
            counts = outcomes["created"], outcomes["updated"], withdrawn
            import_store.add(
                write, Import(import_id, write.now_us, files, before, write.version, *counts)
            )
    large = outliers.large(
        events_in(reading.events.filter(pl.col("magnitude") >= SMALLEST_OUTLIER))
    )
    return ImportTally(
        **outcomes,
        withdrawn=withdrawn,
        skipped=reading.skipped,
        problems=reading.problems,
        notes=reading.notes + outliers.notes(service, large),
        import_id=import_id,
    )


def past_imports(service: Service, limit: int, before_id: int | None = None) -> list[PastImport]:
    """Those that changed anything, the newest first."""
    with service.database.read() as connection:
        found = import_store.newest(connection, limit, before_id)
    return [
        PastImport(
            **past._asdict(),
            imported_at=to_datetime(past.imported_us),
            undone_at=None if past.undone_us is None else to_datetime(past.undone_us),
        )
        for past in found
    ]


def undo(service: Service, import_id: int | None) -> Undoing:
    """Put events back as they were before an import, by new revisions. Default: the last one."""
    outcomes: Counter[str] = Counter()
    with service.database.write(long=True, only_events=True) as write:
        past = import_store.find(write.connection, import_id)
        if past is None:
            which = "to undo" if import_id is None else import_id
            raise NotFound(f"there is no import {which}; `quakecast imports list` shows them all")
        if past.undone_us is None:
            after = past.version_before
            while left := store.left_by(
                write.connection, after, past.version_after, EVENTS_AT_ONCE
            ):
                outcomes += _take_back(write, left, past.version_before)
                after = left[-1].sequence
            import_store.mark_undone(write, past.id)
    return Undoing(import_id=past.id, **outcomes)


def _take_back(write: Write, imported: list[Revision], version_before: int) -> Counter[str]:
    ids = [revision.event.id for revision in imported]
    earlier, present = (store.as_of(write.connection, ids, at) for at in (version_before, None))
    ledger, outcomes = ingestion.Ledger(write, ()), Counter[str]()
    for left in imported:
        then, now = earlier.get(left.event.id), present[left.event.id]
        if then and (then.withdrawn, then.event) == (left.withdrawn, left.event):
            continue  # only its mark as another agency's repeat had changed
        if now.event != left.event or (then and now.withdrawn != left.withdrawn):
            outcomes["kept"] += 1
        elif then:
            ledger.revise(now, then.event, withdrawn=then.withdrawn)
            outcomes["withdrawn" if then.withdrawn else "restored"] += 1
        else:  # with no update time, so that the same report can bring it back
            ledger.revise(now, now.event._replace(updated_us=None, aliases=()), withdrawn=True)
            outcomes["withdrawn"] += 1
    ledger.save()
    return outcomes


def _parts(events: pl.DataFrame) -> Iterator[list[Event]]:
    """Each ends in a pause, as reports that lie close in time must be weighed together."""
    times, start = events["time_us"].to_numpy(), 0
    while start < len(times):
        end = start + EVENTS_AT_ONCE
        if end < len(times):
            end -= int(np.diff(times[end - 1 - EVENTS_AT_ONCE // 10 : end + 1])[::-1].argmax())
        yield [*events_in(events[start:end])]
        start = end


def _refuse_reused_ids(write: Write, ledger: ingestion.Ledger, part: list[Event]) -> None:
    """Two files that each number their rows from 1 must not overwrite one another."""
    for event in part:
        known = ledger.get(event.id)
        if (
            known
            and not known.withdrawn
            and abs(known.event.time_us - event.time_us) > MAX_REVISION_US
        ):
            past = import_store.that_stored(write.connection, known.sequence)
            cure = "delete the event on record first"
            if past:
                cure = (
                    f"undo that import first, with `quakecast imports undo {past.id}` or "
                    f"DELETE /v1/imports/{past.id}"
                )
            raise InvalidInput(
                f"the id {event.id!r} is on record for an event of {to_iso(known.event.time_us)}, "
                f"and the file gives it to one of {to_iso(event.time_us)}. If the earlier time was "
                f"misread, {cure}. If the ids only number the rows, ignore them with --column id="
            )
