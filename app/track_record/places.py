"""Where a record expected its events, and how well that turned out.

A map is kept as each cell's share of the events, in one byte: its log, in steps of a tenth.
"""

import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from app.models.process import Forecast
from app.models.scoring import BASELINE, Gain, mean_gain
from app.seismology.area import Area, Circle
from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import Catalog
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.grid import Grid
from app.service import Service
from app.track_record import outcomes, store
from app.track_record.outcomes import Followed

TRIGGERS = ("daily", "advisory")  # of the records that keep their maps
LOG_STEP = 0.1
MOST_CELLS = 50_000
MAPS_AT_ONCE = 100

_GRID = struct.Struct("<3d2i")  # cell_degrees, west, south, rows, columns


class PlaceScore(BaseModel):
    """The served model's log share of its map in each event's cell, over that of a baseline."""

    events: int
    gain_over_background: Gain | None = Field(
        description="In nats per event, over the long-term map. Null with too few events."
    )
    gain_over_etas: Gain | None


def packed(forecasts: Sequence[Forecast], circle: Circle | None) -> bytes:
    """The map of each of these forecasts for a whole region, and then the first's background.

    For a circle, only the cells that it touches are kept. A whole region's may be coarser.
    """
    grid = Grid.over(forecasts[0].area)
    if circle is None:
        coarser = math.ceil(math.sqrt(grid.rows * grid.columns / MOST_CELLS))
        grid = Grid.over(grid.area, round(coarser * grid.cell_degrees, 9))
    maps = [forecast.map(grid, [forecast.mc])[0] for forecast in forecasts]
    counts = np.array([*maps, forecasts[0].background_map(grid)])
    if circle:
        is_touched = _touched(grid, circle)
        first, last = np.flatnonzero(is_touched.any(axis=1))[[0, -1]].tolist()
        counts = (counts * is_touched)[:, first : last + 1]
        grid = replace(grid, south=grid.edges[0][first], rows=last + 1 - first)
    shares = counts / counts.sum(axis=(1, 2), keepdims=True)
    steps = np.log(np.maximum(shares, math.exp(-255 * LOG_STEP))) / -LOG_STEP
    head = _GRID.pack(grid.cell_degrees, grid.west, grid.south, grid.rows, grid.columns)
    return head + zlib.compress(steps.round().astype(np.uint8).tobytes())


def log_shares(content: bytes, area: Area, events: Catalog) -> Floats:
    """`(maps, events)`."""
    grid = Grid(area, *_GRID.unpack_from(content))
    steps = np.frombuffer(zlib.decompress(content[_GRID.size :]), np.uint8)
    rows, columns = grid.cells(events.latitude, events.longitude)
    return np.asarray(-LOG_STEP * steps.reshape(-1, grid.rows, grid.columns)[:, rows, columns])


def score(service: Service, records: pl.DataFrame, followed: Followed) -> PlaceScore | None:
    """Of records with one length of window. None if none with a map was followed by an event."""
    gains = list(_gains(service, records, followed))
    if not gains:
        return None
    starts_us, over_background, over_etas = np.concatenate(gains, axis=1)
    times_us, hours, is_paired = (
        starts_us.astype(np.int64),
        records["hours"][0],
        ~np.isnan(over_etas),
    )
    return PlaceScore(
        events=len(times_us),
        gain_over_background=mean_gain(times_us, over_background, hours),
        gain_over_etas=mean_gain(times_us[is_paired], over_etas[is_paired], hours),
    )


def _touched(grid: Grid, circle: Circle) -> Flags:
    """Whether each cell's centre is within half a cell's diagonal of the circle."""
    centres = (edges[:-1] + grid.cell_degrees / 2 for edges in grid.edges)
    latitude, longitude = np.meshgrid(*centres, indexing="ij")
    wider = replace(circle, radius_km=circle.radius_km + grid.cell_degrees * KM_PER_DEGREE / 2**0.5)
    return wider.contains(latitude.ravel(), longitude.ravel()).reshape(latitude.shape)


def _gains(service: Service, records: pl.DataFrame, followed: Followed) -> Iterator[Floats]:
    """For each record, `(3, events)`: its start, and the gains over the background and ETAS."""
    active = records.filter(followed.outcomes["counts"][records["row"].to_numpy(), 0] > 0)
    for part in active.iter_slices(MAPS_AT_ONCE):
        with service.database.read() as connection:
            maps = store.maps_of(connection, part["sequence"].to_list())
        keys = part.select("row", "sequence", "start_us", "hours", "models").iter_rows()
        for key, circle in zip(keys, outcomes.circles(part), strict=True):
            row, sequence, start_us, hours, models = key
            events, area = followed.events(row, start_us, hours, circle), followed.area(row)
            *logs, background = log_shares(maps[sequence], area, events)
            etas = dict(zip(models.split(), logs, strict=True)).get(BASELINE, np.nan)
            yield np.array([np.full(len(events), start_us), logs[0] - background, logs[0] - etas])
