"""Reports of events become revisions. POSTs, files and feeds all come through here."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

from pydantic import BaseModel, Field

from app.database.connections import Write
from app.events import duplicates, neighbours, store
from app.events.store import Revision
from app.formats import unnamed
from app.formats.event import TRUSTED_LEAD_US, Event, Withdrawal, is_derived
from app.formats.revisions import MAX_REVISION_US


class Tally(BaseModel):
    """What became of the events that were sent."""

    created: int = 0
    updated: int = 0
    unchanged: int = Field(0, description="Repeats, and reports older than the one on record.")


class Receipt(Tally):
    ids: list[str] = Field(description="Of the events sent, in order.")
    notes: list[str] = Field([], description="On an assumed zone, or an implausibly large event.")


class Ledger:
    """The last revisions of the named events, and the changes to them that `save` will store."""

    def __init__(self, write: Write, names: Iterable[str]) -> None:
        self._write = write
        self._latest: dict[str, Revision] = {}  # by id and by alias
        self._nearby: list[str] | None = None  # events that a report may be, though not by its id
        self._recognised: dict[str, str] = {}  # the id on record, by such a report's
        self._new: list[Revision] = []
        self._replaced: list[Revision] = []
        self._successors: list[int] = []
        for revision in store.latest(write.connection, names):
            self._index(revision)

    @classmethod
    def of(
        cls,
        write: Write,
        reports: Sequence[Event],
        more_names: Iterable[str] = (),
        version: int | None = None,
    ) -> Self:
        """Ready to take `reports`. Events stored after `version` are other rows of their file."""
        names = (name for event in reports for name in (event.id, *event.aliases))
        ledger = cls(write, chain(names, more_names))
        strangers = ledger._strangers(reports)
        nearby = neighbours.of(
            write.connection, strangers, write.version if version is None else version
        )
        if nearby is not None:
            ledger._nearby = [revision.event.id for revision in nearby]
            for revision in nearby:
                ledger._index(revision)
        return ledger

    def get(self, name: str) -> Revision | None:
        return self._latest.get(self._recognised.get(name, name))

    def report(self, reports: Sequence[Event]) -> Counter[str]:
        """Take reports in order; sending the same ones again changes nothing."""
        last = {event.id: event for event in reports}
        if not self._latest and len(last) == len(reports) and not any(e.aliases for e in reports):
            return self._create(reports)
        outcomes = self.split(reports, if_current=True)
        self._recognise(reports)
        outdone = (e for e in reports if len(last) < len(reports) and _is_outdone(e, last[e.id]))
        repeated = {event for event in outdone if _repeats(last[event.id], self.get(event.id))}
        settled = outcomes | dict.fromkeys(repeated, "unchanged")
        return Counter((settled and settled.get(e)) or self._report(e) for e in reports)

    def split(self, reports: Sequence[Event], *, if_current: bool = False) -> dict[Event, str]:
        """Part each event that the reports list as several, which do not name one another.

        With `if_current`, an outdated report shows nothing. Returns what became of those reports.
        """
        claims: dict[Revision, dict[str, Event]] = defaultdict(dict)
        named: dict[str, set[str]] = defaultdict(set)
        for event in reports:
            if (known := self._latest.get(event.id)) and known.event.aliases:
                named[event.id].update(_names(event))
                if not (if_current and self._is_older(event.updated_us, known)):
                    claims[known][event.id] = event
        outcomes = {}
        for known, claimants in claims.items():
            keeper, *others = sorted(claimants, key=lambda name: known.event.id not in named[name])
            taken, leavers = set(named[keeper]), []
            for name in others:
                if taken.isdisjoint(named[name]):
                    leavers.append(claimants[name])
                    taken |= named[name]
            if leavers:
                kept = (_names(known.event) - taken) | named[keeper]
                self.revise(known, _under(known.event.id, claimants[keeper], kept))
                outcomes[claimants[keeper]] = "updated"
            for (
                event
            ) in leavers:  # it may have been on record by itself, before the two were joined
                self.revise(store.as_of(self._write.connection, [event.id]).get(event.id), event)
                outcomes[event] = "created"
        return outcomes

    def withdraw(self, name: str, updated_us: int | None = None) -> bool:
        """False if the event is unknown, already withdrawn, or was updated after `updated_us`."""
        known = self.get(name)
        if not known or known.withdrawn or self._is_older(updated_us, known):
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
        replaced = {revision.sequence for revision in self._replaced}
        last = [new for new in self._new if new.event.aliases and new.sequence not in replaced]
        last.sort(key=lambda revision: not revision.withdrawn)
        links = {alias: new.event.id for new in last for alias in new.event.aliases}
        store.link(self._write, links, {a for old in self._replaced for a in old.event.aliases})
        duplicates.settle(self._write, self._new + self._replaced)

    def _create(self, events: Sequence[Event]) -> Counter[str]:
        """What `report` comes to when nothing is known, as in most of a large import."""
        write, first = self._write, self._write.version + 1
        write.version += len(events)
        self._new = [Revision(n, write.now_us, False, None, e) for n, e in enumerate(events, first)]
        self._latest = {revision.event.id: revision for revision in self._new}
        return Counter(created=len(events))

    def _strangers(self, reports: Sequence[Event]) -> Sequence[Event]:
        if not (known := self._latest.keys()):
            return reports
        return [e for e in reports if e.id not in known and known.isdisjoint(e.aliases)]

    def _recognise(self, reports: Sequence[Event]) -> None:
        """Find the events that reports repeat or revise, where either came without an id."""
        if self._nearby is None or not (self._nearby or self._new):
            return
        if strangers := self._strangers(reports):
            just_sent = self._new[-unnamed.MAX_NEIGHBOURS * len(strangers) :]
            nearby = dict.fromkeys(chain(self._nearby, (new.event.id for new in just_sent)))
            spoken_for = {
                r.event.id for e in reports for n in _names(e) if (r := self._latest.get(n))
            }
            free = (self._latest[name] for name in nearby if name not in spoken_for)
            found = unnamed.same_earthquakes(strangers, [r.event for r in free if not r.withdrawn])
            self._recognised |= {name: known.id for name, known in found.items()}

    def _report(self, event: Event) -> str:
        if (same := self._latest.get(event.id)) and same.event == event and not same.withdrawn:
            return "unchanged"
        names = _names(event)
        matches = {match for name in names if (match := self.get(name))}
        if not matches:
            self.revise(None, event)
            return "created"
        # An event keeps the id that is on record; every other name for it becomes an alias.
        known, *twins = sorted(matches, key=lambda match: (match.withdrawn, match.sequence))
        if (known.event.aliases or event.id != known.event.id) and unnamed.is_unnamed(event):
            event = unnamed.completed(event, known.event)
            if _repeats(event, known) and not twins:
                return "unchanged"
        names = names.union(*(_names(match.event) for match in matches))
        newest = max(matches, key=lambda match: _update_time(match) or -math.inf)
        outdated = self._is_outdated(event, newest)
        if (outdated or _repeats(event, known)) and names == _names(known.event):
            return "unchanged"
        for twin in twins:
            self.withdraw(twin.event.id)
        if outdated:
            event = newest.event
        elif event.updated_us is None:
            event = event._replace(updated_us=_update_time(newest))
        merged, withdrawn = _under(known.event.id, event, names), outdated and newest.withdrawn
        self.revise(known, merged, withdrawn=withdrawn, duplicate_of=known.duplicate_of)
        return "updated"

    def _is_outdated(self, event: Event, known: Revision) -> bool:
        if known.withdrawn and abs(event.time_us - known.event.time_us) > MAX_REVISION_US:
            return False  # the id of a deleted event is free for another
        if event.updated_us in (None, known.event.updated_us):
            return self._is_older(event.updated_us, known)
        is_corrected = (known.event.id, *event[1:-1]) in self._dated_ahead
        return is_corrected or self._is_older(event.updated_us, known)

    def _is_older(self, updated_us: int | None, known: Revision) -> bool:
        """A withdrawal outranks the version that it withdrew.

        An update time that lay in the future outranks only others that do.
        """
        on_record = known.event.updated_us
        if updated_us is None or on_record is None or updated_us > on_record:
            return False
        if updated_us == on_record:
            return known.withdrawn
        return _update_time(known) is not None or updated_us > self._write.now_us + TRUSTED_LEAD_US

    @cached_property
    def _dated_ahead(self) -> set[tuple[object, ...]]:
        """Earlier revisions with an update time in the future. Sent again, they are no news."""
        ids = {revision.event.id for revision in self._latest.values()}
        return {old.event[:-1] for old in store.dated_ahead(self._write.connection, ids)}

    def _index(self, revision: Revision) -> None:
        self._latest[revision.event.id] = revision
        for alias in revision.event.aliases:
            self._latest[alias] = revision


def ingest(write: Write, reports: Sequence[Event]) -> Tally:
    ledger = Ledger.of(write, reports)
    tally = Tally(**ledger.report(reports))
    ledger.save()
    return tally


def ingest_each(write: Write, batches: Sequence[Sequence[Event]]) -> list[Receipt]:
    """Several senders' batches for the price of one."""

    def name(event: Event) -> str:
        known = ledger.get(event.id)
        return known.event.id if known and is_derived(event.id) else event.id

    ledger = Ledger.of(write, [*chain(*batches)])
    receipts = [Receipt(**ledger.report(batch), ids=[*map(name, batch)]) for batch in batches]
    ledger.save()
    return receipts


