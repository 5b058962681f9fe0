"""A region's recent events, b-value and land, in the shape and amount that a plot can take."""

import math
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from app import geography
from app.forecasts import answers, region_cache
from app.seismology.area import Area
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.indicators import B_EVENTS, NAMES
from app.seismology.times import DAY_US, to_datetime, to_us
from app.service import Service

SLICES = 168  # of the period: hours, for a week
_YEAR_1_US = to_us(datetime.min.replace(tzinfo=UTC))


class Events(BaseModel):
    """Columns, oldest first. Magnitudes are on the bundle's scale."""

    time: list[datetime]
    latitude: list[float]
    longitude: list[float]
    magnitude: list[float]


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
    events: Events
    b_values: BValues


class Land(BaseModel):
    """GeoJSON. Past the date line, longitudes run over 180."""

    type: str = "MultiPolygon"
    coordinates: list[list[list[list[float]]]]


def activity(
    service: Service, name: str | None, at_us: int | None, days: int, limit: int
) -> Activity:
    end_us = answers.window_start(service, at_us)
    edges_us = np.maximum(end_us + np.arange(-SLICES, 1) * days * DAY_US // SLICES, _YEAR_1_US)
    with region_cache.view(service, name) as region:
        period = region.forecaster.catalog.between(edges_us[0], end_us)
        listed = period[_most_telling(period, edges_us, limit)]
        indicators = dict(zip(NAMES, region.forecaster.indicators.at(edges_us).T, strict=True))
    return Activity(
        region=region.name,
        start=to_datetime(edges_us[0]),
        end=to_datetime(end_us),
        total=len(period),
        events=Events(
            time=_times(listed.time_us),
            latitude=listed.latitude.round(4).tolist(),
            longitude=listed.longitude.round(4).tolist(),
            magnitude=listed.magnitude.round(2).tolist(),
        ),
        b_values=BValues(
            time=_times(edges_us),
            b_value=_known(indicators["b_value"]),
            b_error=_known(indicators["b_error"]),
            b_positive=_known(indicators["b_positive"]),
        ),
    )


@lru_cache(maxsize=32)
def land_around(area: Area) -> Land:
    rings = geography.land(geography.surroundings(area.bounds))
    return Land(coordinates=[[ring] for ring in rings])


def _most_telling(period: Catalog, edges_us: Ints, limit: int) -> Ints:
    """Rows of the largest events overall and of each slice, so that quiet days are not emptied."""
    by_size = np.argsort(-period.magnitude, kind="stable")
    slices = edges_us.searchsorted(period.time_us[by_size], "right")
    by_slice = np.argsort(slices, kind="stable")
    rank = np.arange(len(period))
    rank_in_slice = np.empty_like(rank)
    rank_in_slice[by_slice] = rank - slices[by_slice].searchsorted(slices[by_slice])
    priority = np.minimum(rank, rank_in_slice * SLICES)
    return np.sort(by_size[np.argsort(priority, kind="stable")[:limit]])


def _times(times_us: Ints) -> list[datetime]:
    return [to_datetime(time_us) for time_us in times_us.tolist()]


def _known(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.round(3).tolist()]
