"""The rule miner: intervals of attributes that best pick out a class of rows.

A rule's objective is `hits - break_even * covered`: a row of the class earns `1 - break_even`,
any other costs `break_even`. So a rule gains only where its confidence exceeds `break_even`.
With the class's own share as `break_even`, this is weighted relative accuracy times the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.compiled import compiled

MAX_CONDITIONS = 3
EXACT_VALUES = {1: 1000, 2: 200, 3: 48}  # by number of attributes; see `mine_box`
ZOOM_VALUES = 12
TIE = 1e-9  # gains closer than this are equal, and the first found stands


@dataclass(frozen=True)
class Box:
    """A closed interval `(low, high)` for some attributes, by column number."""

    intervals: dict[int, tuple[float, float]]
    gain: float

    def covers(self, rows: Floats) -> Flags:
        inside = np.ones(len(rows), np.bool_)
        for column, (low, high) in self.intervals.items():
            inside &= (rows[:, column] >= low) & (rows[:, column] <= high)
        return inside


def intervals_between(lows: Floats, highs: Floats, max_width: float = np.inf) -> Floats:
    """Every `(low, high)` in order and no wider than `max_width`, `(intervals, 2)`."""
    low, high = (ends.ravel() for ends in np.meshgrid(lows, highs))
    allowed = (low <= high) & (high - low <= max_width + TIE)
    return np.column_stack([low[allowed], high[allowed]])


def best_box(rows: Floats, weights: Floats, candidates: dict[int, Floats]) -> Box | None:
    """The candidate interval of each given column (three at most) that encloses most weight.

    The search is exhaustive. NaN lies in no interval. None if no box has a positive gain.
    """
    if not all(len(intervals) for intervals in candidates.values()):
        return None
    columns = sorted(candidates, key=lambda column: len(candidates[column]))
    cells, spans, shape = np.zeros(len(rows), np.int64), [], []
    for column in columns:
        # A cell starts at each low and just past each high, so an interval is a run of cells.
        bounds = candidates[column].copy()
        bounds[:, 1] = np.nextafter(bounds[:, 1], np.inf)
        starts = np.unique(bounds)
        spans.append(starts.searchsorted(bounds, "right"))
        shape.append(len(starts) + 1)
        cells = cells * shape[-1] + starts.searchsorted(rows[:, column], "right")
    padding = MAX_CONDITIONS - len(columns)
    grid = np.bincount(cells, weights, np.prod(shape)).reshape([1] * padding + shape)
    sums = np.pad(grid, (1, 0)).cumsum(0).cumsum(1).cumsum(2)
    gain, chosen = _search(sums, *[np.array([[0, 1]])] * padding, *spans)
    if gain <= 0:
        return None
    ends = {c: candidates[c][i].tolist() for c, i in zip(columns, chosen[padding:], strict=True)}
    return Box({column: (low, high) for column, (low, high) in sorted(ends.items())}, gain)


def best_short_box(
    rows: Floats,
    weights: Floats,
    candidates: dict[int, Floats],
    *,
    max_conditions: int,
    condition_cost: float,
) -> Box | None:
    """`best_box` over every choice of a few columns; each forfeits a share of the gain."""
    boxes = (
        best_box(rows, weights, {column: candidates[column] for column in columns})
        for count in range(1, max_conditions + 1)
        for columns in combinations(candidates, count)
    )
    return max(
        filter(None, boxes),
        key=lambda box: box.gain * (1 - condition_cost) ** len(box.intervals),
        default=None,
    )


def mine_box(
    rows: Floats, in_class: Flags, *, break_even: float, max_widths: Sequence[float] | None = None
) -> Box | None:
    """The best rule with an interval for each column, from one value of the class to another.

    It is the exact optimum when the class has at most EXACT_VALUES distinct values per column.
    With more, it is the optimum on a grid of that many, refined around its ends down to single
    values until it gains no more.
    """
    weights = np.where(in_class, 1 - break_even, -break_even)
    widths = [np.inf] * rows.shape[1] if max_widths is None else max_widths
    values = [np.unique(column[~np.isnan(column)]) for column in rows[in_class].T]
    size = EXACT_VALUES[len(values)]
    grids = [_thinned(distinct, size) for distinct in values]
    candidates = {c: intervals_between(grid, grid, widths[c]) for c, grid in enumerate(grids)}
    box = best_box(rows, weights, candidates)
    reach = max(map(len, values)) // (size + 1)
    while box and reach:
        for column, ends in box.intervals.items():
            lows, highs = (_around(values[column], end, reach) for end in ends)
            candidates[column] = intervals_between(lows, highs, widths[column])
        closer = best_box(rows, weights, candidates)
        if closer and closer.gain > box.gain + TIE:
            box = closer
        else:
            reach //= ZOOM_VALUES // 4
    return box


def mine_class(
    rows: Floats,
    in_class: Flags,
    *,
    break_even: float,
    disjoint: int,
    max_widths: Sequence[float] | None = None,
    max_rules: int = 3,
    min_hits: int = 3,
) -> list[Box]:
    """A class's rules as Martínez-Álvarez and others state them, ordered along `disjoint`.

    Each is the best `mine_box` whose interval in column `disjoint` overlaps no earlier one's.
    One with fewer than `min_hits` is left out; the smallest published rule has three.
    """

    def best_in(gap: Ints) -> list[tuple[Box, Ints]]:
        box = mine_box(rows[gap], in_class[gap], break_even=break_even, max_widths=max_widths)
        return [(box, gap)] if box and (box.covers(rows) & in_class).sum() >= min_hits else []

    boxes: list[Box] = []
    waiting = best_in(np.arange(len(rows)))  # one for each gap between the intervals taken
    while waiting and len(boxes) < max_rules:
        waiting.sort(key=lambda found: found[0].gain)
        box, gap = waiting.pop()
        boxes.append(box)
        (low, high), values = box.intervals[disjoint], rows[gap, disjoint]
        waiting += best_in(gap[values < low]) + best_in(gap[values > high])
    return sorted(boxes, key=lambda box: box.intervals[disjoint])


def _thinned(values: Floats, size: int) -> Floats:
    picks: Ints = np.linspace(0, len(values) - 1, min(size, len(values))).round().astype(int)
    return values[picks]


def _around(values: Floats, end: float, reach: int) -> Floats:
    at = int(values.searchsorted(end))
    nearby = values[max(at - reach, 0) : at + reach + 1]
    return np.union1d(_thinned(nearby, ZOOM_VALUES), [end])


@compiled
def _search(
    sums: Floats, first: Ints, second: Ints, third: Ints
) -> tuple[float, tuple[int, int, int]]:
    """The largest total over one `[start, stop)` span of cells per axis, and which spans."""
    best, chosen = 0.0, (0, 0, 0)
    _, height, depth = sums.shape
    slab, hope = np.zeros((height, depth)), np.zeros(height)
    for i in range(len(first)):
        # No box in this slab gains more than its positive cells hold.
        for j in range(1, height):
            hope[j] = hope[j - 1]
            for k in range(1, depth):
                slab[j, k] = sums[first[i, 1], j, k] - sums[first[i, 0], j, k]
                hope[j] += max(slab[j, k] - slab[j - 1, k] - slab[j, k - 1] + slab[j - 1, k - 1], 0)
        for j in range(len(second)):
            start, stop = second[j, 0], second[j, 1]
            if hope[stop] - hope[start] <= best + TIE:
                continue
            # Nor more than the best run of cells along the third axis, candidate or not.
            run, lowest = 0.0, 0.0
            for k in range(depth):
                lowest = min(lowest, slab[stop, k] - slab[start, k])
                run = max(run, slab[stop, k] - slab[start, k] - lowest)
            if run <= best + TIE:
                continue
            for k in range(len(third)):
                near, far = third[k, 0], third[k, 1]
                gain = slab[stop, far] - slab[start, far] - slab[stop, near] + slab[start, near]
                if gain > best + TIE:
                    best, chosen = gain, (i, j, k)
    return best, chosen
