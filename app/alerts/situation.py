"""A region's present forecast and its last hour's events, as subscriptions ask about them."""

from typing import Any, NamedTuple

from app.alerts.crossings import Cause
from app.events import arrivals
from app.events import store as event_store
from app.forecasts import answers as forecasts
from app.forecasts import region_cache
from app.forecasts.outlook import outlook_of
from app.seismology.area import Circle
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.service import Service
from app.track_record.grounds import RECENT_US, large_magnitude

BULK_REVISIONS = 2000  # more than this at once are taken for history without being read


class Recent(NamedTuple):
    """An event of the last hour, with its magnitude on the region's scale."""

    magnitude: float
    stored: Any


class Situation:
    """As of one version of the database and one second."""

    def __init__(self, service: Service, name: str) -> None:
        self._service, self.now_us = service, service.clock()
        self.start_us = forecasts.window_start(service)
        with region_cache.view(service, name) as region:
            self.region, self.version = region.record, region.version
            outlook = outlook_of(service, region, self.start_us)
            self._forecast = outlook.forecast()
            self._answer = forecasts.forecast_answer(service, outlook)
            with service.database.read() as connection:
                lowest = region.counting.lowest_reported
                came = arrivals.recent(connection, self.now_us - RECENT_US, lowest, 0)
            came = [event for event in came if event.sequence <= self.version]
            sized = map(Recent, region.intake.magnitudes(came).tolist(), came)
        counted = [each for each in sized if each.magnitude >= self.region.mc - MAGNITUDE_TOLERANCE]
        self._recent = sorted(counted, key=lambda each: -each.magnitude)
        self.large = large_magnitude(self.region.mc)
        self.fired = self._answer.rules
        self._history: dict[int, bool] = {}

    def probability(self, magnitude: float, hours: int, circle: Circle | None) -> float:
        return float(self._forecast.probabilities([magnitude])[0])

    def answer(self, hours: int, circle: Circle | None) -> forecasts.ForecastAnswer:
        return self._answer

    def behind(self, hours: int, circle: Circle | None) -> list[Any]:
        return self.near(circle)[:1]

    def near(self, circle: Circle | None, since: int = 0) -> list[Recent]:
        """Those that the forecast has taken in and that were stored after a version, largest first.

        An event is near a circle that its aftershock zone would touch.
        """
        return [
            each
            for each in self._recent
            if each.stored.sequence > since and each.stored.time_us < self.start_us
        ]

    def cause(self, circle: Circle | None, since: int) -> Cause:
        """What has happened since a version."""
        if self.near(circle, since):
            return Cause.RECENT_EVENT
        if since not in self._history:
            self._history[since] = self._has_history_changed(since)
        is_stale = self._answer.data.status == "stale"
        return Cause.HISTORY if self._history[since] or is_stale else Cause.TIME

    def dealt_with(self, since: int) -> int:
        """The version from which to go on. An event from a fast clock is news until it counts."""
        new = [each.stored for each in self._recent if each.stored.sequence > since]
        early = [event.sequence - 1 for event in new if event.time_us >= self.start_us]
        return min(early, default=self.version if new or self._history.get(since) else since)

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
