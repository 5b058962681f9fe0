"""A region's present forecast and its last hour's events, as subscriptions ask about them."""

from functools import cache, lru_cache, partial

import numpy as np

from app.advisories.zone import reach_km
from app.alerts.crossings import Cause
from app.events import arrivals
from app.events import store as event_store
from app.forecasts import answers, quakes, region_cache, status
from app.forecasts.outlook import outlook_of
from app.forecasts.schemas import ForecastAnswer, Quake
from app.seismology.area import Circle, epicentres
from app.seismology.arrays import Flags
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.distances import positions_km
from app.service import Service
from app.track_record.grounds import RECENT_US, large_magnitude

BULK_REVISIONS = 2000  # more than this at once are taken for history without being read
NEAR_ZONES = 3  # an event is near a circle within this many radii of its aftershock zone
KEPT_FORECASTS = 8  # that of a circle holds a number for each event of the region


class Situation:
    """As of one version of the database and one second. A `since` is an earlier version."""

    def __init__(self, service: Service, name: str) -> None:
        self._service, self.now_us = service, service.clock()
        with region_cache.view(service, name) as region:
            outlook = self._outlook = outlook_of(service, region, status.window_start(service))
            with service.database.read() as connection:
                lowest = region.counting.lowest_reported
                came = arrivals.recent(connection, self.now_us - RECENT_US, lowest, 0)
            came = [event for event in came if event.sequence <= outlook.version]
            magnitudes = region.intake.magnitudes(came)
        self.region, self.version, self.fired = (
            outlook.region,
            outlook.version,
            outlook.reading.fired,
        )
        self.large = large_magnitude(self.region.mc)

        (rows,) = np.nonzero(magnitudes >= self.region.mc - MAGNITUDE_TOLERANCE)
        counted = [came[row] for row in rows]
        times_us = np.array([event.time_us for event in counted], np.int64)
        depths_km = np.zeros(len(counted))
        latitude, longitude = epicentres(counted)
        self._recent = Catalog(times_us, latitude, longitude, depths_km, magnitudes[rows])
        self._sequences = np.array([event.sequence for event in counted], np.int64)
        self._positions_km = positions_km(self._recent.latitude, self._recent.longitude)
        self._near_km = NEAR_ZONES * np.array([reach_km(each) for each in self._recent.magnitude])

        self._forecast = lru_cache(KEPT_FORECASTS)(outlook.forecast)
        self._answer = cache(partial(answers.forecast_answer, service, outlook))
        self._history: dict[int, bool] = {}
        self._behind: dict[tuple[int, Circle | None], list[Quake]] = {}

    def probability(self, magnitude: float, hours: int, circle: Circle | None) -> float:
        return float(self._forecast(hours, None, circle).probabilities([magnitude])[0])

    def answer(self, hours: int, circle: Circle | None) -> ForecastAnswer:
        return self._answer(hours, None, circle)

    def behind(self, hours: int, circle: Circle | None) -> list[Quake]:
        """The events that an alert rests on. It names the first.

        That is the largest of the last hour, unless it is a small one in another's sequence.
        """
        if (hours, circle) not in self._behind:
            near, driver = (
                self._recent[self._near(circle, 0)],
                self._forecast(hours, None, circle).driver(),
            )
            events = [Catalog.of(*([value] for value in driver[:5]))] if driver else []
            largest = near[np.argsort(-near.magnitude, kind="stable")[:1]]
            if not driver or len(largest.reaching(self.large)):
                events.insert(0, largest)
            found = (quakes.identified(self._service, self._outlook, each) for each in events)
            self._behind[hours, circle] = list({each.id: each for each in found if each}.values())
        return self._behind[hours, circle]

    def large_news(self, circle: Circle | None, since: int) -> float | None:
        """The magnitude of the largest new event in or near a place, if it is a large one."""
        largest = self._recent.magnitude[self._near(circle, since)].max(initial=-np.inf)
        return float(largest) if largest >= self.large - MAGNITUDE_TOLERANCE else None

    def cause(self, circle: Circle | None, since: int) -> Cause:
        if self._near(circle, since).any():
            return Cause.RECENT_EVENT
        if since not in self._history:
            self._history[since] = self._has_history_changed(since)
        return Cause.HISTORY if self._history[since] else Cause.TIME

    @property
    def is_stale(self) -> bool:
        return self._outlook.data.status == "stale"

    def dealt_with(self, since: int) -> int:
        """The version from which to go on. An event from a fast clock is news until it counts."""
        is_new = self._sequences > since
        early = self._sequences[is_new & (self._recent.time_us >= self._outlook.start_us)]
        if len(early):
            return int(early.min()) - 1
        if is_new.any() or self._history.get(since):
            return self.version
        return max([since, *self._history])  # so that they soon share one question about history

    def _near(self, circle: Circle | None, since: int) -> Flags:
        """Whether each recent event is new, counts in the forecast, and is in or near the place."""
        is_new = (self._sequences > since) & (self._recent.time_us < self._outlook.start_us)
        if circle and is_new.any():
            is_new &= circle.distances_km(self._positions_km) <= circle.radius_km + self._near_km
        return is_new

    def _has_history_changed(self, since: int) -> bool:
        """Whether the region changed, or older events in or near it came or went."""
        if since >= self.version or self.region.sequence > since:
            return self.region.sequence > since
        area, lowest = self.region.area, self.region.counting.lowest_reported
        with self._service.database.read() as connection:
            if arrivals.more_than(connection, BULK_REVISIONS, since):
                return True
            came, went = event_store.changes(connection, since, self.version, area, lowest)
        return any(time_us < self.now_us - RECENT_US for time_us, *_ in came + went)
