"""What a bundle's catalog was like, so that events which plainly differ can be pointed out."""

import math
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.times import DAY_US, WEEK_US

SMALL = 0.5  # an event is small up to this far above Mc
EVENTS_PER_PERIOD = 50  # a period is long enough to hold this many on average, and at least a week
MIN_PERIODS = 4
MAX_PERIODS = 26
PLAIN_FACTOR = 2


class Profile(BaseModel, frozen=True, allow_inf_nan=False):
    """The completeness and long-run rate of the events that were fitted on."""

    small_share: float = Field(gt=0, lt=1)
    period_us: int = Field(gt=0)
    quiet_count: float = Field(ge=0)  # lower quartile of the events per period

    @classmethod
    def of(cls, catalog: Catalog, *, mc: float) -> Self:
        """Describe the fitted events: those of the bundle's area and span that reach `mc`."""
        span_us = int(catalog.time_us[-1] - catalog.time_us[0])
        period_us = max(WEEK_US, span_us * EVENTS_PER_PERIOD // len(catalog))
        periods = max(span_us // period_us, 1)
        return cls(
            small_share=(_small(catalog, mc) + 1) / (len(catalog) + 2),
            period_us=period_us,
            quiet_count=_quiet_count(catalog, int(catalog.time_us[-1]), period_us, periods),
        )

    def notes(self, catalog: Catalog, *, mc: float, start_us: int) -> list[str]:
        """How the counted events before `start_us` plainly differ in completeness or rate."""
        recent = catalog.between(start_us - MAX_PERIODS * self.period_us, start_us)
        if not len(recent):
            return []
        notes = self._completeness(recent, mc), self._rate(recent, start_us)
        return [note for note in notes if note]

    def _completeness(self, recent: Catalog, mc: float) -> str | None:
        events, small, share = len(recent), _small(recent, mc), self.small_share
        odds_ratio = (small + 0.5) / (events - small + 0.5) * (1 - share) / share
        by_chance = 4 * math.sqrt(events * share * (1 - share))
        if not _plain(odds_ratio) or abs(small - events * share) < by_chance:
            return None
        return (
            f"Completeness differs: {small / events:.0%} of recent events are below "
            f"M{mc + SMALL:g}, against {share:.0%} in the catalog that the model was fitted on."
        )

    def _rate(self, recent: Catalog, start_us: int) -> str | None:
        periods = -(int(recent.time_us[0] - start_us) // self.period_us) - 1
        if periods < MIN_PERIODS:
            return None
        count = _quiet_count(recent, start_us, self.period_us, periods)
        if not _plain((count + 1) / (self.quiet_count + 1)):
            return None
        days = self.period_us / DAY_US
        return (
            f"The long-run rate differs: {count / days:.2g} events a day between sequences over "
            f"the last {periods * days:.0f} days, against {self.quiet_count / days:.2g} in the "
            "catalog that the model was fitted on."
        )


def _small(catalog: Catalog, mc: float) -> int:
    return int(np.count_nonzero(catalog.magnitude < mc + SMALL - MAGNITUDE_TOLERANCE))


def _quiet_count(catalog: Catalog, end_us: int, period_us: int, periods: int) -> float:
    edges = catalog.time_us.searchsorted(end_us - period_us * np.arange(periods, -1, -1))
    return float(np.sort(np.diff(edges))[periods // 4])


def _plain(ratio: float) -> bool:
    return not 1 / PLAIN_FACTOR < ratio < PLAIN_FACTOR
