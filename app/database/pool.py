"""Lending connections. Whatever goes wrong with the database surfaces as `Unavailable`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.statements import Rows, driver, in_one_trip
from app.errors import Unavailable

REST_S = 1  # after a wait in vain, so that a queue of requests does not wait once each


class Pool:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        dbapi = engine.dialect.loaded_dbapi
        self._failures: tuple[type[Exception], ...] = (
            *(dbapi.OperationalError, dbapi.InterfaceError),
            *(sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError),
        )
        self._hangs: tuple[type[Exception], ...] = ()
        if engine.name == "postgresql":
            self._failures += (dbapi.errors.ReadOnlySqlTransaction,)  # a standby
            self._hangs = (dbapi.errors.ConnectionTimeout,)
        self._resting_until = 0.0

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        if time.monotonic() < self._resting_until:
            raise Unavailable("the database is not available: it does not answer")
        with self.translated(), self._engine.connect() as connection:
            try:
                yield connection
            finally:
                if _is_broken(connection):
                    connection.invalidate()

    @contextmanager
    def opened(self, *statements: str) -> Iterator[tuple[Connection, Rows]]:
        """A connection that has answered its first statements."""
        with self.connect() as connection:
            try:
                rows = in_one_trip(connection, *statements)
            except self._failures as error:
                if not _is_broken(connection) or isinstance(error, self._hangs):
                    raise
            else:
                yield connection, rows
                return
        self._engine.dispose()  # PostgreSQL has restarted since the pool's connections were made
        with self.connect() as connection:
            yield connection, in_one_trip(connection, *statements)

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            if isinstance(getattr(error, "orig", error), self._hangs):
                self._resting_until = time.monotonic() + REST_S
            raise unavailable(error) from error


def unavailable(error: BaseException) -> Unavailable:
    cause = str(getattr(error, "orig", error)).partition("\n")[0]
    return Unavailable(f"the database is not available: {cause}")


def _is_broken(connection: Connection) -> bool:
    return getattr(driver(connection), "broken", False)
