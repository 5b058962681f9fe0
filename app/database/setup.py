"""Rows that seldom change, such as regions and feeds, kept in memory between their changes."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from sqlalchemy import Connection

from app.database.connections import Database, Head

Value = TypeVar("Value")


class Setup(ABC, Generic[Value]):
    """What `read` gives, read again after any write but one of events alone."""

    _kept: tuple[int, Value] | None = None

    @abstractmethod
    def read(self, connection: Connection) -> Value: ...

    def at(self, database: Database, head: Head) -> Value:
        kept = self._kept
        if kept is None or kept[0] < head.setup_version:
            with database.read() as connection:
                kept = self._kept = head.setup_version, self.read(connection)
        return kept[1]
