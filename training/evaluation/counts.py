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
    # A range can fail only in the few windows with events, so each size of them is sampled alike.
    strata, rng = np.count_nonzero(observed, axis=1), np.random.default_rng(0)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    drawn = [rng.permutation(rows)[: sample // len(members)] for rows in members]
    picks, shares = np.concatenate(drawn), [len(rows) / len(strata) for rows in members]
    windows = [Window(start_us, hours) for start_us in starts_us[picks].tolist()]

    def scored(totals: Floats, ranges: Floats) -> list[CountScore]:
        """`ranges` is `(picks, magnitudes, 2)`."""
        scores = []
        for k, magnitude in enumerate(magnitudes):
            (low, high), came = ranges[:, k].T, observed[picks, k]
            parts = [
                count_score(totals, low[rows], high[rows], came[rows], magnitude=magnitude)
                for rows in (strata[picks] == stratum for stratum in np.unique(strata))
            ]
            score = CountScore(
                magnitude=magnitude,
                expected=totals[k],
                observed=int(observed[:, k].sum()),
                range_held=np.dot(shares, [part.range_held for part in parts]),
                interval_score=np.dot(shares, [part.interval_score for part in parts]),
            )
            scores.append(score)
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
