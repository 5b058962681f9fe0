"""The distribution of a window's number of events, from its generating function."""

import math
from statistics import NormalDist

import numpy as np

from app.models.process.equations import Equations, Rates
from app.seismology.arrays import Floats, Ints

EXACT = 16  # counts below this come from a Fourier series
EULER = 7  # larger ones from Euler's summation with twice as many terms (Abate and Whitt 2006)
RATIO = math.sqrt(2)  # between the larger counts that are worked out; the rest are interpolated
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
    for column in np.flatnonzero(empty < levels.max()):
        counts, below = _distribution(equations, rates, counted[:, column, None], levels.max())
        small = below[:EXACT].searchsorted(levels)
        # A count's logarithm is nearly linear in its normal score.
        wanted, scores = (np.interp(chances, _LEVELS, _SCORES) for chances in (levels, below))
        large = np.exp(np.interp(wanted, scores, np.log(counts + 0.5))) - 0.5
        quantiles[column] = np.where(small < EXACT, small, np.ceil(large))
    return quantiles


def _distribution(
    equations: Equations, rates: Rates, counted: Floats, highest: float
) -> tuple[Floats, Floats]:
    """Counts, and the chance of at most each, until that passes `highest`."""

    def generating(z: Floats) -> Floats:
        thinned = (counted * (1 - z.ravel()))[None]
        return np.reshape(1 - equations.chance_of_any(rates, thinned, NODES), z.shape)

    series = np.fft.irfft(generating(_CIRCLE))[:EXACT] / abs(_CIRCLE[0]) ** np.arange(EXACT)
    counts, below = np.arange(float(EXACT)), series.cumsum()
    # Far below the mean number of direct events there is no chance to speak of.
    lowest = (rates.direct @ counted).item() * math.exp(-5 * rates.spread.item()) / 4
    begin = max(EXACT, lowest)
    while below[-1] < highest and begin < 1e12:
        more = np.ceil(begin * RATIO ** np.arange(1, 7))
        transform = generating(np.exp(-_POINTS / (more[:, None] + 0.5))) / _POINTS
        counts, below = np.append(counts, more), np.append(below, transform.real @ _WEIGHTS)
        begin = more[-1]
    return counts, np.maximum.accumulate(below)
