"""All of history in one small state: sums over earlier events, decayed at many rates."""

import math
from collections.abc import Sequence

import numpy as np

from app.seismology.arrays import Floats, Ints
from app.seismology.compiled import compiled
from app.seismology.splicing import Spliced, Unchanged
from app.seismology.times import HOUR_US

TAPER_HOURS = 3 * 8766.0
LOG_STEP = 0.75
GRID_PER_HOUR = np.exp(np.arange(math.log(1e-7), math.log(1e4), LOG_STEP))
RATES_PER_HOUR = GRID_PER_HOUR + 1 / TAPER_HOURS
BLOCK_EVENTS = 128  # on average
TYPICAL_PERIODS = 24


def omori_weights(c_hours: float, p: float) -> Floats:
    """Weights that sum `exp(-RATES_PER_HOUR * t)` to `(t + c) ** -p * exp(-t / TAPER_HOURS)`.

    This is the trapezoid rule on the Laplace transform of the power law.
    """
    logs = p * np.log(GRID_PER_HOUR) - GRID_PER_HOUR * c_hours - math.lgamma(p)
    return np.asarray(LOG_STEP * np.exp(logs))


def typical_inflow(time_us: Ints, weights: Floats) -> tuple[float, ...]:
    """Each weight per hour, as the median over equal periods, which sequences hardly move."""
    hours = (time_us - time_us[0]) / HOUR_US
    sums = [np.histogram(hours, TYPICAL_PERIODS, weights=weight)[0] for weight in weights.T]
    return tuple(np.median(sums, axis=1) * TYPICAL_PERIODS / hours[-1])


class DecayedSums:
    """Several weights of each event, summed over the events before any moment.

    The state is kept at the end of every block of events, so that any moment costs a short replay.
    Each block's own sums are kept too, so that a late event costs the replay of its block alone.
    The unknown time before the first event is taken to have had a steady inflow of each weight, so
    that a short history reads as ordinary and not as silent.
    """

    def __init__(self, rates_per_hour: Floats, inflow_per_hour: Sequence[float]) -> None:
        steady = np.outer(inflow_per_hour, 1 / rates_per_hour)[None]
        self._rates = rates_per_hour
        self._time_us = np.empty(0, np.int64)
        self._weights = Spliced[Floats](np.empty((0, len(inflow_per_hour))))
        self._ends_us = Spliced[Ints](np.empty(0, np.int64))  # each block's last moment
        self._own = Spliced[Floats](steady[:0].copy())
        self._checkpoints = Spliced[Floats](steady)  # before each block, and after the last

    def update(self, time_us: Ints, unchanged: Unchanged, weights: Floats) -> None:
        """Take the times of all events, and the weights of those that are not `unchanged`."""
        self._time_us = time_us
        self._weights.replace(unchanged, weights)

        # Events of one moment share a block, so a change reaches to its neighbours on both sides.
        (head, tail), known_us = unchanged, self._ends_us.values
        before = int(known_us.searchsorted(time_us[head - 1])) if head else 0
        last = int(known_us.searchsorted(time_us[-tail], "right")) if tail else len(known_us)
        standing = Unchanged(before, max(len(known_us) - last - 1, 0))
        first = time_us.searchsorted(known_us[before - 1], "right") if before else 0
        end = time_us.searchsorted(known_us[last], "right") if standing.tail else len(time_us)

        ends_us, own = _blocks(time_us[first:end], self._weights.values[first:end], self._rates)
        self._ends_us.replace(standing, ends_us)
        self._own.replace(standing, own)
        self._checkpoints.replace(Unchanged(before + 1, 0), self._own.values[before:])
        _accumulate(self._checkpoints.values, self._ends_us.values, time_us, self._rates, before)

    def at(self, starts_us: Ints) -> Floats:
        """`(starts, weights, rates)`. Starts in rising order are the quickest."""
        kept = self._checkpoints.values, self._ends_us.values
        return _sums(*kept, self._time_us, self._weights.values, self._rates, starts_us)


@compiled
def _fade(state: Floats, rates: Floats, elapsed_us: int) -> None:
    hours = elapsed_us / HOUR_US
    for k in range(len(rates)):
        x = rates[k] * hours
        if x < 0.002:  # most rates are slow, and there the series is as exact and much quicker
            kept = 1 - x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24))))
        else:
            kept = math.exp(-x) if x < 40 else 0.0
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
def _blocks(time_us: Ints, weights: Floats, rates: Floats) -> tuple[Ints, Floats]:
    """The last moment and the own sums of each block that these events complete.

    A hash of its time decides whether an event ends a block. So a late event moves no other
    block's bounds, and the sums come out the same, to the last bit, in any order of arrival.
    """
    hashed = (time_us.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
    ends_us = time_us[hashed % np.uint64(BLOCK_EVENTS) == 0]
    own, count, first = np.zeros((len(ends_us), weights.shape[1], len(rates))), 0, 0
    for end_us in ends_us:
        end = int(np.searchsorted(time_us, end_us, "right"))
        if first < end:
            _replay(own[count], time_us, weights, rates, first, end)
            ends_us[count], count, first = end_us, count + 1, end
    return ends_us[:count], own[:count]


@compiled
def _accumulate(
    checkpoints: Floats, ends_us: Ints, time_us: Ints, rates: Floats, first: int
) -> None:
    """From block `first` on, add to a block's own sums what is left of those before it."""
    for block in range(first, len(ends_us)):
        left = checkpoints[block].copy()
        _fade(left, rates, ends_us[block] - (ends_us[block - 1] if block else time_us[0]))
        checkpoints[block + 1] += left


@compiled
def _sums(
    checkpoints: Floats,
    ends_us: Ints,
    time_us: Ints,
    weights: Floats,
    rates: Floats,
    starts_us: Ints,
) -> Floats:
    sums = np.empty((len(starts_us), checkpoints.shape[1], len(rates)))
    state, done = checkpoints[0].copy(), 0
    for row in range(len(starts_us)):
        earlier = int(np.searchsorted(time_us, starts_us[row]))
        block = int(np.searchsorted(ends_us, starts_us[row]))
        first = int(np.searchsorted(time_us, ends_us[block - 1], "right")) if block else 0
        if not first < done <= earlier:
            state, done = checkpoints[block].copy(), first
        _replay(state, time_us, weights, rates, done, earlier)
        done = earlier
        sums[row] = state
        if earlier:
            _fade(sums[row], rates, starts_us[row] - time_us[earlier - 1])
    return sums
