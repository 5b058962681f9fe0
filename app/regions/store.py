"""Regions, the bundles ever given to them, and every state that each has been in."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata
from app.regions.record import Coming, Definition, RegionRecord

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
    sa.Column("definition", sa.Text, nullable=False, server_default=""),  # JSON
)

regions = sa.Table(
    "regions",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("activation", sa.BigInteger, sa.ForeignKey("activations.sequence"), nullable=False),
    sa.Column("coming", sa.Text),  # JSON of `Coming`
)

_ACTIVE = sa.select(activations).join(regions).order_by(regions.c.name)


def active(connection: Connection) -> dict[str, RegionRecord]:
    """Every region as it now is, by name."""
    return {row.region: _record(row) for row in connection.execute(_ACTIVE)}


def active_at(connection: Connection, name: str, known_us: int) -> RegionRecord | None:
    states = _states(connection, name, activations.c.activated_us <= known_us)
    return states[-1] if states else None


def history(connection: Connection, name: str) -> list[RegionRecord]:
    """Every state of a region, oldest first, also after its removal."""
    return _states(connection, name)


def state(connection: Connection, sequence: int) -> RegionRecord:
    query = sa.select(activations).where(activations.c.sequence == sequence)
    return _record(connection.execute(query).one())


def ever_activated(connection: Connection) -> bool:
    return connection.scalar(sa.select(activations.c.sequence).limit(1)) is not None


def put(
    write: Write, name: str, definition: Definition, bundle_id: str, fallback: int | None
) -> None:
    """Store a region's new state."""
    connection, sequence = write.connection, write.next_sequence()
    row = sequence, name, bundle_id, write.now_us, fallback, definition.model_dump_json()
    connection.execute(activations.insert().values(row))
    move = regions.update().where(regions.c.name == name).values(activation=sequence, coming=None)
    if not connection.execute(move).rowcount:
        connection.execute(regions.insert().values(name=name, activation=sequence))


def announce(write: Write, name: str, state: Coming) -> None:
    """It stands until the region's next state is stored."""
    change = regions.update().where(regions.c.name == name)
    write.connection.execute(change.values(coming=state.model_dump_json()))


def coming(connection: Connection) -> dict[str, Coming]:
    query = sa.select(regions.c.name, regions.c.coming).where(regions.c.coming.is_not(None))
    return {name: Coming.model_validate_json(state) for name, state in connection.execute(query)}


def remove(write: Write, region: str) -> None:
    write.connection.execute(regions.delete().where(regions.c.name == region))


def bundle_content(connection: Connection, bundle_id: str) -> bytes | None:
    return connection.execute(
        sa.select(bundles.c.content).where(bundles.c.id == bundle_id)
    ).scalar()


def keep_bundle(write: Write, bundle_id: str, content: bytes) -> None:
    if not write.connection.scalar(sa.select(bundles.c.id).where(bundles.c.id == bundle_id)):
        write.connection.execute(bundles.insert().values(id=bundle_id, content=content))


def _states(connection: Connection, name: str, *conditions: Any) -> list[RegionRecord]:
    query = sa.select(activations).where(activations.c.region == name, *conditions)
    return [_record(row) for row in connection.execute(query.order_by(activations.c.sequence))]


def _record(row: Any) -> RegionRecord:
    sequence, name, bundle_id, activated_us, fallback, definition = row
    return RegionRecord(sequence, name, bundle_id, activated_us, fallback, _definition(definition))


_definition = lru_cache(maxsize=1024)(Definition.model_validate_json)
