"""From a database's URL to an engine, with the settings that each kind needs."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from app.errors import InvalidInput

PATIENCE_S = 3  # for a connection, an answer or the write lock
MIN_CONNECTIONS, MAX_CONNECTIONS = 5, 20  # to PostgreSQL, from one process

_SQLITE_PREAMBLE = (
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA journal_size_limit = 67108864",  # so that the log shrinks again after an import
)
_POSTGRES_PREAMBLE = (
    # A table that an import has just filled has no statistics yet, and would be scanned whole.
    "SET enable_seqscan = off",
    "SET jit = off",
    # The locks of a replica whose host has vanished end after half a minute.
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3",
)
_POSTGRES_TIMEOUTS = {"connect_timeout": str(PATIENCE_S), "tcp_user_timeout": "5000"}


def open_engine(address: str, connections: int) -> sa.Engine:
    """An engine that leaves BEGIN to us, so that each kind of transaction can have its own.

    It opens at most `connections` to PostgreSQL.
    """
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return _sqlite(Path(str(url.database)).expanduser().absolute())
    if url.get_backend_name() in ("postgresql", "postgres"):
        return _postgres(url, connections)
    raise InvalidInput(
        "the database URL must look like sqlite:///quakecast.db "
        "or postgresql://USER:PASSWORD@HOST/DATABASE"
    )


def _sqlite(path: Path) -> sa.Engine:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)  # it holds the webhooks' secrets
    url = sa.URL.create("sqlite", database=str(path))
    options = {"connect_args": {"timeout": PATIENCE_S}, "pool_size": 20, "max_overflow": 10}
    return _engine(url, _SQLITE_PREAMBLE, **options)


def _postgres(url: sa.URL, connections: int) -> sa.Engine:
    from app.database.postgres import Watchful  # psycopg is slow to import

    if "@" in (url.host or ""):
        raise InvalidInput("in the database URL, write the password's @ as %40")
    if connections < MIN_CONNECTIONS:
        raise InvalidInput(
            f"each worker needs {MIN_CONNECTIONS} connections to PostgreSQL, and would get "
            f"{connections}. Use fewer workers, or raise QUAKECAST_DATABASE_CONNECTIONS and "
            "PostgreSQL's max_connections."
        )
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_TIMEOUTS, **url.query})
    preamble = f"SET lock_timeout = '{PATIENCE_S}s'", *_POSTGRES_PREAMBLE
    engine = _engine(url, preamble, pool_size=min(connections, MAX_CONNECTIONS), max_overflow=0)

    @sa.event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, _words: object, options: Any) -> Watchful:
        return Watchful.open(PATIENCE_S, options)

    return engine


def _engine(url: sa.URL, preamble: tuple[str, ...], **options: Any) -> sa.Engine:
    # The connection last used has the warmest caches.
    options |= {"pool_use_lifo": True, "pool_timeout": PATIENCE_S}
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", **options)

    @sa.event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        for statement in preamble:
            connection.execute(statement)

    return engine
