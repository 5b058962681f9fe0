"""Sums over earlier events by age, so that a forecast costs the same however long the history.

An event is shared between the two ages on either side of its own, in proportion. Whole blocks of
events that lie between two ages are taken from sums that are kept.
"""

import numpy as np

from app.seismology.arrays import Floats, Ints, Singles
from app.seismology.compiled import compiled, compiled_sums

BLOCK = 32


@compiled
def block_sums(time_us: Ints, weights: Singles) -> Floats:
    """`(blocks, 2, columns)`: the weights, and the weights times the time since the block began."""
    sums = np.zeros((len(time_us) // BLOCK, 2, weights.shape[1]))
    for event in range(len(sums) * BLOCK):
        block = event // BLOCK
        elapsed_us = float(time_us[event] - time_us[block * BLOCK])
        for column in range(weights.shape[1]):
            sums[block, 0, column] += weights[event, column]
            sums[block, 1, column] += weights[event, column] * elapsed_us
    return sums


@compiled
def stretch(time_us: Ints, ages_us: Ints, at_us: int, age: int) -> tuple[int, int, float, float]:
    """The rows older than age `age - 1` and no older than `age`; then `a` and `b`.

    `a - b * (time - at)` is the share of such a row that goes to `age`.
    """
    first = int(np.searchsorted(time_us, at_us - ages_us[age]))
    if age == 0:
        return first, int(np.searchsorted(time_us, at_us)), 1.0, 0.0
    slope = 1 / (ages_us[age] - ages_us[age - 1])
    end = int(np.searchsorted(time_us, at_us - ages_us[age - 1]))
    return first, end, -ages_us[age - 1] * slope, slope


@compiled_sums
def sums_by_age(
    time_us: Ints, weights: Singles, blocks: Floats, ages_us: Ints, moments_us: Ints
) -> Floats:
    """`(moments, ages, columns)`, of the events before each moment. `blocks` may be empty."""
    columns = weights.shape[1]
    sums = np.zeros((len(moments_us), len(ages_us), columns))
    whole, older = np.zeros(columns), np.zeros(columns)
    for moment, at_us in enumerate(moments_us):
        for age in range(len(ages_us)):
            event, end, offset, slope = stretch(time_us, ages_us, at_us, age)
            whole[:], older[:] = 0, 0
            while event < end:
                share, block = offset - slope * (time_us[event] - at_us), event // BLOCK
                if event % BLOCK == 0 and event + BLOCK <= end and block < len(blocks):
                    for k in range(columns):
                        whole[k] += blocks[block, 0, k]
                        older[k] += share * blocks[block, 0, k] - slope * blocks[block, 1, k]
                    event += BLOCK
                else:
                    for k in range(columns):
                        whole[k] += weights[event, k]
                        older[k] += share * weights[event, k]
                    event += 1
            for k in range(columns):
                sums[moment, age, k] += older[k]
                if age:
                    sums[moment, age - 1, k] += max(whole[k] - older[k], 0.0)
    return sums


@compiled_sums
def contributions(
    time_us: Ints, weights: Singles, ages_us: Ints, at_us: int, first_column: int, factors: Floats
) -> Floats:
    """Each event's part in the total of `factors * sums_by_age`, over columns from the first."""
    parts = np.zeros(len(time_us))
    for age in range(len(ages_us)):
        first, end, offset, slope = stretch(time_us, ages_us, at_us, age)
        older, younger = factors[age], factors[max(age - 1, 0)]
        if not (older.any() or younger.any()):
            continue
        for event in range(first, end):
            share, total = offset - slope * (time_us[event] - at_us), 0.0
            row = weights[event, first_column:]
            for k in range(len(older)):
                total += row[k] * (younger[k] + share * (older[k] - younger[k]))
            parts[event] = total
    return parts
