"""A catalog file's events into the database, all or nothing."""

from collections import Counter
from collections.abc import Callable
from itertools import islice

from pydantic import Field

from app.errors import InvalidInput
from app.events import ingestion
from app.formats.event import Event
from app.formats.reader import Reading
from app.formats.revisions import MAX_REVISION_US
from app.seismology.times import to_iso
from app.service import Service

EVENTS_AT_ONCE = 10_000


class ImportTally(ingestion.Tally):
    withdrawn: int
    skipped: int = Field(description="Bad rows left out on request.")
    problems: list[str] = Field(description="Line and cause of the first few of them.")
    notes: list[str] = Field(description="Which column was taken for what, and what was assumed.")


def import_events(
    service: Service, reading: Reading, advance: Callable[[int], object] = lambda count: None
) -> ImportTally:
    """Store what was read in one transaction. `advance` is told of each part's size."""
    outcomes: Counter[str] = Counter()
    remaining = iter(reading)
    with service.database.write(long=True, only_events=True) as write:
        while part := list(islice(remaining, EVENTS_AT_ONCE)):
            ledger = ingestion.Ledger.of(write, part)
            _refuse_reused_ids(ledger, part)
            outcomes += ledger.report(part)
            ledger.save()
            advance(len(part))
        withdrawn = ingestion.withdraw(write, reading.withdrawals)
    return ImportTally(
        **outcomes,
        withdrawn=withdrawn,
        skipped=reading.skipped,
        problems=reading.problems,
        notes=reading.notes,
    )


def _refuse_reused_ids(ledger: ingestion.Ledger, part: list[Event]) -> None:
    """Two files that each number their rows from 1 must not overwrite one another."""
    for event in part:
        known = ledger.get(event.id)
        if known and abs(known.event.time_us - event.time_us) > MAX_REVISION_US:
            raise InvalidInput(
                f"the id {event.id!r} is on record for an event of {to_iso(known.event.time_us)}, "
                f"and the file gives it to one of {to_iso(event.time_us)}. If the ids only number "
                "the rows, ignore them with --column id="
            )
