"""Each region's models and events in memory, brought level with the database before every use."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from app.errors import InvalidInput, NotFound, QuakecastError
from app.predictors.bundle import Bundle, read_bundle
from app.predictors.forecaster import Forecaster
from app.predictors.intake import Intake
from app.predictors.manifest import Manifest
from app.seismology.catalog import Catalog
from app.seismology.times import YEAR_US, to_iso
from app.storage import events, feeds, regions
from app.storage.database import Database, Head, Rows
from app.storage.feeds import Feed
from app.storage.regions import Activation

VERSIONS_AT_ONCE = 200_000  # bounds the memory that catching up with a large import takes
CONVERSION_MARGIN = 1.0  # how far below Mc a magnitude may be, and still count once converted
HOW_TO_ACTIVATE = (
    "run `quakecast activate italy --region italy` for the shipped model, or fit your own with "
    "`quakecast-train fit` and activate that (`quakecast demo` has a database of its own)"
)

# Set by a request that only reads and has just asked for the head, to spare it asking again.
request_head: ContextVar[Head | None] = ContextVar("request_head", default=None)


class Region:
    """A bundle with the events that it counts, as they stood at `version`."""

    def __init__(self, name: str, bundle: Bundle) -> None:
        self.name = name
        self.bundle = bundle
        self.forecaster = Forecaster(bundle, Catalog.of())
        self.intake = Intake(bundle.manifest.profile, bundle.manifest.area)
        self.feeds: list[Feed] = []
        self.known_us: int | None = None  # set in a view of the past
        self.version = 0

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
        manifest = self.bundle.manifest
        lowest = manifest.mc - CONVERSION_MARGIN
        if fresh := database.fresh_between(self.version, version):
            return events.counted_among(fresh, lowest), []
        with database.connect() as connection:
            return events.changes(connection, self.version, version, manifest.area, lowest)


@dataclass(frozen=True)
class _Setup:
    version: int
    active: dict[str, Activation]
    feeds: list[Feed]

    def feeds_of(self, name: str | None) -> list[Feed]:
        return [feed for feed in self.feeds if name in (None, feed.region)]


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    region: Region | None = None


class RegionCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen = 0
        self._setup = _Setup(-1, {}, [])
        self._slots: dict[tuple[str, bool], _Slot] = {}
        self.bundle = lru_cache(maxsize=128)(self._bundle)

    def active(self) -> dict[str, Activation]:
        """Every region's activation, by name."""
        return self._current()[1].active

    def feeds(self, name: str | None = None) -> list[Feed]:
        """One region's feeds, or all."""
        return self._current()[1].feeds_of(name)

    def find(self, name: str | None) -> Activation:
        """The named region's activation; with no name, that of the only region."""
        return _find(self.active(), name)

    def manifest(self, name: str | None) -> Manifest:
        return self.bundle(self.find(name).bundle_id).manifest

    def manifests(self) -> dict[str, Manifest]:
        return {name: self.bundle(a.bundle_id).manifest for name, a in self.active().items()}

    @contextmanager
    def view(self, name: str | None, known_us: int | None = None) -> Iterator[Region]:
        """Sole use of a region that reflects every commit so far, or those up to `known_us`.

        Keep it briefly, and open no write transaction inside. Views of the past share a second
        copy of the region, so that they never hold up the present.
        """
        version, setup = self._current()
        activation = _find(setup.active, name)
        if known_us is not None:
            version, activation = self._as_known(activation.region, known_us)
        bundle = self.bundle(activation.bundle_id)
        slot = self._slots.setdefault((activation.region, known_us is None), _Slot())
        with slot.lock:
            region, slot.region = slot.region, None  # so that a failure leaves nothing half moved
            if region is None or region.bundle.id != bundle.id:
                region = Region(activation.region, bundle)
            if region.version < version or known_us is not None:
                region.move_to(self._database, version)
            region.feeds = setup.feeds_of(region.name) if known_us is None else []
            region.known_us = known_us
            slot.region = region
            yield region

    def warm(self) -> None:
        """Load every region and compile the loops, so that no request has to wait for either."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(self._warm, self.active()))

    def _warm(self, name: str) -> None:
        with suppress(QuakecastError), self.view(name) as region:
            forecaster, manifest = region.forecaster, region.bundle.manifest
            # A forecast works out the recalibration of the year before it.
            for year in np.unique(forecaster.catalog.time_us // YEAR_US).tolist() or [0]:
                forecaster.forecast((year + 1) * YEAR_US)
            longitude, latitude = manifest.outline[0]
            event = Catalog.of([0], [latitude], [longitude], [0], [manifest.mc])
            Forecaster(region.bundle, event).revise(added=Catalog.of(), removed=event)

    def _current(self) -> tuple[int, _Setup]:
        seen, head = self._seen, request_head.get()
        if head is None or head.version < seen:
            head = self._database.head()
        if head.version < seen:  # the database was restored from a backup
            self._setup, self._slots = _Setup(-1, {}, []), {}
        self._seen, setup = head.version, self._setup
        if setup.version < head.setup_version:
            with self._database.read() as connection:
                active = regions.active(connection)
                setup = self._setup = _Setup(head.setup_version, active, feeds.every(connection))
            for key in [key for key in list(self._slots) if key[0] not in active]:
                self._slots.pop(key, None)
        return head.version, setup

    def _as_known(self, name: str, known_us: int) -> tuple[int, Activation]:
        with self._database.read() as connection:
            if activation := regions.active_at(connection, name, known_us):
                return events.version_at(connection, known_us), activation
        raise NotFound(f"region {name!r} had no bundle yet at known_at {to_iso(known_us)}")

    def _bundle(self, bundle_id: str) -> Bundle:
        with self._database.read() as connection:
            content = regions.bundle_content(connection, bundle_id)
        if content is None:
            raise NotFound(f"there is no bundle {bundle_id!r}")
        return read_bundle(content)


def _find(active: dict[str, Activation], name: str | None) -> Activation:
    if name in active:
        return active[name]
    if not active:
        unknown = "" if name is None else f"there is no region {name!r}, as "
        raise NotFound(f"{unknown}no bundle is active yet: {HOW_TO_ACTIVATE}")
    if name is not None:
        raise NotFound(f"there is no region {name!r}; the regions are {', '.join(active)}")
    if len(active) > 1:
        raise InvalidInput(f"region: name one of {', '.join(active)}")
    return next(iter(active.values()))
