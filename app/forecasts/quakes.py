"""The stored event behind one that the models count: its id, its place and its advisory."""

from urllib.parse import quote, urlencode

from app.database.connections import direct
from app.forecasts import wording
from app.forecasts.languages import ENGLISH, Language
from app.forecasts.outlook import Outlook
from app.forecasts.schemas import Quake
from app.formats.event import Event
from app.seismology.catalog import Catalog
from app.seismology.times import to_datetime
from app.service import Service

_COUNTED_AT = """
    SELECT id, time_us, latitude, longitude, depth_km, magnitude, magnitude_type, event_type, place
    FROM revisions
    WHERE time_us = :time_us AND latitude = :latitude AND longitude = :longitude AND counted
    AND sequence + 0 <= :version AND (replaced_by IS NULL OR replaced_by + 0 > :version)
"""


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
    place = {"time_us": time_us, "latitude": latitude, "longitude": longitude}
    with service.database.connect() as connection:
        rows = direct(connection, _COUNTED_AT, version=outlook.version, **place)
    event = Event(*min(rows, key=lambda row: (abs(row[5] - magnitude), row[0])))
    return quake_of(event, magnitude, outlook.region.name, language)
