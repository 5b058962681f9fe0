"""Subscriptions to alerts, and the queue of their deliveries."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata
from app.seismology.times import SECOND_US

CLOCK_SLACK_US = 5 * SECOND_US

subscriptions = sa.Table(
    "subscriptions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("region", sa.Text, nullable=False),
    sa.Column("condition", sa.Text, nullable=False),  # JSON
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("secret", sa.Text, nullable=False),
    sa.Column("created_us", sa.BigInteger, nullable=False),
    sa.Column("enabled", sa.Boolean, nullable=False),
    sa.Column("version", sa.BigInteger, nullable=False),  # the last commit that it was judged on
    sa.Column("rule", sa.Text),  # JSON: the rule that the condition's id named on subscribing
    sa.Column("state", sa.Text, nullable=False, server_default=""),  # JSON
)

deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column(
        "subscription_id",
        sa.Text,
        sa.ForeignKey("subscriptions.id", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("created_us", sa.BigInteger, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("due_us", sa.BigInteger, index=True),  # null once delivered or given up
    sa.Column("result", sa.Text),
    sa.Column("scheduled_us", sa.BigInteger),  # the clock's time when `due_us` was set
)


class Subscription(NamedTuple):
    id: str
    region: str
    condition: str
    url: str
    secret: str
    created_us: int
    enabled: bool
    version: int
    rule: str | None
    state: str


class Delivery(NamedTuple):
    id: str
    subscription_id: str
    body: str
    created_us: int
    status: str
    attempts: int
    due_us: int | None
    result: str | None
    scheduled_us: int | None


def all_subscriptions(connection: Connection) -> list[Subscription]:
    query = sa.select(subscriptions).order_by(subscriptions.c.created_us)
    return [Subscription(*row) for row in connection.execute(query)]


def subscription(connection: Connection, name: str) -> Subscription | None:
    row = connection.execute(sa.select(subscriptions).where(subscriptions.c.id == name)).first()
    return Subscription(*row) if row else None


def add_subscription(write: Write, new: Subscription) -> None:
    write.connection.execute(subscriptions.insert(), new._asdict())


def update_subscription(write: Write, known: Subscription, state: str, version: int) -> bool:
    """False if it was removed, or judged by another process, since `known` was read."""
    c = subscriptions.c
    same = (c.id == known.id, c.version == known.version, c.state == known.state)
    update = subscriptions.update().where(*same).values(state=state, version=version)
    return bool(write.connection.execute(update).rowcount)


def advance_subscriptions(write: Write, names: list[str], since: int, version: int) -> None:
    """For those that nothing between the two versions has changed."""
    same = subscriptions.c.id.in_(names), subscriptions.c.version == since
    write.connection.execute(subscriptions.update().where(*same).values(version=version))


def remove_subscription(write: Write, name: str) -> None:
    write.connection.execute(subscriptions.delete().where(subscriptions.c.id == name))


def disable_subscription(write: Write, name: str) -> None:
    """Also gives up its deliveries that wait."""
    connection, c = write.connection, deliveries.c
    connection.execute(subscriptions.update().where(subscriptions.c.id == name), {"enabled": False})
    waiting = deliveries.update().where(c.subscription_id == name, c.due_us.is_not(None))
    connection.execute(waiting, {"status": "failed", "due_us": None})


def add_delivery(write: Write, new: Delivery) -> None:
    """Those of one transaction keep their order, a microsecond apart."""
    c = deliveries.c
    query = sa.select(sa.func.max(c.created_us)).where(c.subscription_id == new.subscription_id)
    created_us = max(new.created_us, (write.connection.scalar(query) or 0) + 1)
    write.connection.execute(deliveries.insert(), new._replace(created_us=created_us)._asdict())


def update_delivery(write: Write, name: str, **values: Any) -> None:
    """One that has been delivered or given up stays so."""
    open_one = deliveries.update().where(deliveries.c.id == name, deliveries.c.due_us.is_not(None))
    write.connection.execute(open_one, values)


def due(connection: Connection, now_us: int, at_once: int) -> list[Delivery]:
    """The longest overdue deliveries, as many as bring those under way up to `at_once`.

    One whose time was set by a clock that has since gone back is due as well.
    """
    c = deliveries.c
    is_due = (c.due_us <= now_us) | (c.scheduled_us > now_us + CLOCK_SLACK_US)
    under_way = sa.select(sa.func.count()).where(c.due_us > now_us, c.status == "sending", ~is_due)
    room = max(0, at_once - connection.execute(under_way).scalar_one())
    query = sa.select(deliveries).where(c.due_us > -(2**62), is_due)  # the bound picks the index
    rows = connection.execute(query.order_by(c.due_us, c.created_us).limit(room))
    return [Delivery(*row) for row in rows]


def deliveries_of(connection: Connection, name: str, limit: int) -> list[Delivery]:
    query = sa.select(deliveries).where(deliveries.c.subscription_id == name)
    rows = connection.execute(query.order_by(deliveries.c.created_us.desc()).limit(limit))
    return [Delivery(*row) for row in rows]
