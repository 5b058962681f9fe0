"""The baseline in place: a space-time ETAS (Ogata 1998) on a smoothed background.

An earlier event adds `exp(alpha * (m - Mc)) * (t + c) ** -p`, spread as `(1 + (r / d) ** 2) ** -q`
with `d = width * exp(gamma * (m - Mc))`. The background spreads the earlier mainshocks by a second
such law (Helmstetter, Kagan and Jackson 2007). It is fitted on the score that it is judged by: the
log share, in the map of the window that holds an event, of that event's cell.

A power law in distance is a sum of Gaussians, and ages and magnitudes are binned. So each event's
past is summed once, and trying other parameters costs little.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, softmax

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.declustering import KnownMainshocks
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.grid import Grid
from app.seismology.times import HOUR_US

WIDTHS_KM = np.geomspace(0.125, 512, 13)
AGE_EDGES_HOURS = np.geomspace(2.0**-4, 2.0**20, 25)
AGES_HOURS = np.append(AGE_EDGES_HOURS, 2 * AGE_EDGES_HOURS[-1]) / math.sqrt(2)
EXCESS_STEP = 0.5
EXCESSES = EXCESS_STEP * (np.arange(10) + 0.4)
SUBCELLS = 10  # epicentres are placed to this share of a cell
EVEN_SHARE = 1e-4  # of each map, so that no cell is impossible


class Parameters(NamedTuple):
    log_background: float
    log_c_windows: float
    p: float
    alpha: float
    log_width_km: float
    gamma: float
    q: float
    log_smoothing_km: float
    smoothing_q: float


GENERIC = Parameters(0.5, 0, 1.05, 1.1, 0, 0.3, 1.9, 1.5, 1.5)
PRIOR_SPREAD = np.array([2, 2, 0.2, 0.7, 2, 0.4, 0.5, 2, 0.5])


class Pasts:
    """What preceded some events' windows: each Gaussian's mass in their cells, and in the grid.

    `catalog` is cut to the grid's area and to Mc, `rows` picks the events, and `starts_us` gives
    the start of each one's window.
    """

    def __init__(
        self, catalog: Catalog, rows: Ints, starts_us: Ints, grid: Grid, *, mc: float, hours: int
    ) -> None:
        self._hours = hours
        self._even = 1 / np.count_nonzero(grid.covered)
        places = np.array(grid.places(catalog.latitude, catalog.longitude))
        north, east = np.minimum(places.clip(0), np.array([[grid.rows], [grid.columns]]) - 1e-6)
        sizes = ((catalog.magnitude - mc) / EXCESS_STEP + 1e-6).clip(0, len(EXCESSES) - 1)
        mainshocks, is_mainshock = KnownMainshocks(), np.zeros(len(catalog), np.bool_)
        mainshocks.update(catalog)
        is_mainshock[mainshocks.rows] = True

        def widths(row: Floats | float) -> tuple[Floats, Floats]:
            """In cells, northward and eastward."""
            along = WIDTHS_KM / (KM_PER_DEGREE * grid.cell_degrees)
            narrowing = np.cos(np.radians(grid.south + np.asarray(row) * grid.cell_degrees))
            return along, along / np.maximum(narrowing, 0.01)[..., None]

        tall, wide = widths(north)
        inside = _mass(north, grid.rows, tall)
        if not grid.circles_the_globe:
            inside *= _mass(east, grid.columns, wide)
        subcells = (SUBCELLS * north).astype(np.int64), (SUBCELLS * east).astype(np.int64)
        sources = *subcells, sizes.astype(np.int64), is_mainshock, inside
        # By cell and grid, then by event.
        shape = 2, len(rows), len(AGES_HOURS), len(EXCESSES), len(WIDTHS_KM)
        self._triggered = np.zeros(shape, np.float32)
        self._background = np.zeros((2, len(rows), len(WIDTHS_KM)))
        for at, (row, start_us) in enumerate(zip(rows, starts_us, strict=True)):
            tall, wide = widths(north[row] // 1 + 0.5)
            down = (np.arange(grid.rows * SUBCELLS) + 0.5) / SUBCELLS - north[row] // 1
            across = (np.arange(grid.columns * SUBCELLS) + 0.5) / SUBCELLS - east[row] // 1
            if grid.circles_the_globe:
                across = (across + grid.columns / 2) % grid.columns - grid.columns / 2
            ages_us = np.append(0, AGE_EDGES_HOURS * HOUR_US).astype(np.int64)
            ends = np.append(catalog.time_us.searchsorted(start_us - ages_us), 0)
            sums = _sums(ends, _mass(down, 1, tall), _mass(across, 1, wide), *sources)
            self._triggered[:, at], self._background[:, at] = sums

    def log_shares(self, parameters: Parameters) -> Floats:
        """For each event, the log share of its window's map that lay in its cell."""
        log_background, log_c, p, alpha, log_width, gamma, q, log_smoothing, far_q = parameters
        by_age = (AGES_HOURS + self._hours * math.exp(log_c)) ** -p
        by_size = np.exp(alpha * EXCESSES)[:, None] * _mixture(log_width + gamma * EXCESSES, q)
        weights = np.outer(by_age, by_size).ravel().astype(np.float32)
        triggered = self._triggered.reshape(*self._triggered.shape[:2], len(weights)) @ weights
        steady = self._background @ _mixture(np.array(log_smoothing), far_q)
        cell, whole = triggered + math.exp(log_background) * steady + [[self._even * 1e-9], [1e-9]]
        return np.asarray(np.log((1 - EVEN_SHARE) * cell / whole + EVEN_SHARE * self._even))

    def fitted(self) -> Parameters:
        """The parameters that score best on these events, with a weak prior."""

        def loss(steps: Floats) -> float:
            tried = Parameters(*(GENERIC + steps * PRIOR_SPREAD))
            return float(steps @ steps / 2 - self.log_shares(tried).sum())

        options = {"eps": 1e-3, "maxiter": 40, "ftol": 1e-6}  # the sums have single precision
        start, bounds = np.zeros(len(GENERIC)), [(-3, 3)] * len(GENERIC)
        steps = minimize(loss, start, bounds=bounds, options=options).x
        return Parameters(*(GENERIC + steps * PRIOR_SPREAD))


