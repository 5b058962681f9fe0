"""Each region's models and events in memory, brought level with the database before every use."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from app.database.connections import Database, Rows
from app.errors import NotFound, QuakecastError
from app.events import store as event_store
from app.feeds import following
from app.feeds.store import Feed
from app.models.bundle import Bundle
from app.models.forecaster import Forecaster
from app.models.intake import Intake
from app.models.notes import notes
from app.regions import completeness, registry
from app.regions import store as region_store
from app.regions.record import RegionRecord
from app.seismology.catalog import Catalog
from app.seismology.times import to_iso
from app.seismology.windows import Window
from app.service import Service

VERSIONS_AT_ONCE = 200_000  # bounds the memory that catching up with a large import takes


class Region:
    """A bundle with the events that it counts, as they stood at `version`."""

    def __init__(self, record: RegionRecord, bundle: Bundle) -> None:
        self.record = record
        self.name, self.counting = record.name, record.counting
        self.forecaster = Forecaster(bundle, Catalog.of(), self.counting)
        self.intake = Intake(self.counting)
        self.feeds: list[Feed] = []
        self.known_us: int | None = None  # set in a view of the past
        self.version = 0

    @property
    def bundle(self) -> Bundle:
        return self.forecaster.bundle

    @property
    def catalog(self) -> Catalog:
        """The events that count. It is a view, which changes once the region is let go."""
        return self.forecaster.catalog

    def notes(self, start_us: int) -> list[str]:
        """How the events before `start_us` were converted, and what the models lack."""
        return self.intake.notes(self.catalog, start_us) + notes(self.forecaster, start_us)

    def move_to(self, database: Database, version: int) -> None:
        """Apply, or undo, the revisions between the two versions."""
        while self.version != version:
            step = min(version, self.version + VERSIONS_AT_ONCE)
            came, went = self._changes(database, step)
            if came or went:
                added, removed = self.intake.revise(came, went)
                self.forecaster.revise(added=added, removed=removed)
            self.version = step

    def _changes(self, database: Database, version: int) -> tuple[Rows, Rows]:
        area, lowest = self.counting.area, self.counting.lowest_reported
        with database.connect() as connection:
            return event_store.changes(connection, self.version, version, area, lowest)


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    region: Region | None = None


class _Slots(dict[tuple[str, bool], _Slot]):
    """By a region's name, and whether it shows the present."""


@contextmanager
def view(service: Service, name: str | None, known_us: int | None = None) -> Iterator[Region]:
    """Sole use of a region that reflects every commit so far, or those up to `known_us`.

    Keep it briefly, and open no write transaction inside. Views of the past share a second
    copy of the region, so that they never hold up the present.
    """
    head, slots = service.database.head(), service.state(_Slots)
    version, active = head.version, registry.active(service, head)
    record = registry.choose(active, name)
    if not record.has_mc:
        completeness.settle(service)
        head = service.database.head()
        version, record = head.version, registry.choose(registry.active(service, head), name)
    for key in [key for key in list(slots) if key[0] not in active]:
        slots.pop(key, None)
    if known_us is not None:
        version, record = _as_known(service, record.name, known_us)
    bundle = registry.models(service, record)
    slot = slots.setdefault((record.name, known_us is None), _Slot())
    with slot.lock:
        region, slot.region = slot.region, None  # so that a failure leaves nothing half moved
        if region is None or region.counting != record.counting:
            region = Region(record, bundle)
        elif region.bundle.id != bundle.id:
            region.forecaster.use(bundle)
        if region.version < version or known_us is not None:
            region.move_to(service.database, version)
        region.feeds = following.followed(service, region.name, head) if known_us is None else []
        region.record, region.known_us = record, known_us
        slot.region = region
        yield region


def warm(service: Service) -> None:
    """Load every region and compile the loops, so that no request has to wait for either."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(partial(_warm, service), registry.active(service)))


def _warm(service: Service, name: str) -> None:
    with suppress(QuakecastError), view(service, name) as region:
        for model in region.forecaster.models:
            region.forecaster.forecast(Window(service.clock(), 1), model)
        region.forecaster.reading(service.clock())


def _as_known(service: Service, name: str, known_us: int) -> tuple[int, RegionRecord]:
    with service.database.read() as connection:
        if record := region_store.active_at(connection, name, known_us):
            return event_store.version_at(connection, known_us), record
    raise NotFound(f"region {name!r} did not exist yet at known_at {to_iso(known_us)}")
