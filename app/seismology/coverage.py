"""What was observed and what was not: one definition for the models, the status and the scores.

A gap is a silence far longer than the region's quiet spells. A cut is a stretch of the record with
no event near Mc, as in a file that starts at M3. Both are judged from earlier events alone.
"""

import math
from typing import Self

import numpy as np

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.compiled import compiled
from app.seismology.splicing import ALL_NEW, Spliced, Unchanged
from app.seismology.times import DAY_US, HOUR_US, WEEK_US, YEAR_US

QUIET_SPELLS = 12  # a Poisson process is silent for this many mean intervals once in 160,000
FEW_INTERVALS = 20  # with so few, twice as long a silence is believed
UNKNOWN_SILENCE_US = WEEK_US  # believed of a region about which nothing is known
SHORTEST_GAP_US = 6 * HOUR_US
SMALLEST_CUT = 0.5  # above Mc
CUT_EVENTS = 40  # a cut is judged on at least so many events, and on at least a week
CUT_EVIDENCE = 12  # events times their least excess: by chance once in 10 ** 12, if b is 1

# What is known at each event.
_HOURS, _SQUARES, _INTERVALS, _SINCE_GAP, _BELIEVABLE_US, _CUT = range(6)


class Coverage:
    """For a catalog that is already cut to an area and to Mc.

    `normal_per_day` is the region's usual rate, if a fit has found it.
    """

    def __init__(self, mc: float, normal_per_day: float | None = None) -> None:
        self._mc, self._first_us = float(mc), float(UNKNOWN_SILENCE_US)
        if normal_per_day:
            self._first_us = max(QUIET_SPELLS * DAY_US / normal_per_day, SHORTEST_GAP_US)
        self._time_us: Ints = np.empty(0, np.int64)
        self._state = Spliced[Floats](np.empty((0, 6)))
        self._gaps: Ints = np.empty((0, 2), np.int64)

    @classmethod
    def of(cls, catalog: Catalog, mc: float) -> Self:
        coverage = cls(mc)
        coverage.update(catalog)
        return coverage

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        head, time_us = unchanged.head, catalog.time_us
        self._time_us = time_us
        self._state.replace(Unchanged(head, 0), np.empty((len(catalog) - head, 6)))
        state = self._state.values
        _follow(state, time_us, catalog.magnitude, self._mc, self._first_us, head)
        rows = head + np.flatnonzero(state[head:, _SINCE_GAP] == 0)
        standing = self._gaps[self._gaps[:, 1] <= time_us[head - 1]] if head else self._gaps[:0]
        self._gaps = np.concatenate([standing, time_us[rows[:, None] - (1, 0)]])

    @property
    def cuts(self) -> Floats:
        """At each event, how far above Mc the record is cut; mostly 0."""
        return self._state.values[:, _CUT]

    def cut(self, at_us: int) -> float | None:
        """The magnitude at which the record is cut, if that is well above Mc."""
        seen = int(self._time_us.searchsorted(at_us))
        return round(self._mc + self.cuts[seen - 1], 2) if seen and self.cuts[seen - 1] else None

    def believable_silence_us(self, at_us: int) -> float:
        """A longer silence after the last event before `at_us` is a gap."""
        seen = int(self._time_us.searchsorted(at_us))
        return float(self._state.values[seen - 1, _BELIEVABLE_US]) if seen else math.inf

    def gaps(self, until_us: int) -> Ints:
        """`(gaps, 2)`: starts and ends, as known at `until_us`. One may still be open then."""
        closed = self._gaps[self._gaps[:, 1] < until_us]
        (heard_us,) = self.heard_until_us(np.array([until_us]))
        return np.vstack([closed, [heard_us, until_us]]) if heard_us < until_us else closed

    def heard_until_us(self, moments_us: Ints) -> Ints:
        """Each moment itself or, if it lies in what is by then a gap, just after the last event."""
        last = self._time_us.searchsorted(moments_us) - 1
        if not len(self._time_us):
            return moments_us
        last_us, believable_us = self._time_us[last], self._state.values[last, _BELIEVABLE_US]
        is_silent = (last >= 0) & (moments_us - last_us > believable_us)
        return np.where(is_silent, last_us + 1, moments_us)

    def unobserved(self, starts_us: Ints, hours: int, until_us: int) -> Flags:
        """Whether a gap, or the time before the record, takes over half of each window.

        A window of an hour that holds an event was observed. The others are not scored: that would
        reward forecasting a broken feed.
        """
        edges_us = np.stack([starts_us, starts_us + hours * HOUR_US])
        first_us = self._time_us[0] if len(self._time_us) else until_us
        lost_us = _within(self.gaps(until_us), edges_us) + np.minimum(edges_us - first_us, 0)
        before, after = self._time_us.searchsorted(edges_us)
        is_lost = lost_us[1] - lost_us[0] > hours * HOUR_US / 2
        return np.asarray(is_lost & ((hours > 1) | (before == after)))

    def observed_us(self, at_us: int) -> int:
        """How much time was observed before `at_us`, from the first event on."""
        return int(self.clock_us(self.heard_until_us(np.array([at_us])))[0])

    def clock_us(self, moments_us: Ints, heard_us: Ints | None = None) -> Ints:
        """Observed time since the first event, at moments that are no later than `heard_us`."""
        if not len(self._time_us):
            return np.zeros_like(moments_us)
        elapsed_us = np.maximum(moments_us - self._time_us[0], 0)
        return np.asarray(elapsed_us - self.lost_us(moments_us, heard_us))

    def lost_us(self, moments_us: Ints, heard_us: Ints | None = None) -> Ints:
        """The time in gaps before each moment, counting only those that had ended by `heard_us`."""
        ended = self._gaps[:, 1].searchsorted(moments_us if heard_us is None else heard_us)
        total_us = np.append(0, np.diff(self._gaps).cumsum())
        return np.asarray(np.minimum(_within(self._gaps, moments_us), total_us[ended]))


