"""A catalog that changes in place, so that a new event does not copy the old ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.seismology.arrays import Flags, Floats, Ints, with_room
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled


class LiveCatalog:
    def __init__(self) -> None:
        self.catalog = Catalog.of()
        self._buffers = self.catalog.columns

    def revise(self, added: Catalog, removed: Catalog) -> int | None:
        """Apply both, and give the first row that changed, or None if there was nothing to do."""
        earliest_us = [change.time_us[0] for change in (added, removed) if len(change)]
        if not earliest_us:
            return None
        first = int(self.catalog.time_us.searchsorted(min(earliest_us)))
        tail = self.catalog[first:] + added
        if len(removed):
            tail = tail[remaining(tail.columns, removed.columns)]
        size = first + len(tail)
        self._buffers = tuple(with_room(buffer, size) for buffer in self._buffers)
        for buffer, column in zip(self._buffers, tail.columns, strict=True):
            buffer[first:size] = column
        self.catalog = Catalog(*(buffer[:size] for buffer in self._buffers))
        return first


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
