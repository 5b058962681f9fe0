"""What a forecast is about: the largest magnitude in a window of time."""

from typing import NamedTuple

import numpy as np

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.times import HOUR_US

STEP = 0.5
STEPS: Floats = STEP * np.arange(10.0)  # the thresholds, as magnitudes above Mc


class Window(NamedTuple):
    """`[start, start + hours)`."""

    start_us: int
    hours: int

    @property
    def end_us(self) -> int:
        return self.start_us + self.hours * HOUR_US


def thresholds(mc: float) -> Floats:
    return (mc + STEPS).round(6)


def largest_magnitudes(catalog: Catalog, starts_us: Ints, hours: int) -> Floats:
    """The largest magnitude in each window `[start, start + hours)`; NaN where it is empty."""
    if len(starts_us):  # the cost follows the windows' span, and not the catalog's
        catalog = catalog.between(starts_us.min(), starts_us.max() + hours * HOUR_US)
    order = np.argsort(starts_us)  # in order, the stretches between windows are read only once
    edges = catalog.time_us.searchsorted(starts_us[order, None] + [0, hours * HOUR_US])
    maxima = np.maximum.reduceat(np.append(catalog.magnitude, 0), edges.ravel())[::2]
    largest = np.empty(len(starts_us))
    largest[order] = np.where(edges[:, 1] > edges[:, 0], maxima, np.nan)
    return largest


def thresholds_reached(magnitudes: Floats, mc: float) -> Ints:
    """How many thresholds each magnitude reaches. This is a window's class: 0 if it is empty."""
    reached = thresholds(mc).searchsorted(magnitudes + MAGNITUDE_TOLERANCE, "right")
    return np.where(np.isnan(magnitudes), 0, reached)


def hourly_starts(start_us: int, end_us: int, hours: int = 1) -> Ints:
    """A start on every hour from `start_us`, for as long as its window ends by `end_us`."""
    return np.arange(start_us, end_us - hours * HOUR_US + 1, HOUR_US)
