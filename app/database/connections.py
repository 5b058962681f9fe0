"""A database and its two kinds of transaction. Features import all that they need from here."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from sqlalchemy import Connection, exc

from app.database import engines, journal, migration
from app.database.journal import Head, Write, metadata
from app.database.locks import Lock, named_lock
from app.database.pool import Pool, unavailable
from app.database.statements import Rows, direct, in_one_trip
from app.errors import Unavailable

__all__ = ["Clock", "Database", "Head", "Rows", "Write", "direct", "metadata"]

BUSY_PATIENCE_S = 120  # for the write lock while those who hold it are known to be at work
MIN_FREE_BYTES = 2**20

Clock = Callable[[], int]

_SPILL_TO_DISK = "SET LOCAL work_mem = 64", "SELECT count(*) FROM generate_series(1, 10000)"


class Database:
    """SQLite or PostgreSQL. Its failures surface as `Unavailable`."""

    def __init__(self, url: str, clock: Clock, connections: int = engines.MAX_CONNECTIONS) -> None:
        self.engine = engines.open_engine(url, connections)
        self.is_sqlite = self.engine.name == "sqlite"
        self.version_seen = 0  # by this process, in its last read of the head or its last commit
        self._pool = Pool(self.engine)
        self._clock = clock
        self._turn = threading.Lock()  # fairer and quicker than SQLite's polling for its lock
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()

    def head(self) -> Head:
        """The last commit. On SQLite this takes microseconds and waits for no writer."""
        if self.is_sqlite:
            head = self._watched_head()
        else:
            with self._pool.opened(journal.HEAD) as (_, rows):
                head = Head(*rows[0])
        self.version_seen = head.version
        return head

    def version(self) -> int:
        return self.head().version

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A snapshot: every query in it sees the same commits."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        with self._pool.opened(begin) as (connection, _):
            yield connection

    def connect(self) -> AbstractContextManager[Connection]:
        """No snapshot, for queries that name the versions they want."""
        return self._pool.connect()

    @contextmanager
    def write(self, *, long: bool = False, only_events: bool = False) -> Iterator[Write]:
        """The only writer for now; commits durably on leaving. Never nest two.

        A `long` write announces itself, so that others wait for it rather than fail. `only_events`
        promises that regions and feeds stay as they are, so that no replica reads them again.
        """
        with (
            self._write_lock() as (connection, (before, setup, stamp_us)),
            self._long_write(connection) if long else nullcontext(),
        ):
            write = Write(connection, journal.next_stamp(stamp_us, self._clock()), before)
            yield write
            version = max(write.version, before + 1)
            setup = setup if only_events else version
            in_one_trip(connection, journal.ADVANCE.format(version, setup, write.now_us), "COMMIT")
            self.version_seen = version

    def check(self) -> None:
        """Raise `Unavailable` unless it would take a write, or is busy with a long one.

        Nothing is committed.
        """
        if self.in_long_write():
            return
        with self._write_lock() as (connection, _):
            if not self.is_sqlite:
                in_one_trip(connection, *_SPILL_TO_DISK)
            elif shutil.disk_usage(str(self.engine.url.database)).free < MIN_FREE_BYTES:
                raise Unavailable("the database is not available: its disk is full")

    def in_long_write(self) -> bool:
        lock = self.lock("long-write")
        try:
            return not lock.hold()
        finally:
            lock.release()

    def lock(self, name: str) -> Lock:
        return named_lock(self.engine, self._pool, name)

    def migrate(self) -> None:
        """Bring the tables up to date. Processes that start together take turns."""
        try:
            with self._holding("migration"), self.connect() as connection:
                migration.upgrade(connection)
        except exc.DatabaseError as error:  # such as a damaged file, or a missing privilege
            raise unavailable(error) from error

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self.engine.dispose()

    def _watched_head(self) -> Head:
        try:
            with self._watching:  # overlapping queries on one connection would share a snapshot
                if self._watcher is None:
                    path, patience_s = str(self.engine.url.database), engines.PATIENCE_S
                    self._watcher = sqlite3.connect(
                        path, timeout=patience_s, check_same_thread=False
                    )
                return Head(*self._watcher.execute(journal.HEAD).fetchall()[0])
        except sqlite3.OperationalError as error:
            raise unavailable(error) from error

    @contextmanager
    def _write_lock(self) -> Iterator[tuple[Connection, tuple[int, ...]]]:
        """Waits on while others commit or an import runs: a busy database is not a stuck one."""
        deadline, seen = time.monotonic() + BUSY_PATIENCE_S, self.version_seen
        locking = ("BEGIN IMMEDIATE", journal.STATE)
        if not self.is_sqlite:
            locking = "BEGIN", f"{journal.STATE} FOR UPDATE"
        with ExitStack() as held:
            while True:
                try:
                    if not self._turn.acquire(timeout=engines.PATIENCE_S):
                        raise Unavailable("the database is locked by another write; try again")
                    held.callback(self._turn.release)
                    connection, (state,) = held.enter_context(self._pool.opened(*locking))
                    break
                except Unavailable:
                    held.close()
                    before, seen = seen, self.version()
                    if time.monotonic() > deadline or (seen == before and not self.in_long_write()):
                        raise
            yield connection, state

    @contextmanager
    def _long_write(self, connection: Connection) -> Iterator[None]:
        """SQLite gets a larger cache for now. If every connection had it, readers would fill it."""
        with self._holding("long-write"), ExitStack() as undo:
            if self.is_sqlite:
                [(usual,)] = in_one_trip(connection, "PRAGMA cache_size")
                undo.callback(in_one_trip, connection, f"PRAGMA cache_size = {usual}")
                in_one_trip(connection, "PRAGMA cache_size = -32000")  # KiB
            yield

    @contextmanager
    def _holding(self, name: str) -> Iterator[None]:
        lock = self.lock(name)
        try:
            while not lock.hold():
                time.sleep(0.05)
            yield
        finally:
            lock.release()
