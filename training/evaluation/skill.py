"""A bundle's skill over a period, beside the baselines."""

from collections.abc import Mapping

import numpy as np

from app.models.evaluation import PLAIN_ETAS, Evaluation, HeadlineError, Margin
from app.models.forecaster import Forecaster
from app.models.scoring import Gain, Scores, counts, gain, score
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.grid import Grid
from app.seismology.times import HOUR_US, to_datetime
from app.seismology.windows import STEP, hourly_starts, largest_magnitudes, thresholds
from training.evaluation.counts import count_scores
from training.evaluation.period import Period
from training.evaluation.places import place_scores
from training.evaluation.plain_etas import PlainEtas

MAINSHOCK = 4.0  # above Mc
MAINSHOCK_HOURS = 3
LEAST_SPAN = 3.0  # of the magnitudes that are scored; they go on to the largest that occurred
SAMPLE = 300  # events for each score of place, and windows for the ranges of counts


def evaluate(
    forecaster: Forecaster,
    start_us: int,
    end_us: int,
    hours: int = 1,
    *,
    sample: int = SAMPLE,
    cell_degrees: float | None = None,
) -> Evaluation:
    """Forecast from every hour of `[start, end)`, and score the windows that end within it."""
    catalog, mc = forecaster.catalog, forecaster.counting.mc
    grid = Grid.over(forecaster.counting.area, cell_degrees)
    period = Period.of(forecaster, start_us, end_us, hours)
    starts_us = period.starts_us
    largest = largest_magnitudes(catalog, starts_us, hours)
    top = np.nanmax(largest, initial=mc + LEAST_SPAN) + 10 * MAGNITUDE_TOLERANCE
    magnitudes = np.arange(mc, top, STEP).round(6)
    series = {
        name: forecaster.tracker(name).series(starts_us, hours, magnitudes)
        for name in forecaster.models
    }
    chances = {name: each.probability for name, each in series.items()}
    if period.fitted_from_us is not None:
        plain = PlainEtas.fitted(catalog, mc=mc, start_us=period.fitted_from_us, end_us=start_us)
        chances[PLAIN_ETAS] = plain.exceedance(catalog, starts_us, hours, magnitudes)

    scores = score(starts_us, largest, chances, mc=mc, hours=hours)
    before = largest_magnitudes(catalog, starts_us - MAINSHOCK_HOURS * HOUR_US, MAINSHOCK_HOURS)
    urgent = before >= mc + MAINSHOCK - MAGNITUDE_TOLERANCE
    expected = {name: each.expected for name, each in series.items()}
    return Evaluation(
        start=to_datetime(start_us),
        end=to_datetime(end_us),
        hours=hours,
        unobserved_windows=period.unobserved,
        scores=scores,
        over_plain_etas=_margins(period, largest, chances, scores, mc),
        places=place_scores(forecaster, period, grid, sample),
        event_counts=count_scores(forecaster, period, expected, sample),
        headline_errors=_headline_errors(forecaster, period, largest, chances, magnitudes),
        after_mainshock={
            name: counts(exceedance[urgent], largest[urgent], mc=mc)
            for name, exceedance in chances.items()
            if urgent.any()
        },
    )


def hourly_gain(ours: Forecaster, theirs: Forecaster, start_us: int, end_us: int) -> Gain | None:
    """Of one default model over another; None if there is too little to score."""
    starts_us = hourly_starts(start_us, end_us)
    starts_us = starts_us[~theirs.coverage.unobserved(starts_us, 1, end_us)]
    largest, mc = largest_magnitudes(ours.catalog, starts_us, 1), ours.counting.mc
    own, other = (each.tracker().series(starts_us, 1, thresholds(mc)) for each in (ours, theirs))
    return gain(starts_us, largest, own.probability, other.probability, mc=mc)


def _margins(
    period: Period, largest: Floats, chances: Mapping[str, Floats], scores: Scores, mc: float
) -> dict[str, Margin]:
    if PLAIN_ETAS not in scores.models:
        return {}
    margins, theirs = {}, scores.models[PLAIN_ETAS].gain_over_constant
    for name in (name for name in chances if name != PLAIN_ETAS):
        compared = period.starts_us, largest, chances[name], chances[PLAIN_ETAS]
        ours = scores.models[name].gain_over_constant
        margins[name] = Margin(
            ratio=ours.value / theirs.value if theirs.low > 0 else None,
            gain=gain(*compared, mc=mc, hours=period.hours),
            large_gain=gain(*compared, mc=mc, hours=period.hours, large=True),
        )
    return margins


def _headline_errors(
    forecaster: Forecaster,
    period: Period,
    largest: Floats,
    chances: Mapping[str, Floats],
    magnitudes: Floats,
) -> dict[str, HeadlineError]:
    """The constant is the earlier windows' mean, which has the least squared error on them."""
    active = ~np.isnan(largest)
    if not active.any():
        return {}
    starts_us, tree = period.starts_us[active], forecaster.tree
    headlines: dict[str, Floats | float] = {
        name: _medians(exceedance[active], magnitudes) for name, exceedance in chances.items()
    }
    if period.hours == 1:
        readings = forecaster.indicators.columns(starts_us, tree.features)
        headlines["tree"] = tree.read_columns(readings)
    earlier = largest_magnitudes(forecaster.catalog, period.earlier_starts_us, period.hours)
    if np.isfinite(earlier).any():
        headlines["constant"] = float(np.nanmean(earlier))
    headlines["last value"] = _last_value(forecaster, starts_us, period.hours)
    errors = {name: headline - largest[active] for name, headline in headlines.items()}
    return {
        name: HeadlineError(
            mean_absolute=np.abs(error).mean(), root_mean_squared=np.sqrt(np.square(error).mean())
        )
        for name, error in errors.items()
    }


def _medians(exceedance: Floats, magnitudes: Floats) -> Floats:
    """Of the largest magnitude, given an event. Between thresholds, rates fall exponentially."""

    def log_rate(chance: Floats) -> Floats:
        return np.asarray(np.log(-np.log1p(-chance.clip(1e-300, 1 - 1e-15))))

    logs, wanted = log_rate(exceedance), log_rate(exceedance[:, 0] / 2)
    below = np.clip((logs >= wanted[:, None]).sum(axis=1) - 1, 0, len(magnitudes) - 2)
    high, low = np.take_along_axis(logs, below[:, None] + np.array([0, 1]), axis=1).T
    return np.asarray(magnitudes[below] + STEP * (high - wanted) / np.maximum(high - low, 0.1))


def _last_value(forecaster: Forecaster, starts_us: Ints, hours: int) -> Floats:
    """The largest magnitude of the latest earlier window that had an event; Mc if none had."""
    catalog, window_us = forecaster.catalog, hours * HOUR_US
    last_us = catalog.time_us[np.maximum(catalog.time_us.searchsorted(starts_us) - 1, 0)]
    windows_back = np.maximum(-((last_us - starts_us) // window_us), 1)
    repeated = largest_magnitudes(catalog, starts_us - windows_back * window_us, hours)
    return np.nan_to_num(repeated, nan=forecaster.counting.mc)
