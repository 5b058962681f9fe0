"""What a forecast is about: the largest magnitude in a window of time."""

import numpy as np

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.times import HOUR_US

HORIZONS_HOURS = (1, 3, 5, 24, 168)
STEP = 0.5
STEPS = STEP * np.arange(10)  # the thresholds, as magnitudes above Mc


def thresholds(mc: float) -> Floats:
    return np.round(mc + STEPS, 6)


def largest_magnitudes(catalog: Catalog, starts_us: Ints, hours: int) -> Floats:
    """The largest magnitude in each window `[start, start + hours)`; NaN where it is empty."""
    order = np.argsort(starts_us)  # in order, the stretches between windows are read only once
    edges = catalog.time_us.searchsorted(starts_us[order, None] + [0, hours * HOUR_US])
    maxima = np.maximum.reduceat(np.append(catalog.magnitude, 0), edges.ravel())[::2]
    largest = np.empty(len(starts_us))
    largest[order] = np.where(edges[:, 1] > edges[:, 0], maxima, np.nan)
    return largest


def thresholds_reached(magnitudes: Floats, mc: float) -> Ints:
    """How many thresholds each magnitude reaches. This is a window's class: 0 if it is empty."""
    return np.count_nonzero(magnitudes[:, None] >= thresholds(mc) - MAGNITUDE_TOLERANCE, axis=1)
