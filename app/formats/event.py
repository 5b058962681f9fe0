"""One report of an event, as every format, the API and the database know it."""

from hashlib import blake2b
from typing import NamedTuple

from app.seismology.times import MINUTE_US

LATITUDE_RANGE = (-90.0, 90.0)
LONGITUDE_RANGE = (-180.0, 180.0)
DEPTH_RANGE_KM = (-10.0, 1000.0)
MAGNITUDE_RANGE = (-5.0, 10.0)
MAX_CLOCK_SKEW_US = 5 * MINUTE_US  # how far in the future an origin time may lie
MAX_ID_LENGTH = 255
MAX_TEXT_LENGTH = 500


class Event(NamedTuple):
    """A row, so that a million of them stay cheap. None is unknown."""

    id: str
    time_us: int
    latitude: float
    longitude: float
    depth_km: float | None
    magnitude: float | None
    magnitude_type: str | None = None
    event_type: str | None = None
    place: str | None = None
    source: str | None = None
    updated_us: int | None = None
    aliases: tuple[str, ...] = ()  # other ids under which the source knows this event


def derived_id(
    time_us: int, latitude: float, longitude: float, depth_km: float | None, magnitude: float | None
) -> str:
    """An id for an event that came without one: the same content always gives the same id."""
    numbers = (latitude, longitude, depth_km, magnitude)
    content = repr((time_us, *(None if n is None else n + 0.0 for n in numbers)))
    return "qc" + blake2b(content.encode(), digest_size=10).hexdigest()
