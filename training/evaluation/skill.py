"""A bundle's skill over a period, beside the baselines."""

import numpy as np

from app.models.forecaster import Forecaster
from app.models.manifest import Evaluation, HeadlineError
from app.models.scoring import counts, score
from app.seismology.arrays import Floats, Ints
from app.seismology.times import HOUR_US, to_datetime
from app.seismology.windows import hourly_starts, largest_magnitudes, thresholds, thresholds_reached

MAINSHOCK = 4.0  # above Mc
MAINSHOCK_HOURS = 3


def evaluate(forecaster: Forecaster, start_us: int, end_us: int, hours: int = 1) -> Evaluation:
    """Forecast from every hour of `[start, end)`, and score the windows that end within it."""
    catalog, mc = forecaster.catalog, forecaster.counting.mc
    starts_us = hourly_starts(start_us, end_us, hours)
    starts_us = starts_us[~forecaster.coverage.unobserved(starts_us, hours, end_us)]
    largest = largest_magnitudes(catalog, starts_us, hours)
    exceedances = forecaster.exceedance(starts_us, hours)

    before = largest_magnitudes(catalog, starts_us - MAINSHOCK_HOURS * HOUR_US, MAINSHOCK_HOURS)
    urgent = thresholds_reached(before, mc + MAINSHOCK) > 0
    active = ~np.isnan(largest)
    headlines = {
        name: largest_quantile(chances[active], mc, 0.5) for name, chances in exceedances.items()
    }
    if hours == 1:
        headlines["tree"] = forecaster.tree.read_columns(
            forecaster.indicators.columns(starts_us[active])
        )
    headlines["constant"] = np.full(
        active.sum(), np.median(largest[active]) if active.any() else mc
    )
    headlines["last value"] = _last_value(forecaster, starts_us[active], hours)
    return Evaluation(
        start=to_datetime(start_us),
        end=to_datetime(end_us),
        hours=hours,
        scores=score(starts_us, largest, exceedances, mc=mc),
        headline_errors={
            name: _error(headline - largest[active])
            for name, headline in headlines.items()
            if active.any()
        },
        after_mainshock={
            name: counts(exceedance[urgent], largest[urgent], mc=mc)
            for name, exceedance in exceedances.items()
            if urgent.any()
        },
    )


def largest_quantile(exceedance: Floats, mc: float, level: float) -> Floats:
    """Of each window's largest magnitude, given that it has an event."""
    logs = -np.log(np.maximum(exceedance / exceedance[:, :1], 1e-300))
    return np.array([np.interp(-np.log1p(-level), row, thresholds(mc)) for row in logs])


def _last_value(forecaster: Forecaster, starts_us: Ints, hours: int) -> Floats:
    """The largest magnitude of the latest earlier window that had an event; Mc if none had."""
    catalog, window_us = forecaster.catalog, hours * HOUR_US
    last_us = catalog.time_us[np.maximum(catalog.time_us.searchsorted(starts_us) - 1, 0)]
    windows_back = np.maximum(-((last_us - starts_us) // window_us), 1)
    repeated = largest_magnitudes(catalog, starts_us - windows_back * window_us, hours)
    return np.nan_to_num(repeated, nan=forecaster.counting.mc)


def _error(differences: Floats) -> HeadlineError:
    return HeadlineError(
        mean_absolute=np.abs(differences).mean(),
        root_mean_squared=np.sqrt(np.square(differences).mean()),
    )
