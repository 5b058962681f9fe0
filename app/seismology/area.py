"""Parts of the globe: a region's area, and a circle around a place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import shapely

from app.seismology.arrays import Flags, Floats
from app.seismology.distances import EARTH_RADIUS_KM, KM_PER_DEGREE, positions_km

MARGIN = 0.01  # of the outline's diagonal, so that an event just past the outermost one counts
MIN_MARGIN_DEGREES = 0.02
SAMPLE_POINTS = 4096


class Located(Protocol):
    @property
    def latitude(self) -> float: ...

    @property
    def longitude(self) -> float: ...


def epicentres(events: Sequence[Located]) -> Floats:
    """Latitudes and longitudes, `(2, events)`."""
    return np.reshape([(event.latitude, event.longitude) for event in events], (-1, 2)).T


@dataclass(frozen=True)
class Circle:
    latitude: float
    longitude: float
    radius_km: float

    @property
    def km2(self) -> float:
        angle = min(self.radius_km / EARTH_RADIUS_KM, math.pi)
        return 4 * math.pi * (EARTH_RADIUS_KM * math.sin(angle / 2)) ** 2

    def distances_km(self, position_km: Floats) -> Floats:
        """Along the ground, from the centre to each of `positions_km`."""
        (centre,) = positions_km(np.array([self.latitude]), np.array([self.longitude]))
        cosines = (position_km @ centre / EARTH_RADIUS_KM**2).clip(-1, 1)
        return np.asarray(EARTH_RADIUS_KM * np.arccos(cosines))

    def contains(self, latitude: Floats, longitude: Floats) -> Flags:
        return self.distances_km(positions_km(latitude, longitude)) <= self.radius_km

    def points(self) -> tuple[Floats, Floats]:
        """Latitudes and longitudes, spread evenly over the circle."""
        outward, turns = _lattice()
        half = math.sin(min(self.radius_km / EARTH_RADIUS_KM, math.pi) / 2)
        angle, bearing = 2 * np.arcsin(half * np.sqrt(outward)), 2 * np.pi * turns
        sine, cosine = (f(math.radians(self.latitude)) for f in (math.sin, math.cos))
        ahead = np.sin(angle) * np.cos(bearing)
        north = np.arcsin((sine * np.cos(angle) + cosine * ahead).clip(-1, 1))
        east = np.arctan2(np.sin(angle) * np.sin(bearing), cosine * np.cos(angle) - sine * ahead)
        return np.degrees(north), self.longitude + np.degrees(east)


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
    def world(cls) -> Self:
        return cls.box(south=-90, north=90, west=-180, east=180)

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
    def km2(self) -> float:
        longitude, latitude = shapely.get_coordinates(self._polygon.segmentize(0.5)).T
        flattened = np.column_stack([longitude, np.degrees(np.sin(np.radians(latitude)))])
        return float(KM_PER_DEGREE**2 * shapely.Polygon(flattened).area)

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """Latitudes and longitudes, spread evenly over the area."""
        latitude, longitude = self.placed(*_lattice())
        inside = self.contains(latitude, longitude)
        return latitude[inside], longitude[inside]

    def placed(self, north: Floats, east: Floats) -> tuple[Floats, Floats]:
        """Turn numbers that are even over 0 to 1 into places that are even over the bounds."""
        west, south, far_east, far_north = self.bounds
        low, high = np.sin(np.radians([south, far_north]))
        return np.degrees(np.arcsin(low + north * (high - low))), west + east * (far_east - west)

    def share_of(self, circle: Circle) -> float:
        """How much of the circle lies in the area, to about a thousandth of the smaller one."""
        if circle.km2 <= self.km2:
            return float(self.contains(*circle.points()).mean())
        return float(circle.contains(*self.points).mean()) * self.km2 / circle.km2

    def shares_of_cells(self, latitudes: Floats, longitudes: Floats) -> Floats:
        """`(rows, columns)`: how much of each cell between these edges lies in the area."""
        corners = shapely.intersects_xy(self._polygon, longitudes, latitudes[:, None])
        inside = np.lib.stride_tricks.sliding_window_view(corners, (2, 2)).mean(axis=(2, 3))
        crossed = (inside > 0) & (inside < 1)
        outline = self._polygon.segmentize((latitudes[1] - latitudes[0]) / 8)
        x, y = shapely.get_coordinates(outline).T
        crossed[latitudes[1:-1].searchsorted(y), longitudes[1:-1].searchsorted(x)] = True
        row, column = np.nonzero(crossed)
        cells = shapely.box(
            longitudes[column], latitudes[row], longitudes[column + 1], latitudes[row + 1]
        )
        overlap = shapely.area(shapely.intersection(cells, self._polygon))
        inside[crossed] = (overlap / shapely.area(cells)).round(9)
        return np.asarray(inside)

    @cached_property
    def _polygon(self) -> shapely.Polygon:
        polygon = shapely.Polygon(self.outline)
        shapely.prepare(polygon)
        return polygon


def _east_of(west: float, longitude: Floats) -> Floats:
    """The same meridians, written in `[west, west + 360)`."""
    return np.asarray(longitude - 360 * np.floor((longitude - west) / 360))


def _lattice() -> tuple[Floats, Floats]:
    """Fibonacci's points in the unit square, which cover it more evenly than random ones."""
    steps = np.arange(SAMPLE_POINTS) + 0.5
    return steps / SAMPLE_POINTS, steps * (math.sqrt(5) - 1) / 2 % 1
