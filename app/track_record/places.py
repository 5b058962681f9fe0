"""Where a record expected its events, and how well that turned out.

A map is kept as each cell's share of the events, in one byte: its log, in steps of a tenth.
"""

import math
import struct
import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from app.models.scoring import BASELINE, Gain, mean_gain
from app.seismology.area import Area
from app.seismology.arrays import Floats
from app.seismology.catalog import Catalog
from app.seismology.grid import Grid
from app.service import Service
from app.track_record import outcomes, store
from app.track_record.outcomes import Followed

TRIGGERS = ("daily", "advisory")  # of the records that keep their maps
LOG_STEP = 0.1
MAPS_AT_ONCE = 100

_GRID = struct.Struct("<3d2i")  # cell_degrees, west, south, rows, columns


class PlaceScore(BaseModel):
    """The served model's log share of its map in each event's cell, over that of a baseline."""

    events: int
    gain_over_background: Gain | None = Field(
        description="In nats per event, over the long-term map. Null with too few events."
    )
    gain_over_etas: Gain | None


def packed(grid: Grid, maps: Sequence[Floats]) -> bytes:
    """Give each model's expected counts in the record's order, and then the background's."""
    counts = np.array(maps)
    shares = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1e-300)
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


def _gains(service: Service, records: pl.DataFrame, followed: Followed) -> Iterator[Floats]:
    """For each record, `(3, events)`: its start, and the gains over the background and ETAS."""
    active = records.filter(followed.outcomes["counts"][records["row"].to_numpy(), 0] > 0)
    for part in active.iter_slices(MAPS_AT_ONCE):
        with service.database.read() as connection:
            maps = store.maps_of(connection, part["sequence"].to_list())
        keys = part.select("row", "sequence", "start_us", "hours", "models").iter_rows()
        for key, circle in zip(keys, outcomes.circles(part), strict=True):
            row, sequence, start_us, hours, models = key
            if sequence not in maps:
                continue
            events, area = followed.events(row, start_us, hours, circle), followed.area(row)
            *logs, background = log_shares(maps[sequence], area, events)
            etas = dict(zip(models.split(), logs, strict=True)).get(BASELINE, np.nan)
            yield np.array([np.full(len(events), start_us), logs[0] - background, logs[0] - etas])