def _mass(place: Floats, cells: int, widths: Floats) -> Floats:
    """`(places, widths)`: the mass between 0 and `cells` of a Gaussian centred on each place."""
    return np.asarray(ndtr((cells - place[:, None]) / widths) - ndtr(-place[:, None] / widths))


def _mixture(log_width_km: Floats, q: float) -> Floats:
    """The shares of WIDTHS_KM that sum to a power law. Precisions have a gamma distribution."""
    precision = np.exp(2 * log_width_km)[..., None] / (2 * WIDTHS_KM**2)
    return np.asarray(softmax((q - 1) * np.log(precision) - precision, axis=-1))


@compiled
def _sums(
    ends: Ints,
    down: Floats,
    across: Floats,
    north: Ints,
    east: Ints,
    size: Ints,
    is_mainshock: Flags,
    inside: Floats,
) -> tuple[Floats, Floats]:
    """Rows `ends[age + 1]` to `ends[age]` have that age. Mainshocks share one unit of weight."""
    triggered = np.zeros((2, len(ends) - 1, len(EXCESSES), len(WIDTHS_KM)))
    background, mainshocks = np.zeros((2, len(WIDTHS_KM))), 0
    for age in range(len(ends) - 1):
        for row in range(ends[age + 1], ends[age]):
            mainshocks += is_mainshock[row]
            for width in range(len(WIDTHS_KM)):
                mass = down[north[row], width] * across[east[row], width]
                triggered[0, age, size[row], width] += mass
                triggered[1, age, size[row], width] += inside[row, width]
                if is_mainshock[row]:
                    background[0, width] += mass
                    background[1, width] += inside[row, width]
    return triggered, background / max(mainshocks, 1)
