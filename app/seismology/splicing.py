"""Arrays whose rows are replaced in place, so that a change costs little however long they are."""

from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = TypeVar("Array", bound=NDArray[Any])


class Unchanged(NamedTuple):
    """How many rows at either end a change has left as they were."""

    head: int
    tail: int

    def changed(self, rows: int) -> slice:
        """What lies between them, in an array of that many rows."""
        return slice(self.head, rows - self.tail)


ALL_NEW = Unchanged(0, 0)


class Spliced(Generic[Array]):
    """`values` is a view: the next `replace` changes it."""

    def __init__(self, values: Array) -> None:
        self.values = self._buffer = values

    def detach(self) -> None:
        """Leave the views that were given out as they are, whatever is replaced from now on."""
        self._buffer = np.empty_like(self._buffer)
        self._buffer[: len(self.values)] = self.values
        self.values = cast(Array, self._buffer[: len(self.values)])

    def replace(self, unchanged: Unchanged, rows: Array) -> None:
        """Put `rows`, however many, between the unchanged ones."""
        head, tail = unchanged
        old, size = self.values, head + len(rows) + tail
        if size > len(self._buffer):
            shape = 2 * size + 64, *old.shape[1:]
            self._buffer = cast(Array, np.empty_like(old, shape=shape))
            self._buffer[:head] = old[:head]
        self.values = cast(Array, self._buffer[:size])
        if tail:  # NumPy would copy overlapping rows twice
            self.values[-tail:].data.cast("B")[:] = old[-tail:].data.cast("B")
        self.values[unchanged.changed(size)] = rows
