"""Reports of events become revisions. POSTs, files and feeds all come through here."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

from pydantic import BaseModel, Field

from app.database.connections import Write
from app.events import duplicates, store
from app.events.store import Revision
from app.formats.event import Event, Withdrawal


class Tally(BaseModel):
    """What became of the events that were sent."""

    created: int = 0
    updated: int = 0
    unchanged: int = Field(0, description="Repeats, and reports older than the one on record.")


class Ledger:
    """The last revisions of the named events, and the changes to them that `save` will store."""

    def __init__(self, write: Write, names: Iterable[str]) -> None:
        self._write = write
        self._latest: dict[str, Revision] = {}  # by id and by alias
        self._new: list[Revision] = []
        self._replaced: list[Revision] = []
        self._successors: list[int] = []
        for revision in store.latest(write.connection, names):
            self._index(revision)

    @classmethod
    def of(cls, write: Write, reports: Iterable[Event]) -> Self:
        return cls(write, (name for event in reports for name in (event.id, *event.aliases)))

    def get(self, name: str) -> Revision | None:
        return self._latest.get(name)

    def report(self, reports: Sequence[Event]) -> Counter[str]:
        """Take reports in order; sending the same ones again changes nothing."""
        last = {event.id: event for event in reports}
        outdone = [event for event in reports if _is_outdone(event, last[event.id])]
        repeated = {event for event in outdone if _repeats(last[event.id], self.get(event.id))}
        return Counter("unchanged" if e in repeated else self._report(e) for e in reports)

    def withdraw(self, name: str, updated_us: int | None = None) -> bool:
        """False if the event is unknown, already withdrawn, or was updated after `updated_us`."""
        known = self.get(name)
        if not known or known.withdrawn or _is_older(updated_us, known):
            return False
        event = known.event if updated_us is None else known.event._replace(updated_us=updated_us)
        self.revise(known, event, withdrawn=True)
        return True

    def revise(
        self,
        known: Revision | None,
        event: Event,
        *,
        withdrawn: bool = False,
        duplicate_of: str | None = None,
    ) -> None:
        write = self._write
        revision = Revision(write.next_sequence(), write.now_us, withdrawn, duplicate_of, event)
        self._new.append(revision)
        self._index(revision)
        if known:
            self._replaced.append(known)
            self._successors.append(revision.sequence)

    def save(self) -> None:
        if self._new:
            outdated = (revision.sequence for revision in self._replaced)
            store.append(self._write, self._new, zip(outdated, self._successors, strict=True))
        if links := {alias: new.event.id for new in self._new for alias in new.event.aliases}:
            store.link(self._write, links)
        duplicates.settle(self._write, self._new + self._replaced)

    def _report(self, event: Event) -> str:
        names = {event.id, *event.aliases}
        matches = {self._latest[name] for name in names if name in self._latest}
        if not matches:
            self.revise(None, event)
            return "created"
        # An event keeps the id that is on record; every other name for it becomes an alias.
        known, *twins = sorted(matches, key=lambda match: (match.withdrawn, match.sequence))
        for match in matches:
            names.update((match.event.id, *match.event.aliases))
        aliases = tuple(sorted(names - {known.event.id}))
        newest = max(matches, key=lambda match: match.event.updated_us or -math.inf)
        outdated = _is_older(event.updated_us, newest)
        if (outdated or _repeats(event, known)) and set(aliases) == set(known.event.aliases):
            return "unchanged"
        for twin in twins:
            self.withdraw(twin.event.id)
        if outdated:
            event = newest.event
        elif event.updated_us is None:
            event = event._replace(updated_us=newest.event.updated_us)
        merged = event._replace(id=known.event.id, aliases=aliases)
        withdrawn = outdated and newest.withdrawn
        self.revise(known, merged, withdrawn=withdrawn, duplicate_of=known.duplicate_of)
        return "updated"

    def _index(self, revision: Revision) -> None:
        self._latest[revision.event.id] = revision
        for alias in revision.event.aliases:
            self._latest[alias] = revision


def ingest(write: Write, reports: Sequence[Event]) -> Tally:
    return ingest_each(write, [reports])[0]


def ingest_each(write: Write, batches: Sequence[Sequence[Event]]) -> list[Tally]:
    """Several senders' batches for the price of one."""
    ledger = Ledger.of(write, chain(*batches))
    tallies = [Tally(**ledger.report(batch)) for batch in batches]
    ledger.save()
    return tallies


def withdraw(write: Write, withdrawals: Sequence[Withdrawal]) -> int:
    """Withdraw those events that are on record and not newer. Returns how many."""
    named = [(name, w.updated_us) for w in withdrawals for name in (w.id, *w.aliases)]
    ledger = Ledger(write, (name for name, _ in named))
    count = sum(ledger.withdraw(name, updated_us) for name, updated_us in named)
    ledger.save()
    return count


def _is_older(updated_us: int | None, known: Revision) -> bool:
    """A withdrawal outranks the version that it withdrew."""
    on_record = known.event.updated_us
    if updated_us is None or on_record is None:
        return False
    return updated_us <= on_record if known.withdrawn else updated_us < on_record


def _is_outdone(event: Event, last: Event) -> bool:
    """Whether only its place in the batch makes `last` the newer report."""
    return event is not last and event.updated_us in (None, last.updated_us)


def _repeats(event: Event, known: Revision | None) -> bool:
    if known is None or known.withdrawn:
        return False
    return event.updated_us in (None, known.event.updated_us) and event[1:-2] == known.event[1:-2]
