"""What every use case works with: settings, a clock, the database and the regions in memory."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Literal

from app.services.cache import RegionCache
from app.settings import Settings
from app.storage.database import Clock, Database, read_label, set_label

Label = Literal["simulated", "replay"]


@dataclass(frozen=True, eq=False)
class Service:
    settings: Settings
    clock: Clock
    database: Database
    regions: RegionCache
    label: str | None  # a `Label` where the events are not live


def system_clock() -> int:
    return time.time_ns() // 1000


@contextmanager
def open_service(
    settings: Settings | None = None, clock: Clock = system_clock, label: Label | None = None
) -> Iterator[Service]:
    """Open and migrate the database. A `label` marks it, for good, as holding no live data."""
    settings = settings or Settings()
    with closing(Database(settings.database, clock)) as database:
        database.migrate()
        if label:
            with database.write() as write:
                set_label(write, label)
        with database.read() as connection:
            stored_label = read_label(connection)
        yield Service(settings, clock, database, RegionCache(database), stored_label)
