"""Opening SQLite or PostgreSQL, and the two kinds of transaction.

Every writer locks the journal's single row, so commits have one order on every replica. The
journal's version rises with each commit, and rows take their `sequence` from it: whoever has seen
version v has seen exactly the rows up to v.
"""

import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import command, config, util
from sqlalchemy import Connection, Engine

from app.database.locks import Lock, named_lock
from app.errors import Conflict, InvalidInput, Unavailable

PATIENCE_S = 3  # for a connection or the write lock
BUSY_PATIENCE_S = 120  # for the write lock while those who hold it are known to be at work
MIN_FREE_BYTES = 2**20

Clock = Callable[[], int]
Rows = list[tuple[Any, ...]]

metadata = sa.MetaData()

journal = sa.Table(
    "journal",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("setup_version", sa.BigInteger, nullable=False),
    sa.Column("stamp_us", sa.BigInteger, nullable=False),
    sa.Column("label", sa.Text),  # set where the events are not live: "simulated" or "replay"
)

_HEAD = "SELECT version, setup_version FROM journal"
_STATE = "SELECT version, setup_version, stamp_us FROM journal"
_ADVANCE = "UPDATE journal SET version = {:d}, setup_version = {:d}, stamp_us = {:d}"
_SPILL_TO_DISK = "SET LOCAL work_mem = 64", "SELECT count(*) FROM generate_series(1, 10000)"

_SQLITE_PREAMBLE = (
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA cache_size = -32000",  # KiB
    "PRAGMA journal_size_limit = 67108864",  # so that the log shrinks again after an import
)
_POSTGRES_PREAMBLE = (
    f"SET lock_timeout = '{PATIENCE_S}s'",
    # A table that an import has just filled has no statistics yet, and would be scanned whole.
    "SET enable_seqscan = off",
    "SET jit = off",
    # The locks of a replica whose host has vanished end after half a minute.
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3",
)
_POSTGRES_TIMEOUTS = {"connect_timeout": str(PATIENCE_S), "tcp_user_timeout": "5000"}


class Head(NamedTuple):
    version: int
    setup_version: int  # of the last commit that may have changed more than events


@dataclass
class Write:
    """A transaction that holds the write lock. `now_us` is later than any earlier commit's."""

    connection: Connection
    now_us: int
    version: int
    fresh: Rows = field(default_factory=list)  # the revisions last stored, if they replaced none

    def next_sequence(self) -> int:
        self.version += 1
        return self.version


class Database:
    """Connections to one database. Its failures surface as `Unavailable`."""

    def __init__(self, url: str, clock: Clock) -> None:
        self.engine = _engine(url)
        self.is_sqlite = self.engine.name == "sqlite"
        self._clock = clock
        self._turn = threading.Lock()  # fairer and quicker than SQLite's polling for its lock
        self.version_seen = 0  # by this process, in its last read of the head or its last commit
        self._last_fresh: tuple[int, int, Rows] = 0, 0, []
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()
        dbapi = self.engine.dialect.loaded_dbapi
        self._failures = (
            *(dbapi.OperationalError, dbapi.InterfaceError),
            *(sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError),
        )

    def head(self) -> Head:
        """The last commit. On SQLite this takes microseconds and waits for no writer."""
        if self.is_sqlite:
            head = self._watched_head()
        else:
            with self._opened(_HEAD) as (_, rows):
                head = Head(*rows[0])
        if head.version < self._last_fresh[1]:  # restored from a backup, it has lost them
            self._last_fresh = 0, 0, []
        self.version_seen = head.version
        return head

    def version(self) -> int:
        return self.head().version

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A snapshot: every query in it sees the same commits."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        with self._opened(begin) as (connection, _):
            yield connection

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """No snapshot, for queries that name the versions they want."""
        with self.translated(), self.engine.connect() as connection:
            try:
                yield connection
            finally:
                if getattr(_driver(connection), "broken", False):
                    connection.invalidate()

    @contextmanager
    def write(self, *, long: bool = False, only_events: bool = False) -> Iterator[Write]:
        """The only writer for now; commits durably on leaving. Never nest two.

        A `long` write announces itself, so that others wait for it rather than fail. `only_events`
        promises that regions and feeds stay as they are, so that no replica reads them again.
        """
        announcement = self._holding("long-write") if long else nullcontext()
        with self._write_lock() as (connection, (before, setup, stamp_us)), announcement:
            write = Write(connection, max(self._clock(), stamp_us + 1), before)
            yield write
            version = max(write.version, before + 1)
            setup = setup if only_events else version
            _in_one_trip(connection, _ADVANCE.format(version, setup, write.now_us), "COMMIT")
            self.version_seen, self._last_fresh = version, (before, version, write.fresh)

    def fresh_between(self, since: int, until: int) -> Rows | None:
        """The revisions between two versions, if this process has just stored them all as new."""
        before, after, rows = self._last_fresh
        return rows if (before, after, len(rows)) == (since, until, until - since) else None

    def check(self) -> None:
        """Raise `Unavailable` unless the database takes writes, or is busy with a long one."""
        if self.in_long_write():
            return
        # The journal's row is rewritten in place, which a full disk would still allow.
        with self.write(only_events=True) as write:
            if not self.is_sqlite:
                _in_one_trip(write.connection, *_SPILL_TO_DISK)
            elif shutil.disk_usage(str(self.engine.url.database)).free < MIN_FREE_BYTES:
                raise Unavailable("the database is not available: its disk is full")

    def in_long_write(self) -> bool:
        lock = self.lock("long-write")
        try:
            with self.translated():
                return not lock.hold()
        finally:
            lock.release()

    def lock(self, name: str) -> Lock:
        return named_lock(self.engine, name)

    def migrate(self) -> None:
        """Bring the tables up to date. Processes that start together take turns."""
        scripts = config.Config()
        scripts.set_main_option("script_location", "migrations:.")
        try:
            with self._holding("migration"), self.connect() as connection:
                if self.is_sqlite:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("BEGIN")
                scripts.attributes["connection"] = connection
                command.upgrade(scripts, "head")
                connection.commit()
        except util.CommandError as error:
            raise Conflict(f"a newer Quakecast has used this database: {error}") from error
        except sa.exc.DatabaseError as error:  # such as a damaged file, or a missing privilege
            raise _unavailable(error) from error

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self.engine.dispose()

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            raise _unavailable(error) from error

    def _watched_head(self) -> Head:
        try:
            with self._watching:  # overlapping queries on one connection would share a snapshot
                if self._watcher is None:
                    path = str(self.engine.url.database)
                    self._watcher = sqlite3.connect(path, PATIENCE_S, check_same_thread=False)
                return Head(*self._watcher.execute(_HEAD).fetchall()[0])
        except sqlite3.OperationalError as error:
            raise _unavailable(error) from error

    @contextmanager
    def _opened(self, *statements: str) -> Iterator[tuple[Connection, Rows]]:
        """A connection that has answered its first statements."""
        with self.connect() as connection:
            try:
                rows = _in_one_trip(connection, *statements)
            except self._failures:
                if not getattr(_driver(connection), "broken", False):
                    raise
            else:
                yield connection, rows
                return
        self.engine.dispose()  # PostgreSQL has restarted since the pool's connections were made
        with self.connect() as connection:
            yield connection, _in_one_trip(connection, *statements)

    @contextmanager
    def _write_lock(self) -> Iterator[tuple[Connection, tuple[int, ...]]]:
        """Waits on while others commit or an import runs: a busy database is not a stuck one."""
        deadline, seen = time.monotonic() + BUSY_PATIENCE_S, self.version_seen
        locking = (
            ("BEGIN IMMEDIATE", _STATE) if self.is_sqlite else ("BEGIN", f"{_STATE} FOR UPDATE")
        )
        with ExitStack() as held:
            while True:
                try:
                    if not self._turn.acquire(timeout=PATIENCE_S):
                        raise Unavailable("the database is locked by another write; try again")
                    held.callback(self._turn.release)
                    connection, (state,) = held.enter_context(self._opened(*locking))
                    break
                except Unavailable:
                    held.close()
                    before, seen = seen, self.version()
                    if time.monotonic() > deadline or (seen == before and not self.in_long_write()):
                        raise
            yield connection, state

    @contextmanager
    def _holding(self, name: str) -> Iterator[None]:
        lock = self.lock(name)
        try:
            with self.translated():
                while not lock.hold():
                    time.sleep(0.05)
            yield
        finally:
            lock.release()


