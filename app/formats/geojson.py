"""GeoJSON as USGS, EMSC, GeoNet and Quakecast write it."""

from typing import IO, Any

import orjson
import polars as pl

from app.errors import InvalidInput, TooLarge
from app.formats.cells import Cells

# JSON is parsed whole. Either limit is about 350,000 of USGS's events.
MAX_JSON_BYTES = 256 << 20
MAX_JSON_VALUES = 13_000_000

# The properties that may hold each field, in order of preference.
_PROPERTIES = {
    "id": ("unid", "publicid", "publicID", "eventId", "id"),
    "time": ("time", "origintime"),
    "latitude": ("lat", "latitude"),
    "longitude": ("lon", "longitude"),
    "depth_km": ("depth_km", "depth"),  # EMSC's third coordinate is minus this
    "magnitude": ("mag", "magnitude"),
    "magnitude_type": ("magType", "magtype", "magnitude_type", "magnitudetype"),
    "event_type": ("evtype", "event_type", "eventtype", "type"),
    "place": ("place", "flynn_region", "locality"),
    "source": ("source",),
    "updated_at": ("updated", "lastupdate", "updated_at", "modificationtime"),
    "aliases": ("ids", "aliases"),
    "status": ("status", "quality", "evaluationstatus"),
}
_SIGNS = {"net": "usgs", "unid": "emsc", "publicID": "geonet", "publicid": "geonet"}


def read_geojson(file: IO[bytes], encoding: str) -> Cells:
    content = file.read(MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES or content.count(b",") > MAX_JSON_VALUES:
        raise TooLarge(
            f"the JSON is over {MAX_JSON_BYTES >> 20} MiB or {MAX_JSON_VALUES:,} values; "
            "split it by year, or download CSV"
        )
    try:
        document = orjson.loads(content.decode(encoding).lstrip("\ufeff"))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooLarge("the JSON is nested more than 1,024 deep") from None
        raise InvalidInput(f"the JSON is broken or cut short: {error}") from None
    rows = [_row(feature) for feature in _features(document)]
    frame = pl.DataFrame(rows, dict.fromkeys(_PROPERTIES, pl.String), orient="row")
    return Cells(frame.with_row_index("line", 1), unit="event")


def _features(document: Any) -> list[Any]:
    match document:
        case {"features": list(features)} | {"events": list(features)} | list(features):
            return features
        case {"type": "Feature"}:
            return [document]
    raise InvalidInput('the JSON is no catalog: it has no list of "features"')


def _row(feature: Any) -> list[str | None]:
    feature = feature if isinstance(feature, dict) else {}
    properties = feature.get("properties")
    properties = properties if isinstance(properties, dict) else feature
    known = {
        "id": feature.get("id"),
        "source": next((_SIGNS[k] for k in _SIGNS if k in properties), None),
    }
    match feature.get("geometry"):
        case {"coordinates": list(point)}:
            known |= zip(("longitude", "latitude", "depth_km"), point, strict=False)
    row = []
    for field, names in _PROPERTIES.items():
        value = known.get(field)
        for name in names:
            if name in properties:
                value = properties[name]
                break
        if isinstance(value, list):
            value = (
                ",".join(item for item in value if isinstance(item, str))
                if field == "aliases"
                else "[...]"
            )
        elif isinstance(value, dict):
            value = "{...}"
        elif field in ("time", "updated_at") and isinstance(value, int | float):
            value = f"{value:.0f} ms"
        row.append(None if value is None else str(value))
    return row
