"""The sheet's map and its plot of the decay, as coordinates for SVG."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app import geography
from app.advisories.schemas import Decay
from app.models.process import Forecast
from app.seismology.area import Area, Circle
from app.seismology.arrays import Floats
from app.seismology.catalog import Catalog
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.grid import Grid

SIDE = 400  # of the map
FRAME = 1.25  # the map's half width, in radii of the zone
CELLS_ACROSS = 60
SHADED_SHARES = (0.9, 0.75, 0.5)  # of the zone's expected events, within each shade
MAX_MARKERS, MAX_TOWNS = 400, 9
PLOT_WIDTH, PLOT_HEIGHT = 315, 345

Point = tuple[float, float]


class Map:
    """A square around a zone, in which a kilometre is as long eastward as northward."""

    def __init__(self, zone: Circle) -> None:
        self._zone = zone
        self._half_km = FRAME * zone.radius_km
        self._north = self._half_km / KM_PER_DEGREE
        self._east = min(self._north / math.cos(math.radians(zone.latitude)), 180)
        self._box = (
            zone.longitude - self._east,
            max(zone.latitude - self._north, -90),
            zone.longitude + self._east,
            min(zone.latitude + self._north, 90),
        )
        self.radius = SIDE / 2 / FRAME
        self.land = self._path(geography.land(self._box))
        self.lakes = self._path(geography.lakes(self._box))
        self.borders = self._path(geography.borders(self._box))
        self.scale_km = _round_below(self._half_km / 2)
        self.scale = round(self.scale_km / self._half_km * SIDE / 2, 1)

    def point(self, latitude: float, longitude: float) -> Point:
        east = (longitude - self._zone.longitude + 180) % 360 - 180
        x, y = self._projected([self._zone.longitude + east, latitude]).tolist()
        return x, y

    def markers(self, events: Catalog) -> list[tuple[float, float, float]]:
        """Place and radius of the largest events, the smallest of them first."""
        shown = events[np.argsort(events.magnitude, kind="stable")[-MAX_MARKERS:]]
        radii = 1 + 0.9 * (shown.magnitude - shown.magnitude.min(initial=10))
        rows = zip(shown.latitude, shown.longitude, radii.round(1).tolist(), strict=True)
        return [(*self.point(north, east), radius) for north, east, radius in rows]

    def towns(self) -> list[tuple[float, float, str]]:
        """The largest ones whose names neither overlap nor leave the map."""
        named: list[tuple[float, float, str]] = []
        for town in geography.towns(self._box, 5 * MAX_TOWNS):
            x, y = self.point(town.latitude, town.longitude)
            fits = 4 * len(town.name) < min(x, SIDE - x) and 20 < y < SIDE - 35
            if fits and all(
                abs(y - other_y) > 22 or abs(x - other_x) > 4 * len(town.name + name)
                for other_x, other_y, name in named
            ):
                named.append((x, y, town.name))
        return named[:MAX_TOWNS]

    def shades(self, forecast: Forecast) -> list[str]:
        """Paths around the fewest cells that hold each of `SHADED_SHARES`."""
        west, south, east, north = self._box
        area = Area.box(south=south, north=north, west=west, east=east)
        grid = Grid.over(area, max(2 * max(self._north, self._east / 2) / CELLS_ACROSS, 1e-4))
        middles = ((edges[1:] + edges[:-1]) / 2 for edges in grid.edges)
        cells = [each.ravel() for each in np.meshgrid(*middles, indexing="ij")]
        inside = self._zone.contains(*cells) & forecast.area.contains(*cells)
        expected = forecast.close_up(grid) * inside.reshape(grid.rows, grid.columns)
        ordered = np.sort(expected, axis=None)[::-1]
        least = ordered[np.cumsum(ordered).searchsorted(np.array(SHADED_SHARES) * ordered.sum())]
        return [self._cells(grid, (expected >= each) & (expected > 0)) for each in least]

    def _cells(self, grid: Grid, chosen: ArrayLike) -> str:
        """A rectangle for each run of chosen cells in a row."""
        rows, columns = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
        left, right = (grid.west + grid.cell_degrees * columns).reshape(-1, 2).T
        bottom = grid.south + grid.cell_degrees * rows[::2]
        top = bottom + grid.cell_degrees
        corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        return self._path(corners.transpose(2, 0, 1).tolist())

    def _projected(self, positions: ArrayLike) -> Floats:
        offsets = np.asarray(positions) - [self._zone.longitude, self._zone.latitude]
        return np.asarray(SIDE / 2 * (1 + offsets / [self._east, -self._north])).round(1)

    def _path(self, lines: list[list[list[float]]]) -> str:
        return "".join(_line(self._projected(line).tolist()) for line in lines)


@dataclass(frozen=True)
class Plot:
    """Chance against days ahead, both on logarithmic scales."""

    curve: str
    normal_y: float
    chances: list[tuple[float, float]]  # each tick's height and chance
    days: list[tuple[float, int]]


def plot(decay: Decay) -> Plot:
    chances = [each.probability for each in decay.days]
    lowest = math.floor(math.log10(max(min(*chances, decay.normal), 1e-6)))
    highest = max(math.ceil(math.log10(max(*chances, decay.normal, 1e-6))), lowest + 1)

    def x(day: int) -> float:
        return round(PLOT_WIDTH * math.log1p(day) / math.log1p(decay.days[-1].day), 1)

    def y(chance: float) -> float:
        exponent = math.log10(max(chance, 10.0**lowest))
        return round(PLOT_HEIGHT * (highest - exponent) / (highest - lowest), 1)

    return Plot(
        curve=_line([[x(each.day), y(each.probability)] for each in decay.days]),
        normal_y=y(decay.normal),
        chances=[(y(10.0**power), 10.0**power) for power in range(lowest, highest + 1)],
        days=[(x(day), day) for day in (0, 1, 3, 7, 30, 90, decay.days[-1].day)],
    )


def _line(points: list[list[float]]) -> str:
    return "M" + " ".join(f"{x:g},{y:g}" for x, y in points)


def _round_below(value: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that does not exceed `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return round(max(step * power for step in (1, 2, 5) if step * power <= value), 9)
