"""Cells of equal size in degrees, over an area."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from app.errors import InvalidInput
from app.seismology.area import Area
from app.seismology.arrays import Floats, Ints
from app.seismology.distances import KM_PER_DEGREE

MAX_CELLS = 600_000
MAX_ROWS = 1000
USUAL_CELLS = 40_000
USUAL_DEGREES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
TOLERANCE = 1e-6  # of a cell: 0.3 is on an edge of cells of 0.1


@dataclass(frozen=True)
class Grid:
    """Rows run north and columns east, over the date line if need be.

    Edges are multiples of `cell_degrees`. Each cell holds its southern and western edge.
    """

    area: Area
    cell_degrees: float
    west: float
    south: float
    rows: int
    columns: int

    @classmethod
    @lru_cache(maxsize=32)
    def over(cls, area: Area, cell_degrees: float | None = None) -> Self:
        west, south, east, north = area.bounds
        finest = math.sqrt(max(east - west, (north - south) / 4) * (north - south) / USUAL_CELLS)
        usual = next((size for size in USUAL_DEGREES if size >= finest), USUAL_DEGREES[-1])
        cell = usual if cell_degrees is None else cell_degrees
        if not 1e-4 <= cell <= 30:
            raise InvalidInput(f"cell_degrees: must lie between 0.0001 and 30, not {cell:g}")
        column, row = (math.floor(edge / cell + TOLERANCE) for edge in (west, south))
        columns = max(math.ceil(east / cell - TOLERANCE) - column, 1)
        rows = max(math.ceil(north / cell - TOLERANCE) - row, 1)
        if rows * columns > MAX_CELLS or rows > MAX_ROWS:
            raise InvalidInput(
                f"cell_degrees: {cell:g} gives {rows * columns:,} cells in {rows:,} rows here; the "
                f"limits are {MAX_CELLS:,} and {MAX_ROWS:,}. Ask for larger cells, as {usual:g}."
            )
        return cls(area, cell, round(column * cell, 9), round(row * cell, 9), rows, columns)

    @property
    def circles_the_globe(self) -> bool:
        return abs(self.columns * self.cell_degrees - 360) < TOLERANCE

    @cached_property
    def covered(self) -> Floats:
        """`(rows, columns)`: the share of each cell that lies in the area."""
        return self.area.shares_of_cells(*self.edges)

    @cached_property
    def edges(self) -> tuple[Floats, Floats]:
        """The latitudes and the longitudes that bound the cells."""
        starts = (self.south, self.rows), (self.west, self.columns)
        north, east = ((at + self.cell_degrees * np.arange(n + 1)).round(9) for at, n in starts)
        return north, east

    @cached_property
    def row_km2(self) -> Floats:
        """The size of one cell of each row."""
        heights = np.diff(np.sin(np.radians(self.edges[0].clip(-90, 90))))
        return np.asarray(KM_PER_DEGREE**2 * self.cell_degrees * np.degrees(heights))

    def places(self, latitude: Floats, longitude: Floats) -> tuple[Floats, Floats]:
        """How many cells north and east of the grid's corner each epicentre lies."""
        east = longitude - self.west + TOLERANCE * self.cell_degrees
        east -= 360 * np.floor(east / 360)
        return (latitude - self.south) / self.cell_degrees + TOLERANCE, east / self.cell_degrees

    def cells(self, latitude: Floats, longitude: Floats) -> tuple[Ints, Ints]:
        """The row and column of epicentres in the area."""
        north, east = (place.astype(np.int64) for place in self.places(latitude, longitude))
        return north.clip(0, self.rows - 1), east.clip(0, self.columns - 1)
