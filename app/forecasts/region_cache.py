"""Each region's models and events in memory, brought level with the database before every use."""

import threading
from collections.abc import Container, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import compress
from operator import itemgetter

import numpy as np

from app.database.connections import Database, Rows
from app.errors import NotFound, NotReady, QuakecastError
from app.events import store as event_store
from app.feeds import following
from app.feeds.store import Feed
from app.models.bundle import Bundle
from app.models.counting import Counting
from app.models.forecaster import Forecaster
from app.models.intake import COLUMNS, Intake
from app.models.notes import notes
from app.regions import completeness, registry
from app.regions import store as region_store
from app.regions.record import RegionRecord
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import to_iso
from app.seismology.windows import Window
from app.service import Service

VERSIONS_AT_ONCE = 200_000  # bounds the memory that catching up with a large import takes
HEAD_START_S = 1.0  # for the requests that are waiting when the service starts
GRACE_S = 5.0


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

    def serves(self, record: RegionRecord) -> bool:
        return (self.bundle.id, self.counting) == (record.bundle_id, record.counting)

    def move_to(self, database: Database, version: int) -> None:
        """Apply, or undo, the revisions between the two versions."""
        area, lowest = self.counting.area, self.counting.lowest_reported
        for step, came, went in _changes(database, self.version, version, area, lowest):
            self.take(step, came, went)

    def take(self, version: int, came: Rows, went: Rows) -> None:
        if came or went:
            added, removed = self.intake.revise(came, went)
            self.forecaster.revise(added=added, removed=removed)
        self.version = version

    def work_through(self, now_us: int) -> None:
        """Have every model read the events, as the first forecast otherwise would."""
        for model in self.forecaster.models:
            self.forecaster.forecast(Window(now_us, 1), model)
        self.forecaster.reading(now_us)


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    region: Region | None = None


class _Memory:
    def __init__(self) -> None:
        self.slots: dict[tuple[str, bool], _Slot] = {}  # by name, and whether it shows the present
        self.standbys: dict[str, tuple[tuple[str, Counting], Future[Region]]] = {}
        self.loading, self.standing_by = threading.Lock(), threading.Lock()

    def slot(self, name: str, is_present: bool = True) -> _Slot:
        return self.slots.setdefault((name, is_present), _Slot())

    def give_way(self) -> None:
        """Wait for whoever is using a region now, such as a request that is loading one."""
        for slot in list(self.slots.values()):
            with slot.lock:
                pass

    def keep_only(self, names: Container[str]) -> None:
        for key in [key for key in list(self.slots) if key[0] not in names]:
            self.slots.pop(key, None)
            self.standbys.pop(key[0], None)

    def take_standby(self, record: RegionRecord) -> Region | None:
        with self.standing_by:
            key, prepared = self.standbys.get(record.name, (None, None))
            if prepared is None or key != (record.bundle_id, record.counting):
                return None
            del self.standbys[record.name]
        return None if prepared.exception() else prepared.result()


@contextmanager
def view(service: Service, name: str | None, known_us: int | None = None) -> Iterator[Region]:
    """Sole use of a region that reflects every commit so far, or those up to `known_us`.

    Keep it briefly, and open no write transaction inside. Views of the past share a second
    copy of the region, so that they never hold up the present.
    """
    head, memory, is_present = service.database.head(), service.state(_Memory), known_us is None
    if not registry.choose(registry.active(service, head), name).has_mc:
        completeness.settle(service)
        head = service.database.head()
    version, active = head.version, registry.active(service, head)
    record = registry.choose(active, name)
    memory.keep_only(active)
    if known_us is not None:
        version, record = _as_known(service, record.name, known_us)
    bundle, slot = registry.models(service, record), memory.slot(record.name, is_present)
    with slot.lock:
        region, slot.region = slot.region, None  # so that a failure leaves nothing half moved
        if region is None or not region.serves(record):
            standby = memory.take_standby(record) if is_present else None
            region = standby or Region(record, bundle)
        if region.version < version or not is_present:
            region.move_to(service.database, version)
        region.feeds = following.followed(service, region.name, head) if is_present else []
        region.record, region.known_us = record, known_us
        slot.region = region
        coming = registry.coming(service, record, head) if is_present else None
        if coming and not region.serves(coming):
            stand_by(service, coming)
        yield region


