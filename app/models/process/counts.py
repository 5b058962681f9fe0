"""The distribution of a window's number of events, from its generating function."""

import math
from statistics import NormalDist

import numpy as np

from app.models.process.equations import Equations, Rates
from app.seismology.arrays import Flags, Floats, Ints

EXACT = 16  # counts below this come from a Fourier series
EULER = 7  # larger ones from Euler's summation with twice as many terms (Abate and Whitt 2006)
RATIO = 1.5  # between the larger counts that are worked out; the rest are interpolated
NODES = 25

_CIRCLE = 10 ** (-7 / (2 * EXACT)) * np.exp(-1j * np.pi * np.arange(EXACT + 1) / EXACT)
_TERMS = np.arange(2 * EULER + 1)
_POINTS = EULER * math.log(10) / 3 + 1j * np.pi * _TERMS
_DAMPING = np.cumsum([math.comb(EULER, k) / 2**EULER for k in range(EULER)])[::-1]
_WEIGHTS = 10 ** (EULER / 3) * (-1.0) ** _TERMS * np.concatenate([[0.5], np.ones(EULER), _DAMPING])
_SCORES = np.linspace(-5, 5, 201)
_LEVELS = np.array([NormalDist().cdf(score) for score in _SCORES])


def count_quantiles(equations: Equations, rates: Rates, counted: Floats, levels: Floats) -> Ints:
    """`(n, levels)`: the least count with at least that chance of not being passed.

    `rates` are of one window, and `counted` is `(bins, n)`, as in `Equations.chance_of_any`.
    """
    quantiles = np.zeros((counted.shape[1], len(levels)), np.int64)
    empty = 1 - equations.chance_of_any(rates, counted[None])[0]
    (columns,) = np.nonzero(empty < levels.max())
    found = _distributions(equations, rates, counted[:, columns], levels.max())
    wanted = np.interp(levels, _LEVELS, _SCORES)
    for column, counts, below in zip(columns, *found, strict=True):
        small = below[:EXACT].searchsorted(levels)
        # A count's logarithm is nearly linear in its normal score.
        logs = np.interp(wanted, np.interp(below, _LEVELS, _SCORES), np.log(counts + 0.5))
        quantiles[column] = np.where(small < EXACT, small, np.ceil(np.exp(logs) - 0.5))
    return quantiles


def _distributions(
    equations: Equations, rates: Rates, counted: Floats, highest: float
) -> tuple[Floats, Floats]:
    """For each column: counts, and the chance of at most each, until that passes `highest`."""

    def generating(columns: Flags, z: Floats) -> Floats:
        thinned = counted[:, columns, None] * (1 - z.reshape(len(z), -1))
        chances = equations.chance_of_any(rates, thinned.reshape(1, len(counted), -1), NODES)
        return np.reshape(1 - chances, (-1, *z.shape[1:]))

    # Far below the mean number of direct events there is no chance to speak of.
    lowest = (rates.direct @ counted)[0] * math.exp(-4 * rates.spread.item()) / 3
    counts = np.tile(np.arange(float(EXACT)), (len(lowest), 1))
    below = np.zeros_like(counts)
    if (is_small := lowest < EXACT).any():
        series = np.fft.irfft(generating(is_small, _CIRCLE[None]))[:, :EXACT]
        below[is_small] = (series / abs(_CIRCLE[0]) ** np.arange(EXACT)).cumsum(axis=1)
    while (is_open := (below[:, -1] < highest) & (counts[:, -1] < 1e12)).any():
        more = np.ceil(np.maximum(counts[:, -1], lowest)[:, None] * RATIO ** np.arange(1, 4))
        transform = generating(is_open, np.exp(-_POINTS / (more[is_open, :, None] + 0.5)))
        chances = np.ones_like(more)
        chances[is_open] = (transform / _POINTS).real @ _WEIGHTS
        counts, below = np.hstack([counts, more]), np.hstack([below, chances])
    return counts, np.maximum.accumulate(below, axis=1)
