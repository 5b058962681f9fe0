"""The demo's region: the shipped Italian model on simulated events that keep coming."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from app.database.connections import Clock
from app.events import ingestion
from app.forecasts import region_cache
from app.formats.event import Event, derived_id, events_of
from app.models.bundle import read_bundle, shipped_bundle
from app.models.forecaster import Forecaster
from app.regions import activation
from app.replay.playback import Playback, SetClock
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, WEEK_US
from app.seismology.windows import Window
from app.service import Service, open_service, system_clock
from app.settings import Settings

REGION = "italy"
HISTORY_US = 120 * DAY_US
REPLAYED_US = WEEK_US  # so that the scoreboard is filled from the start
AHEAD_US = HOUR_US  # simulated at a time
MAINSHOCK = 42.7, 13.2, 9.0, 5.8  # latitude, longitude, depth and magnitude, in the Apennines
MAINSHOCK_AGE_US = 25 * MINUTE_US
SEQUENCE_US = 6 * HOUR_US  # after this long, another one starts
EARLIER_SHOCK = 38.3, 15.7, 12.0, 5.4  # in the Strait of Messina, for the scores to show a sequence
EARLIER_SHOCK_AGE_US = 100 * HOUR_US


class Demo:
    """Carries on from the last event on record, however long ago that was.

    Events are drawn from the process that is served, with a few large shocks planted among them.
    """

    def __init__(self, service: Service, now_us: int, rng: np.random.Generator) -> None:
        bundle = read_bundle(shipped_bundle(REGION))
        activation.activate(service, REGION, bundle)
        with region_cache.view(service, REGION) as region:
            recent = region.catalog.between(now_us - HISTORY_US, None)
            self._world = Forecaster(bundle, recent)
            planted = recent[
                (recent.latitude == MAINSHOCK[0]) & (recent.magnitude == MAINSHOCK[-1])
            ]
            self._mainshock_us = int(planted.time_us.max(initial=0))
            self.until_us = int(recent.time_us.max(initial=now_us - HISTORY_US)) + 1
        self._rng, self._coming = rng, Catalog.of()
        self._earlier_shock_us = now_us - EARLIER_SHOCK_AGE_US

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
        self.until_us = max(self.until_us, now_us - HISTORY_US)
        if self.until_us < self._earlier_shock_us:
            self._plant(self._earlier_shock_us, EARLIER_SHOCK)
        if self._mainshock_us < now_us - SEQUENCE_US:
            self._mainshock_us = max(self.until_us, now_us - MAINSHOCK_AGE_US)
            self._plant(self._mainshock_us, MAINSHOCK)
        self._draw(now_us + AHEAD_US)

    def _plant(self, time_us: int, hypocentre_and_magnitude: tuple[float, ...]) -> None:
        self._draw(time_us)
        self._happen(Catalog.of([time_us], *np.c_[[*hypocentre_and_magnitude]]), time_us + 1)

    def _draw(self, end_us: int) -> None:
        if self.until_us < end_us:
            window = Window(self.until_us, math.ceil((end_us - self.until_us) / HOUR_US))
            seed, mc = int(self._rng.integers(2**31)), self._world.counting.mc
            _, events = self._world.forecast(window).simulate(1, seed, mc)
            self._happen(events.between(None, end_us), end_us)

    def _happen(self, events: Catalog, until_us: int) -> None:
        self._world.revise(added=events, removed=Catalog.of())
        self._coming, self.until_us = self._coming + events, until_us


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