def _within(gaps: Ints, moments_us: Ints) -> Ints:
    """The time before each moment that lies in gaps."""
    if not len(gaps):
        return np.zeros_like(moments_us)
    last = np.maximum(gaps[:, 0].searchsorted(moments_us) - 1, 0)
    lengths_us = np.diff(gaps)[:, 0]
    before_us = (lengths_us.cumsum() - lengths_us)[last]
    return np.asarray(before_us + (moments_us - gaps[last, 0]).clip(0, lengths_us[last]))


@compiled
def _follow(
    state: Floats, time_us: Ints, magnitude: Floats, mc: float, first_us: float, first: int
) -> None:
    """The mean interval is weighted by time, so that the crowded hours of a sequence hardly count.

    A lone gap is left out of it. Gaps in a row show that the region is quieter than was thought.
    """
    for row in range(first, len(time_us)):
        hours, squares, intervals, since_gap = 0.0, 0.0, 0.0, math.inf
        if row:
            hours, squares, intervals, since_gap, believable_us, _ = state[row - 1]
            interval_us = float(time_us[row] - time_us[row - 1])
            is_gap = interval_us > believable_us
            if not is_gap or since_gap < 10:
                interval_us = min(interval_us, 4 * believable_us)
                kept = math.exp(-min(interval_us / YEAR_US, 0.02))
                hours = kept * hours + interval_us / HOUR_US
                squares = kept * squares + (interval_us / HOUR_US) ** 2
                intervals = kept * intervals + 1
            since_gap = 0 if is_gap else since_gap + 1
        quiet_us = HOUR_US * squares / max(2 * hours, 1e-9)
        believable_us = QUIET_SPELLS * quiet_us * (1 + FEW_INTERVALS / max(intervals, 4))
        # The first belief fades over as much observed time as it allows a silence to last.
        prior_us = first_us * math.exp(-hours * HOUR_US / first_us)
        believable_us = max(believable_us, prior_us, SHORTEST_GAP_US)
        cut = _cut(time_us, magnitude, mc, row)
        for column, value in enumerate((hours, squares, intervals, since_gap, believable_us, cut)):
            state[row, column] = value


@compiled
def _cut(time_us: Ints, magnitude: Floats, mc: float, row: int) -> float:
    least, events = math.inf, 0
    while events <= min(row, 50 * CUT_EVENTS):
        if events >= CUT_EVENTS and time_us[row] - time_us[row - events] > WEEK_US:
            break
        least, events = min(least, magnitude[row - events] - mc), events + 1
        if least < SMALLEST_CUT - MAGNITUDE_TOLERANCE:
            return 0.0
    return least if (events - 1) * least >= CUT_EVIDENCE else 0.0
