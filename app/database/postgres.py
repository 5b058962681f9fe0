"""Connections to PostgreSQL that notice when it hangs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import RV, PQGen

_STATE = "SELECT state FROM pg_stat_activity WHERE pid = %s"


class Watchful(psycopg.Connection[Any]):
    """Waits for an answer for as long as the server is seen to be working on it.

    The kernel keeps a stopped server's sockets alive, so no TCP timeout ends the wait, and a fixed
    limit would cut off a long import or migration.
    """

    patience_s: float | None = None
    second_line: Callable[[], "Watchful"] | None = None

    @classmethod
    def open(cls, patience_s: float, options: dict[str, Any], *, asks: bool = True) -> "Watchful":
        connection = cls.connect(**options)
        connection.patience_s = patience_s
        if asks:
            connection.second_line = partial(cls.open, patience_s, options, asks=False)
        return connection

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        if timeout is not None or self.patience_s is None:
            return super().wait(gen, interval, timeout)
        is_working = True
        while True:
            try:  # the last, short wait is for an answer that came while we were asking
                return super().wait(gen, interval, self.patience_s if is_working else interval)
            except errors._WaitTimeout:
                if not is_working:
                    self.pgconn.finish()
                    raise errors.ConnectionTimeout("PostgreSQL does not answer") from None
                is_working = self._is_working()

    def _is_working(self) -> bool:
        if self.second_line is None:
            return False
        try:
            with self.second_line() as other:
                row = other.execute(_STATE, [self.info.backend_pid]).fetchone()
        except errors.ConnectionTimeout:
            return False
        except psycopg.OperationalError:  # a refusal, as of one connection too many, shows life
            return True
        return row is None or not str(row[0]).startswith("idle")  # a pooler hides the process
