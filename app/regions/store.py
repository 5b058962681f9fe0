"""Regions, the bundles ever given to them, and the history of which was active when."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata

bundles = sa.Table(
    "bundles",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

activations = sa.Table(
    "activations",
    metadata,
    sa.Column("sequence", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("region", sa.Text, nullable=False, index=True),
    sa.Column("bundle_id", sa.Text, sa.ForeignKey("bundles.id"), nullable=False),
    sa.Column("activated_us", sa.BigInteger, nullable=False),
    sa.Column("fallback", sa.BigInteger),  # the activation that a rollback returns to
)

regions = sa.Table(
    "regions",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("activation", sa.BigInteger, sa.ForeignKey("activations.sequence"), nullable=False),
)

_ACTIVE = sa.select(activations).join(regions).order_by(regions.c.name)


class Activation(NamedTuple):
    sequence: int
    region: str
    bundle_id: str
    activated_us: int
    fallback: int | None


def active(connection: Connection) -> dict[str, Activation]:
    """Every region's present activation, by name."""
    return {row.region: Activation(*row) for row in connection.execute(_ACTIVE)}


def active_at(connection: Connection, region: str, known_us: int) -> Activation | None:
    query = (
        sa.select(activations)
        .where(activations.c.region == region, activations.c.activated_us <= known_us)
        .order_by(activations.c.sequence.desc())
    )
    row = connection.execute(query.limit(1)).first()
    return Activation(*row) if row else None


def activation(connection: Connection, sequence: int) -> Activation:
    query = sa.select(activations).where(activations.c.sequence == sequence)
    return Activation(*connection.execute(query).one())


def ever_activated(connection: Connection) -> bool:
    return connection.scalar(sa.select(activations.c.sequence).limit(1)) is not None


def activate(write: Write, region: str, bundle_id: str, fallback: int | None) -> None:
    connection = write.connection
    new = Activation(write.next_sequence(), region, bundle_id, write.now_us, fallback)
    connection.execute(activations.insert(), new._asdict())
    move = regions.update().where(regions.c.name == region).values(activation=new.sequence)
    if not connection.execute(move).rowcount:
        connection.execute(regions.insert().values(name=region, activation=new.sequence))


def remove(write: Write, region: str) -> None:
    write.connection.execute(regions.delete().where(regions.c.name == region))


def bundle_content(connection: Connection, bundle_id: str) -> bytes | None:
    return connection.execute(
        sa.select(bundles.c.content).where(bundles.c.id == bundle_id)
    ).scalar()


def keep_bundle(write: Write, bundle_id: str, content: bytes) -> None:
    if not write.connection.scalar(sa.select(bundles.c.id).where(bundles.c.id == bundle_id)):
        write.connection.execute(bundles.insert().values(id=bundle_id, content=content))
