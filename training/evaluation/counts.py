"""How well the numbers of events were forecast."""

from collections.abc import Mapping

import numpy as np

from app.models.forecaster import Forecaster
from app.models.scoring import ERROR_RATE, CountScore, count_score
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.times import HOUR_US
from app.seismology.windows import STEP, Window
from training.evaluation.period import Period

THRESHOLDS = np.array([0, 2, 4])  # Mc, Mc + 1 and Mc + 2
LEVELS = ERROR_RATE / 2, 1 - ERROR_RATE / 2


def count_scores(
    forecaster: Forecaster, period: Period, expected: Mapping[str, Floats], sample: int
) -> dict[str, list[CountScore]]:
    """`expected` is each model's, `(period.starts_us, thresholds)`.

    The baseline, `constant`, gives every window the mean and the range of the earlier ones.
    """
    starts_us, hours = period.starts_us[period.is_disjoint], period.hours
    if not len(starts_us):
        return {}
    magnitudes = (forecaster.counting.mc + STEP * THRESHOLDS).round(6)
    observed = _observed(forecaster.catalog, starts_us, hours, magnitudes)
    picks = np.sort(np.random.default_rng(0).permutation(len(starts_us))[:sample])
    windows = [Window(start_us, hours) for start_us in starts_us[picks].tolist()]

    def scored(totals: Floats, ranges: Floats) -> list[CountScore]:
        """`ranges` is `(picks, magnitudes, 2)`."""
        scores = []
        for k, magnitude in enumerate(magnitudes):
            low, high = ranges[:, k].T
            sampled = count_score(totals[[k]], low, high, observed[picks, k], magnitude=magnitude)
            scores.append(sampled.model_copy(update={"observed": int(observed[:, k].sum())}))
        return scores

    found = {}
    for name, means in expected.items():
        forecasts = (forecaster.forecast(window, name) for window in windows)
        ranges = np.array([each.count_quantiles(magnitudes, LEVELS) for each in forecasts], float)
        found[name] = scored(means[period.is_disjoint][:, THRESHOLDS].sum(axis=0), ranges)
    if len(period.earlier_starts_us):
        earlier = _observed(forecaster.catalog, period.earlier_starts_us, hours, magnitudes)
        usual = np.quantile(earlier, LEVELS, axis=0, method="inverted_cdf").T
        totals = len(starts_us) * earlier.mean(axis=0)
        found["constant"] = scored(totals, np.tile(usual, (len(picks), 1, 1)))
    return found


def _observed(catalog: Catalog, starts_us: Ints, hours: int, magnitudes: Floats) -> Ints:
    """`(starts, magnitudes)`."""
    edges_us = starts_us[:, None] + np.array([0, hours * HOUR_US])
    return np.hstack(
        [np.diff(catalog.reaching(m).time_us.searchsorted(edges_us)) for m in magnitudes]
    )
