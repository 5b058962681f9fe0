"""Feeds with their cursors, and which events each provider listed when it was last asked."""

from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata
from app.regions.store import regions

feeds = sa.Table(
    "feeds",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("region", sa.Text, sa.ForeignKey(regions.c.name, ondelete="CASCADE"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("every_us", sa.BigInteger, nullable=False),
    sa.Column("since_us", sa.BigInteger, nullable=False),
    sa.Column("read_until_us", sa.BigInteger, nullable=False),
    sa.Column("due_us", sa.BigInteger, nullable=False),
    sa.Column("search", sa.Text),
    sa.Column("filled", sa.Boolean, nullable=False),
    sa.Column("last_event_us", sa.BigInteger),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("problem", sa.Text),
    sa.UniqueConstraint("region", "name"),
)

listings = sa.Table(
    "listings",
    metadata,
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column(
        "feed_id", sa.BigInteger, sa.ForeignKey(feeds.c.id, ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("time_us", sa.BigInteger, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Index("ix_listings_time_us", "feed_id", "time_us"),
)


class Feed(NamedTuple):
    id: int
    region: str
    name: str  # of the agency
    url: str
    every_us: int
    since_us: int
    read_until_us: int
    due_us: int
    search: str | None = None  # the area and threshold that `read_until_us` holds for
    filled: bool = False
    last_event_us: int | None = None
    failures: int = 0  # in a row
    problem: str | None = None


def every(connection: Connection) -> list[Feed]:
    return [Feed(*row) for row in connection.execute(sa.select(feeds).order_by(feeds.c.id))]


def put(write: Write, feed: Feed) -> None:
    if not update(write, feed.id, **feed._asdict()):
        write.connection.execute(feeds.insert(), feed._asdict())


def update(write: Write, feed_id: int, **values: Any) -> bool:
    """False if the feed is gone."""
    change = feeds.update().where(feeds.c.id == feed_id).values(values)
    return bool(write.connection.execute(change).rowcount)


def remove(write: Write, feed_id: int) -> None:
    write.connection.execute(feeds.delete().where(feeds.c.id == feed_id))


def listed(connection: Connection, feed_id: int, start_us: int, end_us: int) -> set[str]:
    """The ids of the events that the feed listed in `[start, end]`."""
    chosen = listings.c.feed_id == feed_id, listings.c.time_us.between(start_us, end_us)
    return set(connection.scalars(sa.select(listings.c.event_id).where(*chosen)))


def last_times(connection: Connection, feed_id: int, limit: int) -> list[int]:
    """The origin times of the latest events that the feed lists."""
    query = sa.select(listings.c.time_us).where(listings.c.feed_id == feed_id)
    return list(connection.scalars(query.order_by(listings.c.time_us.desc()).limit(limit)))


def digests(connection: Connection, feed_id: int, event_ids: Collection[str]) -> dict[str, str]:
    chosen = listings.c.feed_id == feed_id, listings.c.event_id.in_(event_ids)
    rows = connection.execute(sa.select(listings.c.event_id, listings.c.digest).where(*chosen))
    return dict(rows.all())


def is_listed(connection: Connection, names: Collection[str]) -> bool:
    """Whether any feed lists an event under one of these ids."""
    return bool(connection.scalar(sa.select(sa.exists().where(listings.c.event_id.in_(names)))))


def list_events(write: Write, feed_id: int, rows: list[tuple[str, int, str]]) -> None:
    """Keep the id, origin time and digest of each."""
    unlist(write, feed_id, [row[0] for row in rows])
    if rows:
        values = [
            {"feed_id": feed_id, "event_id": i, "time_us": t, "digest": d} for i, t, d in rows
        ]
        write.connection.execute(listings.insert(), values)


def unlist(write: Write, feed_id: int, event_ids: Collection[str]) -> None:
    chosen = listings.c.feed_id == feed_id, listings.c.event_id == sa.bindparam("name")
    if event_ids:
        write.connection.execute(listings.delete().where(*chosen), [{"name": i} for i in event_ids])


def unlist_before(write: Write, feed_id: int, time_us: int) -> None:
    old = listings.c.feed_id == feed_id, listings.c.time_us < time_us
    write.connection.execute(listings.delete().where(*old))
