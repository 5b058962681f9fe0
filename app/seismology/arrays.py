"""Array types, and buffers that grow without copying on every append."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Buffer = TypeVar("Buffer", bound=NDArray[Any])


def with_room(buffer: Buffer, rows: int) -> Buffer:
    """`buffer` if it has at least `rows` rows, else a copy padded with zeros and room to spare."""
    if rows <= len(buffer):
        return buffer
    larger = np.zeros_like(buffer, shape=(rows + rows // 4 + 64, *buffer.shape[1:]))
    larger[: len(buffer)] = buffer
    return cast(Buffer, larger)
