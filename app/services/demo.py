"""The demo's region: the shipped Italian model on simulated events that keep coming."""

import numpy as np

from app.formats.event import Event, derived_id
from app.predictors.bundle import read_bundle, shipped_bundle
from app.seismology.catalog import Catalog
from app.seismology.simulation import Seismicity
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, to_us
from app.services import ingestion, regions
from app.services.service import Service

REGION = "italy"
HISTORY_US = 120 * DAY_US
AHEAD_US = HOUR_US  # simulated at a time
BACKGROUND_SHARE = 0.4  # of the fitted catalog's rate; aftershocks make up the rest
MAINSHOCK = 42.7, 13.2, 9.0, 5.8  # latitude, longitude, depth and magnitude, in the Apennines
MAINSHOCK_AGE_US = 25 * MINUTE_US
SEQUENCE_US = 6 * HOUR_US  # after this long, another one starts


class Demo:
    """Carries on from the last event on record, however long ago that was."""

    def __init__(self, service: Service, rng: np.random.Generator) -> None:
        bundle = read_bundle(shipped_bundle(REGION))
        regions.activate(service, REGION, bundle)
        manifest, span = bundle.manifest, bundle.manifest.span
        per_day = span.events * DAY_US / (to_us(span.end) - to_us(span.start))
        self._process = Seismicity(manifest.area, manifest.mc, BACKGROUND_SHARE * per_day)
        self._rng = rng
        self._coming = Catalog.of()
        with service.regions.view(REGION) as region:
            recent = region.forecaster.catalog.between(service.clock() - HISTORY_US, None)
            self._mainshock = recent[recent.magnitude == MAINSHOCK[-1]][-1:]
            self._until_us = int(recent.time_us.max(initial=service.clock() - HISTORY_US)) + 1

    def release(self, service: Service) -> None:
        """Store the events whose time has come."""
        now_us = service.clock()
        if self._until_us <= now_us:
            self._simulate(now_us)
        if due := self._coming.between(None, now_us):
            rows = zip(*(column.tolist() for column in due.columns), strict=True)
            events = [Event(derived_id(*row), *row)._replace(source="simulated") for row in rows]
            with service.database.write() as write:
                ingestion.ingest(write, events)
            self._coming = self._coming[len(due) :]

    def _simulate(self, now_us: int) -> None:
        start_us, end_us = max(self._until_us, now_us - HISTORY_US), now_us + AHEAD_US
        self._coming += self._process.simulate(start_us, end_us, self._rng)
        self._coming += self._sequence(end_us).between(start_us, None)
        if not self._mainshock.between(now_us - SEQUENCE_US, None):
            self._mainshock = Catalog.of(*np.c_[[now_us - MAINSHOCK_AGE_US, *MAINSHOCK]])
            self._coming += self._sequence(end_us)
        self._until_us = end_us

    def _sequence(self, end_us: int) -> Catalog:
        return self._process.with_aftershocks(self._mainshock, end_us, self._rng)
