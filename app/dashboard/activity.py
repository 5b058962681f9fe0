"""A region's recent events and b-value, in the shape and amount that a plot can take."""

import math
from datetime import UTC, datetime

import numpy as np
from pydantic import BaseModel, Field

from app.forecasts import quakes, region_cache, status
from app.forecasts.outlook import outlook_of
from app.forecasts.schemas import Quake
from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.indicators import B_EVENTS
from app.seismology.times import DAY_US, to_datetime, to_us
from app.service import Service

SLICES = 168  # of the period: hours, for a week
NAMED = 3  # of the largest events
MAGNITUDE_STEP = 0.2  # of the counts of the events that are not listed
_B_NAMES = ("b_value", "b_error", "b_positive")
_YEAR_1_US = to_us(datetime.min.replace(tzinfo=UTC))


class Events(BaseModel):
    """Columns, oldest first. Magnitudes are on the region's scale."""

    time: list[datetime]
    latitude: list[float]
    longitude: list[float]
    magnitude: list[float]


class Unlisted(BaseModel):
    """Columns that count the events which are not listed, by time and magnitude."""

    slices: int = Field(default=SLICES, description="The period is cut into so many equal parts.")
    magnitude_step: float = MAGNITUDE_STEP
    slice: list[int] = Field(description="From 0.")
    magnitude: list[float] = Field(description="The lower edge of the step.")
    count: list[int]


class BValues(BaseModel):
    """Columns, each row from the `events` before its time; null where there were too few."""

    events: int = B_EVENTS
    time: list[datetime]
    b_value: list[float | None]
    b_error: list[float | None]
    b_positive: list[float | None]


class Activity(BaseModel):
    region: str
    start: datetime
    end: datetime
    total: int = Field(description="Counted events in the period, whether listed or not.")
    largest: list[Quake] = Field(description="The largest first.")
    events: Events
    unlisted: Unlisted
    b_values: BValues


def activity(
    service: Service, name: str | None, at_us: int | None, days: int, limit: int
) -> Activity:
    end_us = status.window_start(service, at_us)
    edges_us = np.maximum(end_us + np.arange(-SLICES, 1) * days * DAY_US // SLICES, _YEAR_1_US)
    with region_cache.view(service, name) as region:
        period = region.forecaster.catalog.between(edges_us[0], end_us)
        b_values = region.forecaster.indicators.columns(edges_us, _B_NAMES)
        outlook = outlook_of(service, region, end_us)
    rows = np.argsort(-period.magnitude, kind="stable")[:NAMED].tolist()
    largest = [quakes.identified(service, outlook, period[row : row + 1]) for row in rows]
    slices = edges_us.searchsorted(period.time_us, "right") - 1
    is_listed = _most_telling(period, slices, limit)
    listed = period[is_listed]
    return Activity(
        region=region.name,
        start=to_datetime(edges_us[0]),
        end=to_datetime(end_us),
        total=len(period),
        largest=[quake for quake in largest if quake],
        events=Events(
            time=_times(listed.time_us),
            latitude=listed.latitude.round(4).tolist(),
            longitude=listed.longitude.round(4).tolist(),
            magnitude=listed.magnitude.round(2).tolist(),
        ),
        unlisted=_counted(slices[~is_listed], period.magnitude[~is_listed], region.counting.mc),
        b_values=BValues(
            time=_times(edges_us),
            b_value=_known(b_values["b_value"]),
            b_error=_known(b_values["b_error"]),
            b_positive=_known(b_values["b_positive"]),
        ),
    )


def _most_telling(period: Catalog, slices: Ints, limit: int) -> Flags:
    """The largest events, the latest, and the largest of each slice: quiet days are not emptied."""
    by_size = np.argsort(-period.magnitude, kind="stable")
    slices = slices[by_size]
    by_slice = np.argsort(slices, kind="stable")
    rank = np.arange(len(period))
    rank_in_slice = np.empty_like(rank)
    rank_in_slice[by_slice] = rank - slices[by_slice].searchsorted(slices[by_slice])
    rank_from_end = len(period) - 1 - by_size
    priority = np.minimum.reduce([rank, rank_in_slice * SLICES, 2 * rank_from_end])
    is_listed = np.zeros(len(period), bool)
    is_listed[by_size[np.argsort(priority, kind="stable")[:limit]]] = True
    return is_listed


def _counted(slices: Ints, magnitudes: Floats, mc: float) -> Unlisted:
    steps = np.maximum((magnitudes - mc + MAGNITUDE_TOLERANCE) // MAGNITUDE_STEP, 0).astype(int)
    cells, counts = np.unique(steps * SLICES + slices, return_counts=True)
    return Unlisted(
        slice=(cells % SLICES).tolist(),
        magnitude=(mc + cells // SLICES * MAGNITUDE_STEP).round(2).tolist(),
        count=counts.tolist(),
    )


def _times(times_us: Ints) -> list[datetime]:
    return [to_datetime(time_us) for time_us in times_us.tolist()]


def _known(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(3).tolist()]
