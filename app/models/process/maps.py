"""The sum of many sources' kernels, on a grid.

Gaussians much narrower than a cell are added around each source. The others are gathered in a
layer for each width, and each layer is blurred once.
"""

import math
from functools import lru_cache

import numpy as np

from app.models.process.kernels import MIXTURES, SIGMAS_KM
from app.seismology.area import Area
from app.seismology.arrays import Floats, Ints
from app.seismology.compiled import compiled, compiled_sums
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.grid import Grid

NARROW = 0.45  # of a cell
REACH = 4.5  # standard deviations
STEPS = 256  # per standard deviation, in the table of the normal distribution
_DEVIATIONS = np.linspace(-REACH, REACH, round(2 * REACH * STEPS) + 1)
_BELOW = np.array([math.erf(z / math.sqrt(2)) for z in _DEVIATIONS])
_BELOW = (1 + _BELOW / _BELOW[-1]) / 2


def spread(grid: Grid, latitude: Floats, longitude: Floats, kernels: Ints, sums: Floats) -> Floats:
    """`(rows, columns)`, from sources with two kernels each and `sums` events in each kernel."""
    sigmas = _sigmas(grid)
    narrow = int(sigmas.searchsorted(NARROW))
    sharp = np.zeros((grid.rows, grid.columns))
    layers = np.zeros((grid.rows, grid.columns, len(sigmas) - narrow))
    widths = sigmas[:narrow], _stretch(grid)
    places = grid.places(latitude, longitude)
    _gather(sharp, layers, *places, kernels, sums, MIXTURES, *widths, grid.circles_the_globe)
    smooth = _blurred(grid, layers.transpose(2, 0, 1))
    return np.asarray(sharp * (grid.covered > 0) + smooth * grid.covered)


def shares_inside(area: Area, latitude: Floats, longitude: Floats, kernels: Ints) -> Floats:
    """`(events, 2)`: how much of each kernel lies in the area."""
    grid, inside = _gaussians_inside(area)
    return np.asarray(
        np.einsum("eks,es->ek", MIXTURES[kernels], inside[grid.cells(latitude, longitude)])
    )


@lru_cache(maxsize=64)
def _gaussians_inside(area: Area) -> tuple[Grid, Floats]:
    grid = Grid.over(area, 2 * Grid.over(area).cell_degrees)
    inside = np.ones((grid.rows, grid.columns, len(SIGMAS_KM)))
    transfers = _transfers(grid)
    for scale, transfer in enumerate(transfers, len(SIGMAS_KM) - len(transfers)):
        inside[..., scale] = _blurred(grid, grid.covered[None], [transfer]).clip(1e-6, 1)
    return grid, inside


def _sigmas(grid: Grid) -> Floats:
    """In cells, northward."""
    return SIGMAS_KM / (KM_PER_DEGREE * grid.cell_degrees)


def _stretch(grid: Grid) -> Floats:
    """How many times more cells a distance spans eastward than northward, in each row."""
    middles = (grid.edges[0][1:] + grid.edges[0][:-1]) / 2
    return np.asarray(1 / np.cos(np.radians(middles.clip(-89, 89))))


def _blurred(
    grid: Grid, layers: Floats, transfers: list[tuple[Floats, Floats]] | None = None
) -> Floats:
    """The sum of the layers, each convolved with its Gaussian."""
    columns, total = _padded_columns(grid), np.zeros(())
    for layer, (east, north) in zip(layers, transfers or _transfers(grid), strict=True):
        waves = np.fft.rfft(layer, columns) * east
        total = total + north @ waves.view(float)
    if not total.ndim:
        return np.zeros((grid.rows, grid.columns))
    return np.maximum(np.fft.irfft(total.view(complex), columns)[:, : grid.columns], 0)


