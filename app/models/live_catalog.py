"""A catalog that changes in place, so that a new event does not copy the old ones."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.splicing import Spliced, Unchanged

# Changes are applied apart if working out the rows between them again would cost more than moving
# the rows after them once more.
MIN_ROWS_APART = 1024
MOVES_PER_REWORK = 64


class LiveCatalog:
    def __init__(self) -> None:
        self.catalog = Catalog.of()
        self._columns = [Spliced(column) for column in self.catalog.columns]

    def revise(self, added: Catalog, removed: Catalog) -> Iterator[Unchanged]:
        """Apply both, one stretch of time after another. Tells after each what it left alone."""
        times_us = np.sort(np.concatenate([added.time_us, removed.time_us]))
        if not len(times_us):
            return
        rows = self.catalog.time_us.searchsorted(times_us)
        worthwhile = MIN_ROWS_APART + (len(self.catalog) - rows[1:]) // MOVES_PER_REWORK
        cuts = np.flatnonzero(np.diff(rows) > worthwhile) + 1
        for first, end in pairwise([0, *cuts, len(times_us)]):
            span = times_us[first], times_us[end - 1] + 1
            yield self._apply(added.between(*span), removed.between(*span), span)

    def _apply(self, added: Catalog, removed: Catalog, span: tuple[int, int]) -> Unchanged:
        first, end = self.catalog.time_us.searchsorted(span).tolist()
        unchanged = Unchanged(first, len(self.catalog) - end)
        stretch = self.catalog[first:end] + added
        if len(removed):
            stretch = stretch[remaining(stretch.columns, removed.columns)]
        for column, rows in zip(self._columns, stretch.columns, strict=True):
            column.replace(unchanged, rows)
        self.catalog = Catalog(*(column.values for column in self._columns))
        return unchanged


def remaining(columns: Sequence[NDArray[Any]], removed: Sequence[NDArray[Any]]) -> Flags:
    """Which rows stay when one equal row goes for each of `removed`, which must all be there.

    Both are columns of numbers. The first holds the times, which in `columns` must be in order.
    """
    rows, gone = (np.column_stack(each[1:]) for each in (columns, removed))
    return _kept(np.ascontiguousarray(columns[0]), rows, np.ascontiguousarray(removed[0]), gone)


@compiled
def _kept(time_us: Ints, rows: Floats, gone_us: Ints, gone: Floats) -> Flags:
    kept = np.ones(len(rows), np.bool_)
    for index, values in enumerate(gone):
        row = int(np.searchsorted(time_us, gone_us[index]))
        while row < len(rows) and not (kept[row] and _same(rows[row], values)):
            row += 1
        if row == len(rows) or time_us[row] != gone_us[index]:
            raise ValueError("an event to remove is not in the catalog")
        kept[row] = False
    return kept


@compiled
def _same(one: Floats, other: Floats) -> bool:
    """An unknown depth equals itself."""
    differences = 0
    for k in range(len(one)):
        differences += one[k] != other[k] and not (np.isnan(one[k]) and np.isnan(other[k]))
    return differences == 0
