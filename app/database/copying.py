"""Every row of one database, as of one moment, into another of either kind."""

import sqlalchemy as sa

from app.database.connections import Database
from app.database.journal import journal
from app.errors import Conflict

BATCH_ROWS = 5000


def copy(source: Database, target: Database) -> dict[str, int]:
    """The rows copied, by table. The target gets all of them or none."""
    with target.read() as connection:
        _require_empty(connection)  # before migrating, which would alter someone else's database
    target.migrate()
    with source.read() as snapshot, target.write(long=True) as write:
        _require_empty(write.connection)
        counts = {}
        for table in _tables(snapshot):
            counts[table.name] = 0
            rows = snapshot.execute(table.select().execution_options(yield_per=BATCH_ROWS))
            for batch in rows.mappings().partitions():
                write.connection.execute(table.insert(), [dict(row) for row in batch])
                counts[table.name] += len(batch)
        if not any(counts.values()):
            raise Conflict(
                f"there is nothing to copy in {source.engine.url.database}. "
                "Are QUAKECAST_DATA_DIR and QUAKECAST_DATABASE_URL those of the service?"
            )
        state = snapshot.execute(journal.select()).one()
        write.connection.execute(journal.update().values(state._asdict()))
        write.version, write.now_us = state.version, max(write.now_us, state.stamp_us)
    return counts


def _tables(connection: sa.Connection) -> list[sa.Table]:
    """Those that hold data, each after the ones it refers to."""
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: name not in (journal.name, "alembic_version"))
    return found.sorted_tables


def _require_empty(connection: sa.Connection) -> None:
    for table in _tables(connection):
        if connection.execute(table.select().limit(1)).first():
            raise Conflict(
                f"the target is not empty: its table {table.name} has rows. "
                "Name a new SQLite file or a new PostgreSQL database."
            )
