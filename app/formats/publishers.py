"""Whose catalog a file is. Two publishers may report one earthquake; one publisher does not."""

import re
from collections.abc import Sequence
from functools import lru_cache

from app.formats.headers import name_key

CONTRIBUTOR = "Quakecast"  # in our FDSN text, whose Catalog column is each event's source

_SIGNS = {
    "emsc": r"emsc|seismicportal",
    "usgs": r"usgs|comcat",
    "geonet": r"geonet",
    "ingv": r"ingv|bulletin-(vax|sispick)",
}
_LAYOUTS = {
    "emsc": {"eqid", "regionname"},
    "usgs": {"net", "magtype", "locationsource"},
    "geonet": {"publicid", "modificationtime"},
    "ign": {"evento", "inten"},
    "isc": {"eventid", "depfix"},
}
_COMCAT_ID = re.compile(r"(us|ci|nc|ak|hv|pr|uw|nn|uu|nm|tx|ok|av|mb|se)\w{8,}")
_ID_IN_QUERY = re.compile(r"[?&;/](?:eventid|evid)=([^&;]+)", re.IGNORECASE)


@lru_cache(maxsize=64)
def publisher(clue: str) -> str | None:
    """The agency that an address or a name points to, spelled as the feeds spell it."""
    return next((name for name, sign in _SIGNS.items() if re.search(sign, clue.lower())), None)


def is_fdsn_text(names: Sequence[str]) -> bool:
    return {"eventid", "author", "catalog", "contributor"} <= set(map(name_key, names))


def table_publisher(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str | None:
    """The agency, where a table's layout or the first `rows` of FDSN text give it away."""
    keys = [*map(name_key, names)]
    for name, layout in _LAYOUTS.items():
        if layout <= set(keys):
            return name
    if not is_fdsn_text(names):
        return None

    def column(key: str) -> set[str]:
        return {row[keys.index(key)].lower() for row in rows if len(row) == len(keys)} - {"", "--"}

    if any(map(_COMCAT_ID.fullmatch, column("eventid"))):
        return "usgs"
    values = column("catalog") or column("contributor") or column("author")
    return publisher(" ".join(sorted(values))) or (values.pop() if len(values) == 1 else None)


def short_id(uri: str) -> str:
    """The id within a resource identifier, as its publisher's other formats give it."""
    if "=" in uri and (found := _ID_IN_QUERY.search(uri)):
        return found[1]
    last = uri.rpartition("/")[2].removesuffix(".quakeml")
    return last if len(last) > 5 and not last.isalpha() else uri  # `1` or `event` is not unique
