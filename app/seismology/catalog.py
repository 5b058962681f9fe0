"""Earthquakes as columns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.seismology.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    from app.seismology.area import Area

# M2.3 reaches a threshold of 23 * 0.1, also after a trip through float32.
MAGNITUDE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Catalog:
    """Earthquakes in order of time. Every one has a magnitude; an unknown depth is NaN."""

    time_us: Ints
    latitude: Floats
    longitude: Floats
    depth_km: Floats
    magnitude: Floats

    @classmethod
    def of(
        cls,
        time_us: ArrayLike = (),
        latitude: ArrayLike = (),
        longitude: ArrayLike = (),
        depth_km: ArrayLike = (),
        magnitude: ArrayLike = (),
    ) -> Self:
        """Sort columns into a catalog. Ties in time fall the same way whatever the input order."""
        times = np.asarray(time_us, np.int64)
        others = [np.asarray(c, np.float64) for c in (latitude, longitude, depth_km, magnitude)]
        if len(times) < 2:
            return cls(times, *others)
        order = times.argsort(kind="stable")  # linear on columns that are nearly in order
        if len(ties := np.flatnonzero(times[order[1:]] == times[order[:-1]])):
            tied = np.union1d(ties, ties + 1)
            rows = order[tied]
            order[tied] = rows[np.lexsort([column[rows] for column in (*others, times)])]
        return cls(times[order], *(column[order] for column in others))

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self.time_us, self.latitude, self.longitude, self.depth_km, self.magnitude

    def __len__(self) -> int:
        return len(self.time_us)

    def __getitem__(self, rows: slice | Flags | Ints) -> Self:
        return type(self)(*(column[rows] for column in self.columns))

    def __add__(self, other: Self) -> Self:
        return self.of(*map(np.concatenate, zip(self.columns, other.columns, strict=True)))

    def between(self, start_us: int | None, end_us: int | None) -> Self:
        """The events in `[start, end)`; None leaves that side open."""
        first = None if start_us is None else self.time_us.searchsorted(start_us)
        last = None if end_us is None else self.time_us.searchsorted(end_us)
        return self[first:last]

    def reaching(self, magnitude: float) -> Self:
        return self[self.magnitude >= magnitude - MAGNITUDE_TOLERANCE]

    def inside(self, area: "Area") -> Self:
        return self[area.contains(self.latitude, self.longitude)]
