"""Following feeds: the last days again and again, for what has changed, and then history."""

import logging
import threading
from collections import defaultdict
from contextlib import suppress
from hashlib import blake2b

from app.database.connections import Write
from app.errors import NotFound
from app.events import import_store
from app.events.ingestion import Ledger
from app.feeds import following, store
from app.feeds.fdsn import Client, Page, ProviderError, Search
from app.feeds.following import wanted_feed
from app.feeds.providers import Provider, provider
from app.feeds.store import Feed
from app.formats.event import Event, Withdrawal
from app.jobs import Job
from app.regions import registry
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US
from app.service import Service

RECENT_US = 3 * DAY_US  # read at every poll
MONTH_US = 31 * DAY_US
REVIEWED_MONTHS = 12
EDGE_US = MINUTE_US  # read beyond each end, so that a revised time does not look like a deletion
MAX_VANISHING = 10  # an empty answer that would withdraw more events is not believed
FIRST_RETRY_US = 15 * SECOND_US
LAST_RETRY_US = 10 * MINUTE_US
THREADS = 4  # so that a slow provider does not hold up the others
# Digests are stored. Any change to these names, or to how `_digest` writes them, would make every
# event look revised, and overwrite operators' corrections.
_DIGESTED = (
    *("id", "time_us", "latitude", "longitude", "depth_km", "magnitude", "magnitude_type"),
    *("event_type", "place", "source", "updated_us", "aliases"),
)

log = logging.getLogger(__name__)


class _Removed(Exception):
    """The feed was removed while it was being read."""


def jobs(service: Service) -> list[Job]:
    """The background work of `serve`. Raises `InvalidInput` if QUAKECAST_FEED makes no sense."""
    if service.label:
        return []
    wanted = [wanted_feed(entry) for entry in (service.settings.feed or "").split()]
    return [*[Job(Poller().poll_due, 1.0)] * THREADS, *(Job(job, 2.0) for job in wanted)]


