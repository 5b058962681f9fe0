"""The distribution of a window's largest magnitude."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from app.seismology.arrays import Floats
from app.seismology.windows import STEP, STEPS

SURE_HAZARD = 3.0  # a probability of 0.95
TEMPER = 4.0  # the part beyond it is taken as uncertain, with a gamma law of this shape
MAX_HAZARD = 16.0  # a probability of 0.9999999
TAIL_STEPS = 20  # how far past the last threshold the slope of the last step is carried on
FLATTEST_TAIL = -1.0  # of the log hazard per step; a b-value of 0.87
LARGEST_MAGNITUDE = 9.5  # ever recorded

_KNOTS = np.append(STEPS, STEPS[-1] + TAIL_STEPS * STEP)


def probability_of(hazard: Floats) -> Floats:
    """`1 - exp(-hazard)`, except that certainty is neared slowly.

    A hazard of 30 would rule out an empty hour, but a network can fail and a sequence can stop.
    """
    beyond = TEMPER * np.log1p(np.maximum(hazard - SURE_HAZARD, 0) / TEMPER)
    return np.asarray(-np.expm1(-np.minimum(np.minimum(hazard, SURE_HAZARD) + beyond, MAX_HAZARD)))


def by_bin(hazard: Floats) -> Floats:
    """What each magnitude bin adds to a hazard whose last axis holds the thresholds."""
    bins = hazard.copy()
    bins[..., :-1] -= hazard[..., 1:]
    return bins


def from_bin_on(bins: Floats) -> Floats:
    """The inverse of `by_bin`."""
    return bins[..., ::-1].cumsum(axis=-1)[..., ::-1]


@dataclass(frozen=True, eq=False)
class Distribution:
    """Given by its hazard, `-log P(no event reaches m)`, at each threshold m.

    Between thresholds the hazard is log-linear, as under the Gutenberg-Richter law.
    """

    mc: float
    hazard: Floats

    @cached_property
    def exceedance(self) -> Floats:
        """P(largest magnitude >= m) at each threshold."""
        return probability_of(self.hazard)

    def probabilities(self, magnitudes: ArrayLike) -> Floats:
        """P(largest magnitude >= m), for magnitudes of Mc and above."""
        return probability_of(np.exp(np.interp(np.asarray(magnitudes, float), *self._curve)))

    def probability(self, magnitude: float) -> float:
        return float(self.probabilities(magnitude))

    def quantile(self, share: float) -> float:
        """The magnitude below which `share` of the outcomes lie, given that one reaches Mc.

        `share` is 0.05 or more, which keeps the hazard sought below SURE_HAZARD.
        """
        magnitudes, log_hazard = self._curve
        wanted = math.log(-math.log1p((share - 1) * self.exceedance[0]))
        return min(float(np.interp(-wanted, -log_hazard, magnitudes)), LARGEST_MAGNITUDE)

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        """Magnitudes and their log hazards: the thresholds, and one point far beyond."""
        logs = np.log(self.hazard).tolist()
        far = logs[-1] + TAIL_STEPS * min(logs[-1] - logs[-2], FLATTEST_TAIL)
        return self.mc + _KNOTS, np.array([*logs, far])
