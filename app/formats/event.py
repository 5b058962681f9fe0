"""One report of an event, as every format, the API and the database know it."""

import math
import struct
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from app.seismology.times import DAY_US, MINUTE_US

if TYPE_CHECKING:
    from app.seismology.catalog import Catalog

LATITUDE_RANGE = (-90.0, 90.0)
LONGITUDE_RANGE = (-180.0, 180.0)
DEPTH_RANGE_KM = (-10.0, 1000.0)
MAGNITUDE_RANGE = (-5.0, 10.0)
MAX_CLOCK_SKEW_US = 5 * MINUTE_US  # how far in the future an origin time may lie
MAX_UPDATE_SKEW_US = DAY_US  # and an update time, which outranks every revision until then
MAX_ID_LENGTH = 255
MAX_TEXT_LENGTH = 500
NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot hold that character in text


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


class Withdrawal(NamedTuple):
    """A source's word that an event did not happen."""

    id: str
    updated_us: int | None = None
    aliases: tuple[str, ...] = ()


def events_of(catalog: "Catalog", prefix: str = "") -> list[Event]:
    """Each row as an event, whose id is the row's number after `prefix`."""
    rows = zip(*(column.tolist() for column in catalog.columns), strict=True)
    return [Event(f"{prefix}{number}", *row) for number, row in enumerate(rows)]


def derived_id(
    time_us: int, latitude: float, longitude: float, depth_km: float | None, magnitude: float | None
) -> str:
    """An id for an event that came without one: the same content always gives the same id."""
    content = struct.pack(  # adding 0.0 turns -0.0 into 0.0
        "<q4d",
        time_us,
        latitude + 0.0,
        longitude + 0.0,
        math.inf if depth_km is None else depth_km + 0.0,
        math.inf if magnitude is None else magnitude + 0.0,
    )
    return "qc" + blake2b(content, digest_size=10).hexdigest()