def stand_by(service: Service, coming: RegionRecord) -> Future[Region]:
    """Prepare, in a thread and only once, what a region is about to become."""
    memory, key, prepared = (
        service.state(_Memory),
        (coming.bundle_id, coming.counting),
        Future[Region](),
    )

    def prepare() -> None:
        try:
            region = Region(coming, registry.models(service, coming))
            region.move_to(service.database, service.database.version())
            region.work_through(service.clock())
        except Exception as error:  # noqa: BLE001 - raised again in whoever waits for it
            prepared.set_exception(error)
        else:
            prepared.set_result(region)

    with memory.standing_by:
        if (standby := memory.standbys.get(coming.name)) and standby[0] == key:
            return standby[1]
        memory.standbys[coming.name] = key, prepared
    threading.Thread(target=prepare, daemon=True).start()
    return prepared


def load_all(service: Service) -> None:
    """Give every region that lacks them its events, in one pass over the table. No model runs."""
    memory = service.state(_Memory)
    with memory.loading:
        slots = {
            name: (record, memory.slot(name)) for name, record in registry.ready(service).items()
        }
        empty = [r for r, slot in slots.values() if not (slot.region or slot.lock.locked())]
        if len(empty) < 2:
            return
        regions = [Region(record, registry.models(service, record)) for record in empty]
        lowest = min(region.counting.lowest_reported for region in regions)
        database = service.database
        for step, came, went in _changes(database, 0, database.version(), Area.world(), lowest):
            new, old = _Sorter(came), _Sorter(went)
            for region in regions:
                region.take(step, new.of(region.counting), old.of(region.counting))
        for region in regions:
            slot = slots[region.name][1]
            if slot.lock.acquire(blocking=False):  # or else it has been loaded meanwhile
                slot.region = slot.region or region
                slot.lock.release()


@contextmanager
def warming(service: Service) -> Iterator[None]:
    """Load every region in the background. One that is asked for sooner is loaded then."""
    stopping, memory = threading.Event(), service.state(_Memory)

    def warm() -> None:
        if stopping.wait(HEAD_START_S):
            return
        with suppress(QuakecastError):
            memory.give_way()
            load_all(service)
            for name in registry.ready(service):
                memory.give_way()
                if not stopping.is_set():
                    with suppress(NotFound, NotReady), view(service, name) as region:
                        region.work_through(service.clock())

    thread = threading.Thread(target=warm, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(GRACE_S)


class _Sorter:
    """Shares rows of `intake.COLUMNS` out among regions."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._latitude, self._longitude, self._magnitude = (
            np.fromiter(map(itemgetter(COLUMNS.index(name)), rows), float, len(rows))
            for name in ("latitude", "longitude", "magnitude")
        )

    def of(self, counting: Counting) -> Rows:
        inside = counting.area.contains(self._latitude, self._longitude)
        return list(
            compress(self._rows, (inside & (self._magnitude >= counting.lowest_reported)).tolist())
        )


def _changes(
    database: Database, since: int, until: int, area: Area, lowest: float
) -> Iterator[tuple[int, Rows, Rows]]:
    """Step by step: the version reached, and the events that came and went."""
    while since != until:
        step = min(until, since + VERSIONS_AT_ONCE)
        with database.connect() as connection:
            came, went = event_store.changes(connection, since, step, area, lowest)
        yield step, came, went
        since = step


def _as_known(service: Service, name: str, known_us: int) -> tuple[int, RegionRecord]:
    with service.database.read() as connection:
        if record := region_store.active_at(connection, name, known_us):
            return event_store.version_at(connection, known_us), record
    raise NotFound(f"region {name!r} did not exist yet at known_at {to_iso(known_us)}")
