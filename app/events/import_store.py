"""The imports on record. Each was one commit, so its revisions lie between two versions."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata

imports = sa.Table(
    "imports",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("imported_us", sa.BigInteger, nullable=False),
    sa.Column("files", sa.Text),
    sa.Column("version_before", sa.BigInteger, nullable=False),
    sa.Column("version_after", sa.BigInteger, nullable=False),
    sa.Column("created", sa.BigInteger, nullable=False),
    sa.Column("updated", sa.BigInteger, nullable=False),
    sa.Column("withdrawn", sa.BigInteger, nullable=False),
    sa.Column("undone_us", sa.BigInteger),
)
_c = imports.c


class Import(NamedTuple):
    id: int
    imported_us: int
    files: str | None
    version_before: int
    version_after: int
    created: int
    updated: int
    withdrawn: int
    undone_us: int | None = None


def next_id(connection: Connection) -> int:
    return (connection.scalar(sa.select(sa.func.max(_c.id))) or 0) + 1


def add(write: Write, record: Import) -> None:
    write.connection.execute(imports.insert(), record._asdict())


def newest(connection: Connection, limit: int, before_id: int | None = None) -> list[Import]:
    earlier = sa.true() if before_id is None else _c.id < before_id
    query = sa.select(imports).where(earlier).order_by(_c.id.desc()).limit(limit)
    return [Import(*row) for row in connection.execute(query)]


def find(connection: Connection, import_id: int | None) -> Import | None:
    """With no id, the last that has not been undone."""
    return _last(connection, _c.undone_us.is_(None) if import_id is None else _c.id == import_id)


def that_stored(connection: Connection, sequence: int) -> Import | None:
    return _last(connection, (_c.version_before < sequence) & (_c.version_after >= sequence))


def undoing_times(connection: Connection) -> set[int]:
    """When imports were undone, which is when the revisions that undid them were received."""
    return set(connection.scalars(sa.select(_c.undone_us).where(_c.undone_us.is_not(None))))


def mark_undone(write: Write, import_id: int) -> None:
    write.connection.execute(
        imports.update().where(_c.id == import_id), {"undone_us": write.now_us}
    )


def _last(connection: Connection, condition: sa.ColumnElement[bool]) -> Import | None:
    query = sa.select(imports).where(condition).order_by(_c.id.desc()).limit(1)
    return next((Import(*row) for row in connection.execute(query)), None)
