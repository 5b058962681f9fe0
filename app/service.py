"""What every use case works with: settings, a clock, the database and its label."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from app.database.connections import Clock, Database
from app.database.journal import read_label, set_label
from app.settings import Settings

Label = Literal["simulated", "replay"]
State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Service:
    settings: Settings
    clock: Clock
    database: Database
    label: str | None  # a `Label` where the events are not live
    _states: dict[type, Any] = field(default_factory=dict, init=False)

    def state(self, kind: type[State]) -> State:
        """This service's one instance of `kind`: where a feature keeps what it holds in memory."""
        if kind not in self._states:
            self._states.setdefault(kind, kind())
        state: State = self._states[kind]
        return state


def system_clock() -> int:
    return time.time_ns() // 1000


@contextmanager
def open_service(
    settings: Settings | None = None, clock: Clock = system_clock, label: Label | None = None
) -> Iterator[Service]:
    """Open and migrate the database. A `label` marks it, for good, as holding no live data."""
    settings = settings or Settings()
    connections = settings.database_connections // settings.workers
    with closing(Database(settings.database, clock, connections)) as database:
        database.migrate()
        if label:
            with database.write() as write:
                set_label(write, label)
        with database.read() as connection:
            stored_label = read_label(connection)
        yield Service(settings, clock, database, stored_label)
