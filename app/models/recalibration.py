"""ETAS, held to its own recent record. Networks change, and a fit from years ago drifts off.

Each magnitude bin's rate is scaled by how often the bin held an hour's largest event over the past
year, against how often ETAS said it would. The factors move once a week, from whole earlier weeks.
"""

import numpy as np

from app.models.distribution import by_bin, from_bin_on
from app.models.etas import Etas, EtasHazard
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.splicing import ALL_NEW, Unchanged
from app.seismology.times import HOUR_US, WEEK_US
from app.seismology.windows import STEPS, largest_magnitudes, thresholds_reached

WEEKS = 52
# The year's estimate starts from 1, and the month's from the year's. Each has its weeks, and the
# number of hours that its starting point counts for.
ESTIMATES = ((WEEKS, 25), (4, 100))
MAX_FACTOR = 4.0


class RecalibratedEtas:
    """The served ETAS hazard at any time, for a catalog that is already cut to an area and to Mc.

    Hours that follow a silence of over `silence_hours` are no evidence: the record has a hole.
    """

    def __init__(self, etas: Etas, *, mc: float, silence_hours: float) -> None:
        self._mc, self._silence_us = mc, int(silence_hours * HOUR_US)
        self._hazard, self._catalog = EtasHazard(etas, mc=mc), Catalog.of()
        self._tallies: dict[int, Floats] = {}  # by week; both are filled as they are asked for
        self._factors: dict[int, Floats] = {}
        self._latest = -np.inf  # no later week has a factor

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        self._catalog = catalog
        self._hazard.update(catalog, unchanged)
        standing = catalog.time_us[unchanged.head - 1] // WEEK_US if unchanged.head else -np.inf
        if standing < self._latest:
            self._tallies = {week: each for week, each in self._tallies.items() if week < standing}
            self._factors = {week: each for week, each in self._factors.items() if week <= standing}
            self._latest = standing

    def at(self, starts_us: Ints) -> Floats:
        """`-log P(no event reaches the threshold)`, `(starts, horizons, thresholds)`."""
        return from_bin_on(by_bin(self._hazard.at(starts_us)) * self.factors(starts_us)[:, None])

    def factors(self, starts_us: Ints) -> Floats:
        """`(starts, bins)`."""
        return np.array([self._factor(week) for week in (starts_us // WEEK_US).tolist()])

    def _factor(self, week: int) -> Floats:
        if week in self._factors:
            return self._factors[week]
        factor = np.ones(len(STEPS))
        if not self._catalog.between((week - WEEKS) * WEEK_US, week * WEEK_US):
            return factor  # and not kept, so that the catalog's span bounds the memory
        year = range(week - 1, week - WEEKS - 1, -1)
        if missing := sorted(set(year) - self._tallies.keys()):
            self._tallies.update(zip(missing, self._tally(np.array(missing)), strict=True))
        tallies = np.array([self._tallies[each] for each in year])
        for weeks, prior in ESTIMATES:
            observed, expected = tallies[:weeks].sum(axis=0)
            factor *= (observed + prior) / (factor * expected + prior)
        self._factors[week] = factor.clip(1 / MAX_FACTOR, MAX_FACTOR)
        self._latest = max(self._latest, week)
        return self._factors[week]

    def _tally(self, weeks: Ints) -> Floats:
        """`(weeks, 2, bins)`: observed and expected hours, of those that no larger event took."""
        starts_us = weeks[:, None] * WEEK_US + np.arange(0, WEEK_US, HOUR_US)
        chance = -np.expm1(-by_bin(self._hazard.next_hour(starts_us)))
        largest = largest_magnitudes(self._catalog, starts_us.ravel(), 1)
        bins = thresholds_reached(largest, self._mc).reshape(*starts_us.shape, 1) - 1
        before = self._catalog.time_us.searchsorted
        is_heard = before(starts_us - self._silence_us) < before(starts_us)
        is_open = is_heard[..., None] & (bins <= np.arange(len(STEPS)))
        is_hit = is_open & (bins == np.arange(len(STEPS)))
        return np.stack([is_hit.sum(axis=1), (is_open * chance).sum(axis=1)], axis=1)
