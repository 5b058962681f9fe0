"""All of history in one small state: sums over earlier events, decayed at many rates."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from app.seismology.arrays import Floats, Ints, with_room
from app.seismology.compiled import compiled
from app.seismology.times import HOUR_US

TAPER_HOURS = 3 * 8766.0
LOG_STEP = 0.75
GRID_PER_HOUR = np.exp(np.arange(math.log(1e-7), math.log(1e4), LOG_STEP))
RATES_PER_HOUR = GRID_PER_HOUR + 1 / TAPER_HOURS
CHECKPOINT_EVENTS = 128
TYPICAL_PERIODS = 24


def omori_weights(c_hours: float, p: float) -> Floats:
    """Weights that sum `exp(-RATES_PER_HOUR * t)` to `(t + c) ** -p * exp(-t / TAPER_HOURS)`.

    This is the trapezoid rule on the Laplace transform of the power law.
    """
    logs = p * np.log(GRID_PER_HOUR) - GRID_PER_HOUR * c_hours - gammaln(p)
    return np.asarray(LOG_STEP * np.exp(logs))


def typical_inflow(time_us: Ints, weights: Floats) -> tuple[float, ...]:
    """Each weight per hour, as the median over equal periods, which sequences hardly move."""
    hours = (time_us - time_us[0]) / HOUR_US
    sums = [np.histogram(hours, TYPICAL_PERIODS, weights=weight)[0] for weight in weights.T]
    return tuple(np.median(sums, axis=1) * TYPICAL_PERIODS / hours[-1])


class DecayedSums:
    """Several weights of each event, summed over the events before any moment.

    The state is kept at every `CHECKPOINT_EVENTS`-th event, so that any moment costs a short
    replay. The unknown time before the first event is taken to have had a steady inflow of each
    weight, so that a short history reads as ordinary and not as silent.
    """

    def __init__(self, rates_per_hour: Floats, inflow_per_hour: Sequence[float]) -> None:
        self._rates = rates_per_hour
        self._time_us = np.empty(0, np.int64)
        self._weights = np.empty((0, len(inflow_per_hour)))
        self._checkpoints = np.outer(inflow_per_hour, 1 / rates_per_hour)[None]

    def update(self, time_us: Ints, first_changed: int, weights: Floats) -> None:
        """Take the times of all events, and the weights of those from `first_changed` on."""
        self._time_us = time_us
        self._weights = with_room(self._weights, len(time_us))
        self._weights[first_changed : len(time_us)] = weights
        self._checkpoints = with_room(self._checkpoints, len(time_us) // CHECKPOINT_EVENTS + 1)
        _renew(self._checkpoints, time_us, self._weights, self._rates, first_changed)

    def at(self, starts_us: Ints) -> Floats:
        """`(starts, weights, rates)`. Starts in rising order are the quickest."""
        return _sums(self._checkpoints, self._time_us, self._weights, self._rates, starts_us)


@compiled
def _fade(state: Floats, rates: Floats, elapsed_us: int) -> None:
    for k in range(len(rates)):
        exponent = rates[k] * elapsed_us / HOUR_US
        kept = math.exp(-exponent) if exponent < 40 else 0.0
        for weight in range(len(state)):
            state[weight, k] *= kept


@compiled
def _replay(
    state: Floats, time_us: Ints, weights: Floats, rates: Floats, first: int, last: int
) -> None:
    """Carry `state` from just after event `first - 1` to just after event `last - 1`."""
    for event in range(first, last):
        _fade(state, rates, time_us[event] - time_us[max(event - 1, 0)])
        for weight in range(len(state)):
            for k in range(len(rates)):
                state[weight, k] += weights[event, weight]


@compiled
def _renew(
    checkpoints: Floats, time_us: Ints, weights: Floats, rates: Floats, first_changed: int
) -> None:
    for block in range(first_changed // CHECKPOINT_EVENTS, len(time_us) // CHECKPOINT_EVENTS):
        first = block * CHECKPOINT_EVENTS
        checkpoints[block + 1] = checkpoints[block]
        _replay(checkpoints[block + 1], time_us, weights, rates, first, first + CHECKPOINT_EVENTS)


@compiled
def _sums(
    checkpoints: Floats, time_us: Ints, weights: Floats, rates: Floats, starts_us: Ints
) -> Floats:
    sums = np.empty((len(starts_us), checkpoints.shape[1], len(rates)))
    state, done = checkpoints[0].copy(), 0
    for row in range(len(starts_us)):
        earlier = int(np.searchsorted(time_us, starts_us[row]))
        block = earlier // CHECKPOINT_EVENTS
        if not block * CHECKPOINT_EVENTS <= done <= earlier:
            state, done = checkpoints[block].copy(), block * CHECKPOINT_EVENTS
        _replay(state, time_us, weights, rates, done, earlier)
        done = earlier
        sums[row] = state
        if earlier:
            _fade(sums[row], rates, starts_us[row] - time_us[earlier - 1])
    return sums
