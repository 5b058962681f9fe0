"""SQL straight through the driver. On a request's path, SQLAlchemy costs more than the query."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

Rows = list[tuple[Any, ...]]


def direct(connection: Connection, sql: str, **values: object) -> Rows:
    """The rows of a query whose parameters are written `:name`."""
    if connection.dialect.name != "sqlite":
        sql = _in_dialect(sql, connection.dialect)
    return list(driver(connection).execute(sql, values).fetchall())


def in_one_trip(connection: Connection, *statements: str) -> Rows:
    """The rows of the last statement."""
    raw = driver(connection)
    if connection.dialect.name == "sqlite":
        return list([raw.execute(statement).fetchall() for statement in statements][-1])
    cursor = raw.execute("; ".join(statements))
    while cursor.nextset():
        pass
    return [] if cursor.rownumber is None else list(cursor.fetchall())


def driver(connection: Connection) -> Any:
    return None if connection.invalidated else connection.connection.driver_connection


@lru_cache
def _in_dialect(sql: str, dialect: sa.Dialect) -> str:
    return str(sa.text(sql).compile(dialect=dialect))