class Poller:
    """Shares the feeds out among threads, and keeps what each client found out about its server."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._clients: dict[Provider, Client] = {}

    def poll_due(self, service: Service) -> None:
        for feed_id in _due(service):
            if self._locks[feed_id].acquire(blocking=False):
                try:
                    if feed := _due(service).get(feed_id):  # unless another thread just polled it
                        source = provider(feed.url, feed.name)
                        client = self._clients.setdefault(source, Client(source))
                        with suppress(_Removed, NotFound):
                            _Poll(service, feed, client).run()
                finally:
                    self._locks[feed_id].release()


class _Poll:
    """One visit to a provider. Each page is stored with the cursor, so nothing is read in vain."""

    def __init__(self, service: Service, feed: Feed, client: Client) -> None:
        self._database, self._clock = service.database, service.clock
        self._feed, self._client = feed, client
        self._now_us = service.clock()
        region = registry.find(service, feed.region)
        self._search = Search(*region.area.bounds, region.lowest_fetched)
        self._has_answered = False

    def run(self) -> None:
        if self._feed.search != self._search.key:  # new, or its region has another area or Mc
            self._update(search=self._search.key, read_until_us=self._feed.since_us, filled=False)
        feed, now_us = self._feed, self._now_us
        recent_us = now_us - RECENT_US
        try:
            unreadable = self._read(recent_us, now_us, is_current=True)
            if feed.read_until_us < recent_us:
                unreadable += self._read(feed.read_until_us, recent_us, is_history=True)
        except ProviderError as error:
            self._fail(error)
            return
        except Exception:  # a fault of ours must not have the provider asked without pause
            self._fail(ProviderError("its events could not be stored; the log says why"))
            raise
        problem = f"a row cannot be read: {unreadable[0]}" if unreadable else None
        self._update(
            read_until_us=max(feed.read_until_us, self._now_us),
            filled=True,
            failures=0,
            problem=problem,
            due_us=self._clock() + feed.every_us,
        )
        if feed.filled and feed.read_until_us // HOUR_US != now_us // HOUR_US:
            self._review(recent_us)

    def _stay_current(self) -> None:
        """Between two answers about the past, ask for the last days again if that is due."""
        if self._clock() >= self._now_us + self._feed.every_us:
            is_caught_up = self._feed.read_until_us >= self._now_us
            self._now_us = self._clock()
            self._read(self._now_us - RECENT_US, self._now_us, is_current=True)
            if is_caught_up:
                self._update(read_until_us=self._now_us)

    def _review(self, recent_us: int) -> None:
        """Once an hour: the last month, and one of the eleven before it in turn."""
        try:
            for month in 0, 1 + self._now_us // HOUR_US % (REVIEWED_MONTHS - 1):
                self._read(recent_us - (month + 1) * MONTH_US, recent_us - month * MONTH_US)
        except ProviderError as error:
            log.warning("feed %s: older events could not be read again: %s", self._feed.name, error)
            asked_us = self._clock() + int(error.wait_s * SECOND_US)
            self._update(due_us=max(self._feed.due_us, asked_us))
        with self._database.write() as write:
            store.unlist_before(write, self._feed.id, recent_us - REVIEWED_MONTHS * MONTH_US)

    def _fail(self, error: ProviderError) -> None:
        feed = self._feed
        longest_us = feed.every_us if self._has_answered else LAST_RETRY_US  # for current events
        backoff_us = min(min(feed.every_us, FIRST_RETRY_US) << min(feed.failures, 20), longest_us)
        wait_us = max(backoff_us, int(error.wait_s * SECOND_US))
        log.warning("feed %s: %s; next try in %d s", feed.name, error, wait_us // SECOND_US)
        self._update(failures=feed.failures + 1, problem=str(error), due_us=self._clock() + wait_us)

    def _read(
        self, start_us: int, end_us: int, *, is_current: bool = False, is_history: bool = False
    ) -> list[str]:
        """Store what the provider holds for the period, and withdraw what it no longer lists.

        Current events are read newest first. Only history moves the cursor as it goes.
        """
        start_us = max(start_us, self._feed.since_us)
        if start_us > end_us:
            return []
        seen: set[str] = set()
        unreadable: list[str] = []
        period = start_us - EDGE_US, end_us + EDGE_US
        for page in self._client.pages(self._search, *period, newest_first=is_current):
            self._has_answered = True
            unreadable += page.unreadable
            if is_history or page.events or page.withdrawals:
                with self._database.write() as write:
                    seen |= self._store(write, page)
                    if is_history:
                        until_us = max(start_us, min(page.end_us, end_us))
                        self._set(write, read_until_us=until_us, failures=0)
            if not is_current:
                self._stay_current()
        with self._database.write() as write:
            vanished = store.listed(write.connection, self._feed.id, start_us, end_us) - seen
            if not seen and len(vanished) > MAX_VANISHING:
                raise ProviderError(f"an empty answer, where it had listed {len(vanished)} events")
            if not unreadable:  # a row that cannot be read may be one of them
                self._drop(write, vanished)
        return unreadable

    def _store(self, write: Write, page: Page) -> set[str]:
        """Only what changed at the provider is reported, so an operator's correction stands."""
        feed = self._feed
        times = [event.time_us for event in page.events.values()]
        self._set(
            write,
            due_us=max(feed.due_us, write.now_us),
            last_event_us=max(filter(None, [*times, feed.last_event_us]), default=None),
        )
        reports: list[Event | Withdrawal] = [*page.events.values(), *page.withdrawals]
        names = (n for r in reports for n in (r.id, self._qualified(r.id), *r.aliases))
        ledger = Ledger.of(write, [*page.events.values()], names)
        events = [self._named(event, ledger) for event in page.events.values()]
        digests = {event.id: _digest(event) for event in events}
        stored = store.digests(write.connection, feed.id, digests.keys())
        undone = import_store.undoing_times(write.connection)
        changed = [
            event
            for event in events
            if stored.get(event.id) != digests[event.id]
            or ((known := ledger.get(event.id)) and known.withdrawn and known.received_us in undone)
        ]
        touched = {ledger.get(event.id) for event in changed}
        ledger.split([event for event in events if ledger.get(event.id) in touched])
        ledger.report(changed)
        store.list_events(write, feed.id, [(e.id, e.time_us, digests[e.id]) for e in changed])
        store.unlist(write, feed.id, {a for e in changed for a in e.aliases} - page.events.keys())
        for gone in page.withdrawals:
            for name in gone.id, self._qualified(gone.id), *gone.aliases:
                if (known := ledger.get(name)) and known.event.source in (None, feed.name):
                    ledger.withdraw(name, gone.updated_us)
        ledger.save()
        return {event.id for event in events}

    def _drop(self, write: Write, vanished: set[str]) -> None:
        """Withdraw the events that the provider no longer lists.

        One stays if the search does not cover it, or if some feed lists it under any id.
        """
        store.unlist(write, self._feed.id, vanished)
        ledger = Ledger(write, vanished)
        for known in {ledger.get(name) for name in vanished}:
            if known and not known.withdrawn and self._search.covers(known.event):
                event = known.event._replace(updated_us=None)  # so that it may come back unchanged
                if not store.is_listed(write.connection, (event.id, *event.aliases)):
                    ledger.revise(known, event, withdrawn=True)
        ledger.save()

    def _named(self, event: Event, ledger: Ledger) -> Event:
        """The event, as `AGENCY:ID` if its plain id is on record for another earthquake."""
        qualified, known = self._qualified(event.id), ledger.get(event.id)
        if known and known.event.source != event.source:
            furthest_us = MINUTE_US if known.event.source else DAY_US
            if abs(known.event.time_us - event.time_us) > furthest_us:
                return event._replace(id=qualified)
        return event._replace(id=qualified) if ledger.get(qualified) else event

    def _qualified(self, event_id: str) -> str:
        return f"{self._feed.name}:{event_id}"

    def _update(self, **values: object) -> None:
        with self._database.write() as write:
            self._set(write, **values)

    def _set(self, write: Write, **values: object) -> None:
        if not store.update(write, self._feed.id, **values):
            raise _Removed
        self._feed = self._feed._replace(**values)  # type: ignore[arg-type]


def _digest(event: Event) -> str:
    fields = ", ".join(f"{name}={getattr(event, name)!r}" for name in _DIGESTED)
    return blake2b(f"Event({fields})".encode(), digest_size=8).hexdigest()


def _due(service: Service) -> dict[int, Feed]:
    return {feed.id: feed for feed in following.followed(service) if feed.due_us <= service.clock()}
