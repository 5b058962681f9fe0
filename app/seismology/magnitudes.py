"""The distribution of magnitudes: their rounding, completeness and Gutenberg-Richter slope."""

import math

import numpy as np

from app.seismology.arrays import Floats
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.compiled import compiled

BIN_WIDTHS = (0.5, 0.2, 0.1, 0.05, 0.01)
FINEST_BIN_WIDTH = 0.001
SHARE_ON_GRID = 0.95  # agencies mix in a few magnitudes that others rounded more finely
HISTOGRAM_STEP = 0.1
CURVATURE_CORRECTION = 0.2
PLENTY = 200  # events


def bin_width(magnitudes: Floats) -> float:
    """The step that magnitudes were rounded to; FINEST_BIN_WIDTH if they were not."""
    for width in BIN_WIDTHS:
        off_grid = np.abs(magnitudes - width * np.round(magnitudes / width))
        if (off_grid < MAGNITUDE_TOLERANCE).sum() > SHARE_ON_GRID * len(magnitudes):
            return width
    return FINEST_BIN_WIDTH


def maximum_curvature(magnitudes: Floats) -> float:
    """The commonest magnitude in steps of 0.1, plus 0.2 (Woessner and Wiemer 2005).

    Halves round up and the lowest of equal peaks wins, as in SeismoStats. NaN without events.
    """
    if not len(magnitudes):
        return math.nan
    steps, counts = np.unique(_steps(magnitudes + HISTOGRAM_STEP / 2), return_counts=True)
    return round(float(steps[counts.argmax()]) * HISTOGRAM_STEP + CURVATURE_CORRECTION, 1)


def completeness(magnitudes: Floats) -> float:
    """Mc: `maximum_curvature`, or the smallest magnitude if the catalog was already cut there.

    A cut catalog has no roll-off: its lowest 0.1 is as full as any, within counting noise.
    SeismoStats adds 0.2 to such a catalog too, which discards over a third of it.
    """
    if not len(magnitudes):
        return math.nan
    smallest = float(magnitudes.min())
    counts = np.bincount(_steps(magnitudes - smallest).astype(np.int64))
    was_cut = counts.max() - counts[0] <= 2 * math.sqrt(counts.max() + counts[0])
    return round(smallest, 2) if was_cut else maximum_curvature(magnitudes)


def round_completeness(magnitudes: Floats) -> float:
    """`completeness` as a tenth, and as a whole or half magnitude where the catalog allows.

    It comes down by at most the margin that `maximum_curvature` adds, and never below the smallest
    magnitude. It goes up only if that leaves plenty of events. There must be at least one.
    """
    found = math.ceil(10 * (completeness(magnitudes) - MAGNITUDE_TOLERANCE)) / 10
    nearest = round(2 * found) / 2
    if nearest <= found:
        return nearest if nearest >= magnitudes.min() - MAGNITUDE_TOLERANCE else found
    is_plenty = np.count_nonzero(magnitudes >= nearest - MAGNITUDE_TOLERANCE) >= PLENTY
    return nearest if is_plenty else found


def _steps(magnitudes: Floats) -> Floats:
    return np.floor((magnitudes + MAGNITUDE_TOLERANCE) / HISTOGRAM_STEP)


@compiled
def b_value(magnitudes: Floats, mc: float, bin_width: float) -> tuple[float, float]:
    """The Gutenberg-Richter slope of the magnitudes that reach `mc`, and its standard error.

    Maximum likelihood for rounded magnitudes (Tinti and Mulargia 1987), or for exact ones
    (Aki 1965) when `bin_width` is 0; the error is Shi and Bolt's (1982). This is SeismoStats'
    classic estimator, except that an `mc` between two bins moves up to the next one. Both are
    NaN with fewer than two such magnitudes, or with none above the lowest bin.
    """
    if bin_width > 0:
        mc = bin_width * math.ceil((mc - MAGNITUDE_TOLERANCE) / bin_width)
    count, total, squares = 0, 0.0, 0.0
    for magnitude in magnitudes:
        if magnitude >= mc - MAGNITUDE_TOLERANCE:
            count += 1
            total += magnitude - mc
            squares += (magnitude - mc) ** 2
    mean = total / count
    if count < 2 or mean < MAGNITUDE_TOLERANCE:
        return math.nan, math.nan
    beta = math.log1p(bin_width / mean) / bin_width if bin_width > 0 else 1 / mean
    error_of_mean = math.sqrt(max(squares / count - mean**2, 0.0) / (count - 1))
    return beta / math.log(10), beta**2 * error_of_mean / math.log(10)


@compiled
def b_positive(magnitudes: Floats, mc: float, bin_width: float) -> tuple[float, float]:
    """`b_value` of the rises from one magnitude to the next in time (van der Elst 2021).

    Small events missed just after a large one hardly bias it. A rise counts from one bin up, as
    in SeismoStats.
    """
    return b_value(
        np.diff(magnitudes[magnitudes >= mc - MAGNITUDE_TOLERANCE]), bin_width, bin_width
    )


@compiled
def rolling_b_value(magnitudes: Floats, window: int, mc: float, bin_width: float) -> Floats:
    """`b_value` of the `window` events that end with each one; NaN until there are so many."""
    slopes = np.full(len(magnitudes), np.nan)
    for end in range(window, len(magnitudes) + 1):
        slopes[end - 1] = b_value(magnitudes[end - window : end], mc, bin_width)[0]
    return slopes
