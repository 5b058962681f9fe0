"""The part of the globe that a model was fitted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import shapely

from app.seismology.arrays import Flags, Floats

MARGIN = 0.01  # of the outline's diagonal, so that an event just past the outermost one counts
MIN_MARGIN_DEGREES = 0.02


class Located(Protocol):
    @property
    def latitude(self) -> float: ...

    @property
    def longitude(self) -> float: ...


def epicentres(events: Sequence[Located]) -> Floats:
    """Latitudes and longitudes, `(2, events)`."""
    return np.reshape([(event.latitude, event.longitude) for event in events], (-1, 2)).T


@dataclass(frozen=True)
class Area:
    """A polygon of (longitude, latitude) corners. Past the date line, longitudes run over 180."""

    outline: tuple[tuple[float, float], ...]

    @classmethod
    def box(cls, *, south: float, north: float, west: float, east: float) -> Self:
        """A box that runs eastward from `west`, across the date line if `east` is smaller."""
        east += 360 * (east < west)
        return cls(((west, south), (east, south), (east, north), (west, north)))

    @classmethod
    def around(cls, latitude: Floats, longitude: Floats) -> Self:
        """The convex hull of epicentres, with a small margin."""
        meridians = np.unique(longitude)
        west = meridians[np.argmax(np.diff(meridians, prepend=meridians[-1] - 360))]
        points = np.column_stack([_east_of(west, longitude), latitude])
        margin = max(MARGIN * float(np.hypot(*np.ptp(points, axis=0))), MIN_MARGIN_DEGREES)
        hull = shapely.linestrings(points).convex_hull.buffer(margin).simplify(margin / 4)
        corners = np.round(hull.exterior.coords[:-1], 3)
        return cls(tuple((float(x), float(np.clip(y, -90, 90))) for x, y in corners))

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north, with west < east."""
        west, south, east, north = self._polygon.bounds
        return west, south, east, north

    def contains(self, latitude: Floats, longitude: Floats) -> Flags:
        """Whether each epicentre is inside or on the outline."""
        unwrapped = _east_of(self.bounds[0], longitude)
        return np.asarray(shapely.intersects_xy(self._polygon, unwrapped, latitude))

    def holds(self, events: Sequence[Located]) -> Flags:
        """`contains`, for events one by one."""
        return self.contains(*epicentres(events))

    @cached_property
    def _polygon(self) -> shapely.Polygon:
        polygon = shapely.Polygon(self.outline)
        shapely.prepare(polygon)
        return polygon


def _east_of(west: float, longitude: Floats) -> Floats:
    """The same meridians, written in `[west, west + 360)`."""
    return np.asarray(longitude - 360 * np.floor((longitude - west) / 360))
