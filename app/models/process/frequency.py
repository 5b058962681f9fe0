"""A region's own frequency-magnitude distribution, learned as its events come.

For each magnitude bin it keeps how many events reached the bin and how many went on to the next.
Where those are few, the Gutenberg-Richter law decides. So the low end follows what the network
detects, and the tail never depends on the few large events that happened to be seen. A
shorter memory overrules a longer one the sooner, the more plainly the two differ.
"""

import math

import numpy as np

from app.models.process.ages import BLOCK
from app.models.process.parameters import Settings
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.compiled import compiled
from app.seismology.times import HOUR_US

LARGEST_MAGNITUDE = 10.0


class Frequencies:
    """`counts` is `(blocks + 1, memories, 2, bins)`: the state before each block of events."""

    def __init__(self, settings: Settings, mc: float) -> None:
        self.step = settings.magnitude_step
        self.bins = max(math.ceil((LARGEST_MAGNITUDE - mc) / self.step - MAGNITUDE_TOLERANCE), 2)
        self.no_counts = np.zeros((1, len(settings.magnitude_memories_hours), 2, self.bins))
        self._priors = (
            HOUR_US * np.array(settings.magnitude_memories_hours),
            HOUR_US * settings.break_hours,
            np.array(settings.magnitude_prior_events),
            np.array(settings.magnitude_surprise),
            10 ** (-settings.prior_b_value * self.step),
        )

    def survival(
        self, counts: Floats, time_us: Ints, tallies: Floats, rows: Ints
    ) -> tuple[Floats, Floats]:
        """`(rows, bins + 1)`: the share that reaches each bin, by the events before each row.

        `tallies` is each event's excess over Mc, the record's cut above Mc, and its weight. Also
        gives the state before each block that the rows pass.
        """
        return _replay(counts, time_us, tallies, rows, self.step, *self._priors)

    def rarity(self, survival: Floats, excess: Floats) -> Floats:
        """`-log10` of the share that reaches `excess`, row by row. It is `excess` if b is 1."""
        places = excess / self.step
        bins, rows = np.minimum(places.astype(int), self.bins - 1), np.arange(len(survival))
        lower, upper = np.log10(survival[rows, bins]), np.log10(survival[rows, bins + 1])
        return np.asarray((lower - upper) * (places - bins) - lower)


@compiled
def _replay(
    counts: Floats,
    time_us: Ints,
    tallies: Floats,
    rows: Ints,
    step: float,
    memories_us: Floats,
    break_us: float,
    prior_events: Floats,
    surprise: Floats,
    prior_share: float,
) -> tuple[Floats, Floats]:
    bins = counts.shape[3]
    survival = np.ones((len(rows), bins + 1))
    passed = np.zeros((max(rows.max() // BLOCK + 1 - len(counts), 0), *counts.shape[1:]))
    state, done = counts[0].copy(), 0
    for at, row in enumerate(rows):
        block = min(row // BLOCK, len(counts) - 1)
        if not block * BLOCK <= done <= row:
            state, done = counts[block].copy(), block * BLOCK
        for event in range(done, row):
            excess, cut, weight = tallies[event]
            top = int((excess + MAGNITUDE_TOLERANCE) / step)
            for memory in range(len(state)):
                elapsed_us = time_us[event] - time_us[max(event - 1, 0)]
                fading = elapsed_us / memories_us[memory] + (elapsed_us / break_us) ** 2
                state[memory] *= math.exp(-fading)
                for k in range(math.ceil((cut - MAGNITUDE_TOLERANCE) / step), min(top + 1, bins)):
                    state[memory, 0, k] += weight
                    state[memory, 1, k] += weight * (k < top)
            if (event + 1) % BLOCK == 0 and (event + 1) // BLOCK >= len(counts):
                passed[(event + 1) // BLOCK - len(counts)] = state
        done = row
        for k in range(bins):
            share = prior_share
            for memory, prior in enumerate(prior_events):
                reached, went_on = state[memory, 0, k], state[memory, 1, k]
                deviation = (went_on - reached * share) ** 2 / (reached * share * (1 - share) + 1)
                weight = prior / (1 + surprise[memory] * deviation)
                share = (went_on + weight * share) / (reached + weight)
            survival[at, k + 1] = survival[at, k] * share
    return survival, passed
