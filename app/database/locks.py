"""Named locks that hold across every process on a database, and end when their holder dies."""

from contextlib import ExitStack, suppress
from typing import Protocol
from zlib import crc32

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, func, literal, select
from sqlalchemy.exc import SQLAlchemyError

from app.database.pool import Pool
from app.errors import Unavailable


class Lock(Protocol):
    def hold(self) -> bool:
        """Take the lock if it is free, without waiting. True while we have it."""

    def release(self) -> None: ...


def named_lock(engine: Engine, pool: Pool, name: str) -> Lock:
    if engine.name == "sqlite":
        return _FileLock(f"{engine.url.database}-{name}.lock")
    return _AdvisoryLock(pool, crc32(f"quakecast {name}".encode()))


class _FileLock:
    def __init__(self, path: str) -> None:
        self._file = FileLock(path, thread_local=False)

    def hold(self) -> bool:
        if not self._file.is_locked:
            with suppress(Timeout):
                self._file.acquire(blocking=False)
        return self._file.is_locked

    def release(self) -> None:
        self._file.release()


class _AdvisoryLock:
    """PostgreSQL keeps the lock for as long as the connection that took it lives."""

    def __init__(self, pool: Pool, key: int) -> None:
        self._pool = pool
        self._key = key
        self._borrowed = ExitStack()
        self._holder: Connection | None = None

    def hold(self) -> bool:
        try:
            with self._pool.translated():
                if self._holder:
                    self._holder.scalar(select(literal(1)))
                    return True
                connection = self._borrowed.enter_context(self._pool.connect())
                if connection.scalar(select(func.pg_try_advisory_lock(self._key))):
                    self._holder = connection
                    return True
        except (SQLAlchemyError, Unavailable):
            self.release()
            raise
        self.release()
        return False

    def release(self) -> None:
        holder, self._holder = self._holder, None
        with suppress(SQLAlchemyError, Unavailable), self._borrowed:  # a lost one holds nothing
            if holder:
                holder.execute(select(func.pg_advisory_unlock_all()))
