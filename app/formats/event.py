"""One report of an event, as every format, the API and the database know it."""

import math
import re
import struct
from collections.abc import Iterator
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from app.seismology.times import DAY_US, MINUTE_US

if TYPE_CHECKING:
    import polars as pl

    from app.seismology.catalog import Catalog

LATITUDE_RANGE = (-90.0, 90.0)
LONGITUDE_RANGE = (-180.0, 180.0)
DEPTH_RANGE_KM = (-10.0, 1000.0)
MAGNITUDE_RANGE = (-5.0, 10.0)
MAX_CLOCK_SKEW_US = 5 * MINUTE_US  # how far in the future an origin time may lie
MAX_UPDATE_SKEW_US = DAY_US  # and an update time
TRUSTED_LEAD_US = MINUTE_US  # an update time further ahead is a mistake, and orders no revisions
MAX_ID_LENGTH = 255
MAX_TEXT_LENGTH = 500
NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot hold that character in text

# Ids that would not come back from an address or an exported file, and why.
UNFIT_IDS = {
    r"^\d[.,]\d+E\+\d\d$": "was rounded by a spreadsheet",
    r"[\x00-\x1f\x7f-\xa0\u0300-\u036f\u2028\u2029\ufeff\ufffe\uffff]": (
        "has a line break or another character that files do not keep"
    ),
    r",": "has a comma, which separates aliases in files",
    r'\||^"': "has a bar or starts with a quotation mark, which FDSN text cannot hold",
    r"^export$|/(rules|advisory)/?$": "would be taken for another route under /v1/events",
    r"(^|/)\.\.?(/|$)": "has . or .. between slashes, which an address drops",
    r"^(?i:--?|nan?|#?n/a|null|none|no calculable)$": "is how files mark a missing value",
    r"^\d{5,}\.0$": "is a number with a decimal point that it should not have",
}
UNFIT_ID = "|".join(f"(?:{pattern})" for pattern in UNFIT_IDS)
DERIVED_PREFIX = "qc"
_UNFIT_ID = re.compile(UNFIT_ID)
_DERIVED_ID = re.compile(DERIVED_PREFIX + "[0-9a-f]{20}")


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


def events_in(frame: "pl.DataFrame") -> Iterator[Event]:
    """The rows of a frame that has the columns of `Event`."""
    for rows in frame[[*Event._fields]].iter_slices(10_000):
        *columns, lists = rows
        aliases = map(tuple, lists.to_list()) if lists.list.len().sum() else [()] * len(rows)
        yield from map(Event._make, zip(*(c.to_list() for c in columns), aliases, strict=True))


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
    return DERIVED_PREFIX + blake2b(content, digest_size=10).hexdigest()


def why_unfit(event_id: str) -> str | None:
    """What is wrong with an id, to follow it in a message."""
    if not _UNFIT_ID.search(event_id):
        return None
    return next(cause for ids, cause in UNFIT_IDS.items() if re.search(ids, event_id))


def is_derived(event_id: str) -> bool:
    return _DERIVED_ID.fullmatch(event_id) is not None
