"""The demo's region: the shipped Italian model on simulated events that keep coming."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from app.database.connections import Clock
from app.events import ingestion
from app.forecasts import region_cache
from app.formats.event import Event, derived_id, events_of
from app.models.bundle import read_bundle, shipped_bundle
from app.regions import activation
from app.replay.playback import Playback, SetClock
from app.seismology.catalog import Catalog
from app.seismology.simulation import Seismicity
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, WEEK_US, to_us
from app.service import Service, open_service, system_clock
from app.settings import Settings

REGION = "italy"
HISTORY_US = 120 * DAY_US
REPLAYED_US = WEEK_US  # so that the scoreboard is filled from the start
AHEAD_US = HOUR_US  # simulated at a time
BACKGROUND_SHARE = 0.4  # of the fitted catalog's rate; aftershocks make up the rest
MAINSHOCK = 42.7, 13.2, 9.0, 5.8  # latitude, longitude, depth and magnitude, in the Apennines
MAINSHOCK_AGE_US = 25 * MINUTE_US
SEQUENCE_US = 6 * HOUR_US  # after this long, another one starts
EARLIER_SHOCK = 38.3, 15.7, 12.0, 5.4  # in the Strait of Messina, for the scores to show a sequence
EARLIER_SHOCK_AGE_US = 100 * HOUR_US


class Demo:
    """Carries on from the last event on record, however long ago that was."""

    def __init__(self, service: Service, now_us: int, rng: np.random.Generator) -> None:
        bundle = read_bundle(shipped_bundle(REGION))
        activation.activate(service, REGION, bundle)
        manifest, span = bundle.manifest, bundle.manifest.span
        per_day = span.events * DAY_US / (to_us(span.end) - to_us(span.start))
        self._process = Seismicity(manifest.area, manifest.mc, BACKGROUND_SHARE * per_day)
        self._rng = rng
        with region_cache.view(service, REGION) as region:
            recent = region.forecaster.catalog.between(now_us - HISTORY_US, None)
            self._mainshock = recent[recent.magnitude == MAINSHOCK[-1]][-1:]
            self.until_us = int(recent.time_us.max(initial=now_us - HISTORY_US)) + 1
        earlier = _shock(now_us - EARLIER_SHOCK_AGE_US, EARLIER_SHOCK).between(self.until_us, None)
        self._coming = self._process.with_aftershocks(earlier, now_us, rng)

    def release(self, service: Service) -> None:
        """Store the events whose time has come."""
        if events := self.due(service.clock()):
            with service.database.write(only_events=True) as write:
                ingestion.ingest(write, events)

    def due(self, now_us: int) -> list[Event]:
        """The events before `now_us` that have not been handed out yet."""
        if self.until_us <= now_us:
            self._simulate(now_us)
        due, self._coming = self._coming.between(None, now_us), self._coming.between(now_us, None)
        return [e._replace(id=derived_id(*e[1:6]), source="simulated") for e in events_of(due)]

    def _simulate(self, now_us: int) -> None:
        start_us, end_us = max(self.until_us, now_us - HISTORY_US), now_us + AHEAD_US
        self._coming += self._process.simulate(start_us, end_us, self._rng)
        self._coming += self._sequence(end_us).between(start_us, None)
        if not self._mainshock.between(now_us - SEQUENCE_US, None):
            self._mainshock = _shock(now_us - MAINSHOCK_AGE_US, MAINSHOCK)
            self._coming += self._sequence(end_us)
        self.until_us = end_us

    def _sequence(self, end_us: int) -> Catalog:
        return self._process.with_aftershocks(self._mainshock, end_us, self._rng)


@contextmanager
def open_demo(
    settings: Settings, rng: np.random.Generator, real_clock: Clock = system_clock
) -> Iterator[tuple[Service, Demo]]:
    """A service on the real clock, through which the days up to now have been replayed."""
    now_us = real_clock()
    clock = SetClock(now_us - REPLAYED_US, real_clock)
    with open_service(settings, clock, "simulated") as service:
        demo = Demo(service, now_us, rng)
        clock.now_us = max(clock(), demo.until_us)
        Playback(service, clock, demo.due(now_us), now_us).advance(now_us)
        clock.now_us = None
        yield service, demo


def _shock(time_us: int, hypocentre_and_magnitude: tuple[float, ...]) -> Catalog:
    return Catalog.of(*np.c_[[time_us, *hypocentre_and_magnitude]])