def withdraw(write: Write, withdrawals: Sequence[Withdrawal]) -> int:
    """Withdraw those events that are on record and not newer. Returns how many."""
    named = [(name, w.updated_us) for w in withdrawals for name in (w.id, *w.aliases)]
    ledger = Ledger(write, (name for name, _ in named))
    count = sum(ledger.withdraw(name, updated_us) for name, updated_us in named)
    ledger.save()
    return count


def _names(event: Event) -> set[str]:
    return {event.id, *event.aliases}


def _under(event_id: str, event: Event, names: set[str]) -> Event:
    return event._replace(id=event_id, aliases=tuple(sorted(names - {event_id})))


def _update_time(revision: Revision) -> int | None:
    """None if it lay in the future, and so says nothing about the order of revisions."""
    updated_us = revision.event.updated_us
    is_ahead = updated_us is not None and updated_us > revision.received_us + TRUSTED_LEAD_US
    return None if is_ahead else updated_us


def _is_outdone(event: Event, last: Event) -> bool:
    """Whether only its place in the batch makes `last` the newer report."""
    return event is not last and event.updated_us in (None, last.updated_us)


def _repeats(event: Event, known: Revision | None) -> bool:
    if known is None or known.withdrawn:
        return False
    return event.updated_us in (None, known.event.updated_us) and event[1:-2] == known.event[1:-2]