def direct(connection: Connection, sql: str, **values: object) -> Rows:
    """Straight through the driver: on a request's path, SQLAlchemy costs more than the query."""
    sql = sql if connection.dialect.name == "sqlite" else _for_psycopg(sql)
    return list(_driver(connection).execute(sql, values).fetchall())


def read_label(connection: Connection) -> str | None:
    return connection.execute(sa.select(journal.c.label)).scalar()


def set_label(write: Write, label: str) -> None:
    write.connection.execute(journal.update().values(label=label))


def _in_one_trip(connection: Connection, *statements: str) -> Rows:
    """The rows of the last statement."""
    driver = _driver(connection)
    if connection.dialect.name == "sqlite":
        return list([driver.execute(statement).fetchall() for statement in statements][-1])
    cursor = driver.execute("; ".join(statements))
    while cursor.nextset():
        pass
    return [] if cursor.rownumber is None else list(cursor.fetchall())


def _driver(connection: Connection) -> Any:
    return None if connection.invalidated else connection.connection.driver_connection


@cache
def _for_psycopg(sql: str) -> str:
    return re.sub(r":(\w+)", r"%(\1)s", sql)


def _unavailable(error: BaseException) -> Unavailable:
    cause = str(getattr(error, "orig", error)).partition("\n")[0]
    return Unavailable(f"the database is not available: {cause}")


def _engine(address: str) -> Engine:
    """An engine that leaves BEGIN to us, so that each kind of transaction can have its own."""
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    options: dict[str, Any]
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        path = Path(str(url.database)).expanduser().absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)  # it holds the webhooks' secrets
        url = sa.URL.create("sqlite", database=str(path))
        options = {"connect_args": {"timeout": PATIENCE_S}, "pool_size": 10, "max_overflow": 50}
        preamble = _SQLITE_PREAMBLE
    elif url.get_backend_name() in ("postgresql", "postgres"):
        if "@" in (url.host or ""):
            raise InvalidInput("in the database URL, write the password's @ as %40")
        url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_TIMEOUTS, **url.query})
        options = {"pool_size": 10, "max_overflow": 20}
        preamble = _POSTGRES_PREAMBLE
    else:
        raise InvalidInput(
            "the database URL must look like sqlite:///quakecast.db "
            "or postgresql://USER:PASSWORD@HOST/DATABASE"
        )
    # The connection last used has the warmest caches.
    options |= {"pool_use_lifo": True, "pool_timeout": PATIENCE_S}
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", **options)

    @sa.event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        for statement in preamble:
            connection.execute(statement)

    return engine
