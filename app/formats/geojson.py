"""GeoJSON as USGS, EMSC, GeoNet and Quakecast write it."""

from collections.abc import Iterator
from typing import IO, Any

import orjson

from app.errors import InvalidInput, TooLarge
from app.formats.cells import Cells, in_batches

MAX_JSON_VALUES = 13_000_000  # JSON is parsed whole; this is about 350,000 of USGS's events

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


def read_geojson(text: IO[str]) -> Cells:
    content = text.read()
    if content.count(",") > MAX_JSON_VALUES:
        raise TooLarge(f"the JSON has over {MAX_JSON_VALUES:,} values; split it, or download CSV")
    try:
        document = orjson.loads(content.lstrip("\ufeff"))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooLarge("the JSON is nested more than 1,024 deep") from None
        raise InvalidInput(f"the JSON is broken or cut short: {error}") from None
    rows = ((number, *_row(feature)) for number, feature in enumerate(_features(document), 1))
    return Cells(in_batches(rows, _PROPERTIES), unit="event")


def _features(document: Any) -> list[Any]:
    match document:
        case {"features": list(features)} | {"events": list(features)} | list(features):
            return features
        case {"type": "Feature"}:
            return [document]
    raise InvalidInput('the JSON is no catalog: it has no list of "features"')


def _row(feature: Any) -> Iterator[str | None]:
    match feature:
        case {"properties": dict(properties)} | dict(properties):
            known = {"id": feature.get("id")}
        case _:
            properties, known = {}, {}
    match feature:
        case {"geometry": {"coordinates": list(point)}}:
            known |= zip(("longitude", "latitude", "depth_km"), point, strict=False)
    known["source"] = next((agency for key, agency in _SIGNS.items() if key in properties), None)
    # USGS counts milliseconds. Its times of early 1970 look like seconds, but its updates do not.
    counts = [properties.get(name) for name in ("time", "updated")]
    in_seconds = all(1e8 < count < 1e10 for count in counts if isinstance(count, int | float))
    for field, names in _PROPERTIES.items():
        name = next(filter(properties.__contains__, names), None)
        match value := properties[name] if name else known.get(field):
            case None | str():
                yield value
            case int() | float() if field in ("time", "updated_at") and not in_seconds:
                yield f"{value:.0f} ms"
            case list() if field == "aliases":
                yield ",".join(alias for alias in value if isinstance(alias, str))
            case _:
                yield "[...]" if isinstance(value, list | dict) else str(value)
