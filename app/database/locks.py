"""Named locks that hold across every process on a database, and end when their holder dies."""

from contextlib import suppress
from typing import Protocol
from zlib import crc32

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, func, literal, select
from sqlalchemy.exc import SQLAlchemyError


class Lock(Protocol):
    def hold(self) -> bool:
        """Take the lock if it is free, without waiting. True while we have it."""

    def release(self) -> None: ...


def named_lock(engine: Engine, name: str) -> Lock:
    if engine.name == "sqlite":
        return _FileLock(f"{engine.url.database}-{name}.lock")
    return _AdvisoryLock(engine, crc32(f"quakecast {name}".encode()))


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

    def __init__(self, engine: Engine, key: int) -> None:
        self._engine = engine
        self._key = key
        self._connection: Connection | None = None
        self._held = False

    def hold(self) -> bool:
        try:
            self._connection = self._connection or self._engine.connect()
            question = literal(1) if self._held else func.pg_try_advisory_lock(self._key)
            self._held = bool(self._connection.scalar(select(question)))
        except SQLAlchemyError:
            self.release()
            raise
        return self._held

    def release(self) -> None:
        connection, self._connection, self._held = self._connection, None, False
        if connection:
            with connection, suppress(SQLAlchemyError):  # a lost connection holds nothing
                connection.execute(select(func.pg_advisory_unlock_all()))
