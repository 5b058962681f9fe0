"""What is normal in a region, against which forecasts and silences are judged."""

import numpy as np

from app.models.etas import Etas
from app.seismology.catalog import Catalog
from app.seismology.times import HOUR_US
from app.seismology.windows import (
    HORIZONS_HOURS,
    counts_reaching,
    hourly_starts,
    largest_magnitudes,
)

PRIOR_WINDOWS = 10
SILENCE_CHANCE = 1e-4  # of a gap between events being longer than the longest believable one
SILENCE_QUANTILES = (0.9, 0.99)


def normal_hazard(
    catalog: Catalog, etas: Etas, *, mc: float, start_us: int, end_us: int
) -> tuple[tuple[float, ...], ...]:
    """From the share of the span's windows that reached each threshold, for each horizon.

    Where few windows did, each step falls as the magnitude distribution does.
    """
    falls = np.array(etas.share_reaching[1:]) / etas.share_reaching[:-1]
    hazards = []
    for hours in HORIZONS_HOURS:
        starts_us = hourly_starts(start_us, end_us, hours)
        reached = counts_reaching(largest_magnitudes(catalog, starts_us, hours), mc) / hours
        windows = len(starts_us) / hours
        observed = -np.log1p(-reached / (windows + 0.5)) * windows
        hazard = [max(observed[0], 0.5)]
        for count, value, fall in zip(reached[1:], observed[1:], falls, strict=True):
            trust = count / (count + PRIOR_WINDOWS)
            hazard.append(min(trust * value + (1 - trust) * fall * hazard[-1], hazard[-1]))
        hazards.append(np.array(hazard) / windows)
    return tuple(map(tuple, np.maximum.accumulate(hazards)))


def longest_silence_hours(catalog: Catalog) -> float:
    """A gap between events that chance hardly gives, from the exponential tail of the long gaps.

    The longest observed gap would not do: it is often an outage of the network.
    """
    long, longer = np.quantile(np.diff(catalog.time_us), SILENCE_QUANTILES) / HOUR_US
    decades = np.log10((1 - SILENCE_QUANTILES[1]) / SILENCE_CHANCE)
    return max(round(float(longer + decades * (longer - long)), 1), 1.0)
