"""The stored event behind one that the models count: its id, its place and its advisory."""

import math
from urllib.parse import quote, urlencode

from app.events import store
from app.events.store import Selection
from app.forecasts import wording
from app.forecasts.languages import ENGLISH, Language
from app.forecasts.outlook import Outlook
from app.forecasts.schemas import Quake
from app.formats.event import Event
from app.seismology.catalog import Catalog
from app.seismology.times import to_datetime
from app.service import Service

MOST_AT_ONE_TIME = 1000


def advisory_link(event_id: str, region: str) -> str:
    return f"v1/events/{quote(event_id, safe='')}/advisory?{urlencode({'region': region})}"


def quake_of(event: Event, magnitude: float, region: str, language: Language = ENGLISH) -> Quake:
    """`magnitude` is the one that it counts as."""
    return Quake(
        id=event.id,
        time=to_datetime(event.time_us),
        latitude=event.latitude,
        longitude=event.longitude,
        depth_km=event.depth_km,
        magnitude=round(magnitude, 2),
        reported_magnitude=event.magnitude,
        magnitude_type=event.magnitude_type,
        place=event.place or wording.place(event.latitude, event.longitude, language),
        advisory=advisory_link(event.id, region),
    )


def identified(
    service: Service, outlook: Outlook, counted: Catalog, language: Language = ENGLISH
) -> Quake | None:
    """`counted` holds one event of the outlook's region, or none."""
    if not len(counted):
        return None
    time_us, latitude, longitude, _, magnitude = (column.item() for column in counted.columns)
    selection = Selection(time_us, time_us + 1, version=outlook.version)
    with service.database.read() as connection:
        events = [row.event for row in store.page(connection, selection, None, MOST_AT_ONE_TIME)]

    def unlikeness(event: Event) -> tuple[bool, float]:
        is_elsewhere = (event.latitude, event.longitude) != (latitude, longitude)
        reported = math.inf if event.magnitude is None else event.magnitude
        return is_elsewhere, abs(reported - magnitude)

    return quake_of(min(events, key=unlikeness), magnitude, outlook.region.name, language)
