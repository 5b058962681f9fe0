"""The forecast as a map and as simulated catalogs, in the formats that other programs read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import orjson
import polars as pl

from app.errors import InvalidInput
from app.forecasts.outlook import Outlook, require_between
from app.forecasts.schemas import MapAbout, MapFormat
from app.formats import csep
from app.models.process import Forecast
from app.seismology.arrays import Floats
from app.seismology.grid import Grid
from app.seismology.outliers import LARGEST_KNOWN
from app.seismology.times import to_datetime

CSEP_BIN = 0.1
MAX_CSEP_LINES = 2_500_000
MAX_CATALOGS = 100_000
MAX_SEED = 2**63 - 1
LINES_AT_ONCE = 50_000


class Export(NamedTuple):
    media_type: str
    content: bytes | Iterable[bytes]  # a large one comes in pieces


def forecast_map(
    outlook: Outlook,
    hours: int = 1,
    model: str | None = None,
    magnitude: float | None = None,
    cell_degrees: float | None = None,
    format: MapFormat = "json",
) -> Export:
    forecast, magnitude = outlook.forecast(hours, model), _lowest(outlook, magnitude)
    grid = Grid.over(outlook.region.area, cell_degrees)
    if format == "csep":
        return Export("text/plain", _csep(forecast, grid, magnitude, outlook.magnitudes[-1]))
    (expected,) = forecast.map(grid, [magnitude])
    about = MapAbout(
        **outlook.about(model),
        end=to_datetime(forecast.window.end_us),
        hours=hours,
        magnitude=magnitude,
        cell_degrees=grid.cell_degrees,
        total=float(f"{expected.sum():.7g}"),
        data=outlook.data,
    ).model_dump(mode="json")
    if format == "geojson":
        return Export("application/geo+json", _geojson(about, grid, expected))
    cells = np.ascontiguousarray(np.where(grid.covered > 0, expected, np.nan), np.float32)
    answer = {**about, "west": grid.west, "south": grid.south, "expected": cells}
    return Export("application/json", orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY))


def catalogs(
    outlook: Outlook,
    hours: int = 1,
    model: str | None = None,
    magnitude: float | None = None,
    count: int = 100,
    seed: int = 0,
) -> Export:
    require_between("count", count, 1, MAX_CATALOGS)
    require_between("seed", seed, 0, MAX_SEED)
    drawn = outlook.forecast(hours, model).simulate(count, seed, _lowest(outlook, magnitude))
    return Export("text/csv", csep.catalogs(count, *drawn))


def _lowest(outlook: Outlook, magnitude: float | None) -> float:
    if magnitude is None:
        return outlook.region.mc
    require_between("magnitude", magnitude, outlook.region.mc, LARGEST_KNOWN)
    return magnitude


def _csep(forecast: Forecast, grid: Grid, lowest: float, highest: float) -> Iterable[bytes]:
    bins = (lowest + CSEP_BIN * np.arange(max((highest - lowest) / CSEP_BIN, 0) + 0.5)).round(6)
    cells = _cells(grid)
    if len(cells) * len(bins) > MAX_CSEP_LINES:
        raise InvalidInput(
            f"cell_degrees: {len(cells):,} cells of {grid.cell_degrees:g} degrees in {len(bins)} "
            f"magnitude bins are past the limit of {MAX_CSEP_LINES:,} lines. Ask for larger cells "
            "or a larger magnitude."
        )
    exceeding = forecast.map(grid, bins)[:, grid.covered > 0].T
    return (csep.gridded(cells[part], bins, exceeding[part]) for part in _parts(cells, len(bins)))


def _geojson(about: dict[str, object], grid: Grid, expected: Floats) -> Iterator[bytes]:
    yield orjson.dumps({"type": "FeatureCollection", **about})[:-1] + b',"features":['
    cells, counts = _cells(grid), expected[grid.covered > 0].astype(np.float32)
    ring = ",".join(["[{},{}]"] * 5)
    corners = [column for pair in ("ws", "es", "en", "wn", "ws") for column in pair]
    feature = pl.format(
        '{{"type":"Feature","geometry":{{"type":"Polygon","coordinates":[[' + ring + "]]}},"
        '"properties":{{"expected":{}}}}}',
        *corners,
        "expected",
    )
    for part in _parts(cells):
        table = pl.DataFrame(cells[part], list("wesn"), orient="row")
        text = table.with_columns(expected=counts[part]).select(feature.str.join(",\n")).item()
        yield (b",\n" if part.start else b"\n") + text.encode()
    yield b"\n]}\n"


def _cells(grid: Grid) -> Floats:
    """West, east, south and north of each cell in the region, with longitudes from -180."""
    (rows, columns), (north, east) = np.nonzero(grid.covered > 0), grid.edges
    turns = 360 * np.floor((east[columns] + 180) / 360)
    across = east[columns] - turns, east[columns + 1] - turns
    return np.column_stack([*across, north[rows], north[rows + 1]]).round(9)


def _parts(cells: Floats, lines_each: int = 1) -> list[slice]:
    size = LINES_AT_ONCE // lines_each
    return [slice(first, first + size) for first in range(0, len(cells), size)]
