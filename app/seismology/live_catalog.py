"""A catalog that changes in place, so that a new event does not copy the old ones."""

import numpy as np

from app.seismology.arrays import with_room
from app.seismology.catalog import Catalog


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
        tail = _without(self.catalog[first:] + added, removed)
        size = first + len(tail)
        self._buffers = tuple(with_room(buffer, size) for buffer in self._buffers)
        for buffer, column in zip(self._buffers, tail.columns, strict=True):
            buffer[first:size] = column
        self.catalog = Catalog(*(buffer[:size] for buffer in self._buffers))
        return first


def _without(catalog: Catalog, removed: Catalog) -> Catalog:
    """`catalog` less one event for each of `removed`, which must all be in it."""
    if not len(removed):
        return catalog
    kept = np.ones(len(catalog), bool)
    firsts = catalog.time_us.searchsorted(removed.time_us)
    for row, gone in zip(firsts, zip(*removed.columns, strict=True), strict=True):
        while not kept[row] or any(
            column[row] != value and not np.isnan([column[row], value]).all()
            for column, value in zip(catalog.columns, gone, strict=True)
        ):
            row += 1
        kept[row] = False
    return catalog[kept]
