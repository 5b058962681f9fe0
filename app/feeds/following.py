"""Adding and removing feeds, and judging their health."""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from app.database.connections import Head
from app.database.setup import Setup
from app.errors import Conflict, InvalidInput, NotFound
from app.feeds import store
from app.feeds.providers import Provider, provider, public_url
from app.feeds.store import Feed
from app.regions import registry
from app.seismology.catalog import Catalog
from app.seismology.coverage import SHORTEST_GAP_US, Coverage
from app.seismology.times import DAY_US, MINUTE_US, SECOND_US, to_datetime
from app.service import Service

HISTORY_US = 365 * DAY_US
EVERY_S = 60
MAX_LAG_US = 5 * MINUTE_US  # beyond the pause between polls
JUDGED_EVENTS = 1000

log = logging.getLogger(__name__)


class FeedHealth(BaseModel):
    id: int
    region: str
    name: str = Field(description="The agency; it becomes the `source` of the feed's events.")
    url: str
    status: Literal["ok", "filling", "failing", "silent"]
    problem: str | None
    read_until: datetime = Field(description="The provider's events are in up to this time.")
    last_event: datetime | None
    next_poll: datetime


class _Followed(Setup[list[Feed]]):
    def read(self, connection: Connection) -> list[Feed]:
        return store.every(connection)


def followed(service: Service, region: str | None = None, head: Head | None = None) -> list[Feed]:
    """One region's feeds, or all."""
    feeds = service.state(_Followed).at(service.database, head or service.database.head())
    return [feed for feed in feeds if region in (None, feed.region)]


def add(
    service: Service,
    source: Provider,
    region: str | None,
    *,
    since_us: int | None = None,
    every_s: int = EVERY_S,
) -> Feed:
    """Have `serve` follow a provider. Adding it again changes its settings and reads it anew."""
    if service.label:
        raise Conflict(f"this database holds {service.label} data; live events need their own.")
    region = registry.find(service, region).name
    with service.database.write() as write:
        since_us = write.now_us - HISTORY_US if since_us is None else since_us
        if since_us > write.now_us:
            raise InvalidInput("--since lies in the future.")
        known = {(feed.region, feed.name): feed.id for feed in store.every(write.connection)}
        feed_id = known.get((region, source.name)) or write.next_sequence()
        times = every_s * SECOND_US, since_us, since_us, write.now_us
        feed = Feed(feed_id, region, source.name, source.url, *times)
        store.put(write, feed)
    return feed


def wanted_feed(entry: str) -> Callable[[Service], None]:
    """A job that adds the feed which `[REGION=]SERVICE` names, as soon as its region exists."""
    region, _, address = entry.partition("=")
    if not address or "://" in region:
        region, address = "", entry
    try:
        source = provider(address)
    except InvalidInput as error:
        raise InvalidInput(f"QUAKECAST_FEED: {error}") from None
    warned: set[str] = set()

    def add_configured_feed(service: Service) -> None:
        if not any(feed.name == source.name for feed in followed(service, region or None)):
            try:
                add(service, source, region or None)
            except (NotFound, InvalidInput) as error:
                if str(error) not in warned:
                    log.warning("QUAKECAST_FEED is not followed yet: %s", error)
                warned.add(str(error))

    return add_configured_feed


def remove(service: Service, which: str, region: str | None = None) -> Feed:
    """Stop following the feed with this id, name or address. Its events stay."""
    name = provider(which).name if "://" in which else which.casefold()
    with service.database.write() as write:
        found = [
            feed
            for feed in store.every(write.connection)
            if name in (str(feed.id), feed.name) and region in (None, feed.region)
        ]
        if not found:
            raise NotFound(f"there is no feed {name!r}; `quakecast feed list` shows them all.")
        if len(found) > 1:
            regions = ", ".join(feed.region for feed in found)
            raise InvalidInput(f"{name!r} feeds several regions; name one of {regions}.")
        store.remove(write, found[0].id)
    return found[0]


def health(service: Service, region: str | None = None) -> list[FeedHealth]:
    """How one region's feeds are doing, or all feeds."""
    now_us = service.clock()
    return [_health(service, feed, now_us) for feed in followed(service, region)]


def gaps(feeds: Iterable[Feed], start_us: int, now_us: int) -> list[str]:
    """Why events before `start_us` may be missing: a sentence for each feed that is behind."""
    return [
        f"The feed {feed.name} is {trouble[0]}: {trouble[1]}."
        for feed in feeds
        if start_us > feed.read_until_us and (trouble := _trouble(feed, min(start_us, now_us)))
    ]


def _is_silent(service: Service, feed: Feed, now_us: int) -> bool:
    """Whether a feed that answers is in a gap, judged by its own events: agencies can freeze."""
    if feed.last_event_us is None or now_us - feed.last_event_us < SHORTEST_GAP_US:
        return False
    with service.database.read() as connection:
        times_us = store.last_times(connection, feed.id, JUDGED_EVENTS)
    coverage = Coverage.of(Catalog.of(times_us, *np.zeros((4, len(times_us)))), 0)
    return now_us - feed.last_event_us > coverage.believable_silence_us(now_us)


def _trouble(feed: Feed, at_us: int) -> tuple[str, str] | None:
    """The status and its cause, if the feed is behind."""
    if feed.failures:
        return "failing", str(feed.problem).rstrip(".")
    read_until = f"{to_datetime(feed.read_until_us):%Y-%m-%d %H:%M} UTC"
    if at_us - feed.due_us > MAX_LAG_US or (
        feed.filled and at_us - feed.read_until_us > feed.every_us + MAX_LAG_US
    ):
        return "silent", f"nothing has been read since {read_until}"
    if not feed.filled:
        return "filling", f"its history is in up to {read_until}"
    return None


def _health(service: Service, feed: Feed, now_us: int) -> FeedHealth:
    status, problem = _trouble(feed, now_us) or ("ok", feed.problem)
    if status == "ok" and _is_silent(service, feed, now_us):
        status = "silent"
        problem = "it answers, but has had no event for longer than is believable in this region"
    return FeedHealth.model_validate(
        {
            **feed._asdict(),
            "url": public_url(feed.url),
            "status": status,
            "problem": problem,
            "read_until": to_datetime(feed.read_until_us),
            "last_event": feed.last_event_us and to_datetime(feed.last_event_us),
            "next_poll": to_datetime(feed.due_us),
        }
    )