def _padded_columns(grid: Grid) -> int:
    if grid.circles_the_globe:
        return grid.columns
    return -(-grid.columns // 32) * 64  # twice as long, in a length that transforms quickly


@lru_cache(maxsize=8)
def _transfers(grid: Grid) -> list[tuple[Floats, Floats]]:
    """For each wide Gaussian: its spectrum along each row, and its matrix from row to row."""

    def in_cell(offsets: Ints, sigma: Floats) -> Floats:
        # Sharing a source between four cells has already added a variance of 1/6.
        sigma = np.sqrt(sigma**2 - 1 / 6)
        lower, upper = (
            np.interp((offsets + half) / sigma, _DEVIATIONS, _BELOW) for half in (-0.5, 0.5)
        )
        return np.asarray(upper - lower)

    columns, rows, sigmas = _padded_columns(grid), np.arange(grid.rows), _sigmas(grid)
    around = np.minimum(np.arange(columns), columns - np.arange(columns))
    return [
        (
            np.fft.rfft(in_cell(around, sigma * _stretch(grid)[:, None])).real,
            in_cell(rows, sigma)[np.abs(rows - rows[:, None])],
        )
        for sigma in sigmas[sigmas >= NARROW]
    ]


@compiled
def _below(deviation: float) -> float:
    return float(_BELOW[int((min(max(deviation, -REACH), REACH) + REACH) * STEPS + 0.5)])


@compiled_sums
def _gather(
    sharp: Floats,
    layers: Floats,
    north: Floats,
    east: Floats,
    kernels: Ints,
    sums: Floats,
    mixtures: Floats,
    sigmas: Floats,
    stretch: Floats,
    wraps: bool,
) -> None:
    """Narrow Gaussians reach one row and two columns from their source's cell, and no further."""
    (rows, columns), narrow = sharp.shape, len(sigmas)
    weights, around = np.empty(mixtures.shape[1]), np.zeros((rows, columns, 15))
    sharpness = 1 / sigmas
    for event in range(len(north)):
        first, second = kernels[event, 0], kernels[event, 1]
        for k in range(len(weights)):
            weights[k] = sums[event, 0] * mixtures[first, k] + sums[event, 1] * mixtures[second, k]
        row, column = min(int(north[event]), rows - 1), min(int(east[event]), columns - 1)
        y, x, squeeze = north[event] - row, east[event] - column, 1 / stretch[row]
        clearance, patch = min(y, 1 - y, x * squeeze, (1 - x) * squeeze), around[row, column]
        for k in range(narrow):
            if clearance * sharpness[k] > 3:
                patch[7] += weights[k]
                continue
            down, up = _below(-y * sharpness[k]), _below((y - 1) * sharpness[k])
            passed = 0.0
            for j in range(5):
                reached = _below((j - 1 - x) * squeeze * sharpness[k]) if j < 4 else 1.0
                weight, passed = weights[k] * (reached - passed), reached
                patch[j] += weight * down
                patch[5 + j] += weight * (1 - down - up)
                patch[10 + j] += weight * up

        other_row = min(max(row + (1 if y > 0.5 else -1), 0), rows - 1)
        beside = column + (1 if x > 0.5 else -1)
        beside = beside % columns if wraps else min(max(beside, 0), columns - 1)
        y, x = abs(y - 0.5), abs(x - 0.5)
        for k in range(layers.shape[2]):
            weight = weights[narrow + k]
            layers[row, column, k] += weight * (1 - y) * (1 - x)
            layers[row, beside, k] += weight * (1 - y) * x
            layers[other_row, column, k] += weight * y * (1 - x)
            layers[other_row, beside, k] += weight * y * x

    for row in range(rows):
        for column in range(columns):
            for cell in range(15):
                to_row, to_column = row + cell // 5 - 1, column + cell % 5 - 2
                if around[row, column, cell] and 0 <= to_row < rows:
                    to_column = to_column % columns if wraps else to_column
                    if 0 <= to_column < columns:
                        sharp[to_row, to_column] += max(around[row, column, cell], 0)
