"""Which years of a catalog to learn from. Networks change, and the catalog drifts with them."""

from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from app.models.manifest import Span
from app.seismology.arrays import Floats
from app.seismology.catalog import Catalog
from app.seismology.coverage import Coverage
from app.seismology.declustering import gardner_knopoff
from app.seismology.times import DAY_US, YEAR_US, to_datetime

SHORTEST_PERIOD_US = 30 * DAY_US
MAINSHOCKS_PER_PERIOD = 10
MIN_PERIODS = 6  # on either side of a step
MIN_KEPT_US = 2 * YEAR_US
MIN_KEPT_EVENTS = 500
SIGNIFICANCE = 1e-4  # strict, because the likeliest step is picked before it is tested
RATE_FACTOR = 1.8
MEAN_MAGNITUDE_STEP = 0.15
CUT = "Earlier events serve as history only."


class Step(NamedTuple):
    period: int
    change: str


def choose_span(catalog: Catalog, *, end_us: int) -> Span:
    """The stretch since the last hole, and the last lasting step in rate or mainshock size.

    Medians over periods, and asking that mainshocks show it, keep an aftershock sequence from
    passing for a step.
    """
    catalog, reason = _after_holes(catalog)
    mainshocks = catalog[gardner_knopoff(catalog)]
    start_us = int(catalog.time_us[0])
    total_us = end_us - start_us
    period_us = max(SHORTEST_PERIOD_US, total_us * MAINSHOCKS_PER_PERIOD // len(mainshocks))
    edges = np.linspace(start_us, end_us, max(total_us // period_us, 1) + 1).astype(np.int64)
    before = catalog.time_us.searchsorted(edges)
    counts = np.histogram(mainshocks.time_us, edges)[0]
    sizes = np.histogram(mainshocks.time_us, edges, weights=mainshocks.magnitude)[0]
    mean_magnitude = (sizes + mainshocks.magnitude.mean()) / (counts + 1)
    periods = np.array([np.diff(before), counts, mean_magnitude])
    enough_after = (end_us - edges >= MIN_KEPT_US) & (len(catalog) - before >= MIN_KEPT_EVENTS)

    first = 0
    while step := _step(periods[:, first:], int(enough_after.sum()) - first):
        first += step.period
        start_us = int(edges[first]) // DAY_US * DAY_US
        month = f"{to_datetime(start_us):%B %Y}"
        reason = f"Around {month} {step.change}, as when a network changes. {CUT}"
    events = len(catalog.between(start_us, end_us))
    return Span(start=to_datetime(start_us), end=to_datetime(end_us), events=events, reason=reason)


def _after_holes(catalog: Catalog) -> tuple[Catalog, str]:
    """Without a few historical events, or whatever precedes a long outage, if enough remains."""
    gaps = Coverage.of(catalog, catalog.magnitude.min()).gaps(int(catalog.time_us[-1]) + 1)
    holes = gaps[np.diff(gaps)[:, 0] > SHORTEST_PERIOD_US]
    for row in catalog.time_us.searchsorted(holes[::-1, 1]) - 1:
        rest, (began, ended) = catalog[row + 1 :], map(to_datetime, catalog.time_us[row : row + 2])
        if (
            len(rest) >= max(len(catalog) / 3, MIN_KEPT_EVENTS)
            and np.ptp(rest.time_us) > SHORTEST_PERIOD_US
        ):
            return rest, f"The catalog is empty from {began:%Y-%m-%d} to {ended:%Y-%m-%d}. {CUT}"
    return catalog, "The whole catalog: no step in its rate or completeness calls for a cut."


def _step(periods: Floats, latest: int) -> Step | None:
    events, mainshocks, mean_magnitude = periods
    cuts = range(MIN_PERIODS, min(latest, len(mainshocks) - MIN_PERIODS + 1))
    if not cuts:
        return None
    cut, before, after = _likeliest_cut(mean_magnitude, cuts)
    if abs(after - before) >= MEAN_MAGNITUDE_STEP and _moves(mean_magnitude, cut, after > before):
        return Step(cut, f"the mean magnitude of mainshocks went from {before:.2f} to {after:.2f}")
    # Sequences swell the count of events, and declustering flattens that of mainshocks.
    cut, before, after = _likeliest_cut(np.log((events + 0.5) * (mainshocks + 0.5)) / 2, cuts)
    factor = np.exp(abs(after - before))
    if factor >= RATE_FACTOR and _moves(mainshocks, cut, after > before):
        change = "rose" if after > before else "fell"
        return Step(cut, f"the usual rate of events {change} by a factor of {factor:.1f}")
    return None


def _likeliest_cut(values: Floats, cuts: range) -> tuple[int, float, float]:
    """The cut that leaves the least absolute deviation, and the medians before and after it."""

    def deviation(cut: int) -> float:
        return float(sum(np.abs(part - np.median(part)).sum() for part in np.split(values, [cut])))

    cut = min(cuts, key=deviation)
    return cut, float(np.median(values[:cut])), float(np.median(values[cut:]))


def _moves(values: Floats, cut: int, up: bool) -> bool:
    test = mannwhitneyu(values[cut:], values[:cut], alternative="greater" if up else "less")
    return bool(test.pvalue < SIGNIFICANCE)
