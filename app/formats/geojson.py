"""GeoJSON as USGS, EMSC, GeoNet and Quakecast write it, lists of objects, and pyCSEP's JSON."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

import orjson

from app.errors import InvalidInput, TooLarge
from app.formats.cells import Cells, in_batches
from app.formats.headers import MAX_COLUMNS, fields_named, understand

MAX_JSON_VALUES = 13_000_000  # JSON is parsed whole; this is about 350,000 of USGS's events

_GEOMETRY = ("longitude", "latitude", "depth_km")  # but a property goes first: EMSC negates depths
_CSEP_COLUMNS = ("id", "time", "latitude", "longitude", "depth", "magnitude")
_LISTS = ("features", "events", "earthquakes", "data", "results")
_SIGNS = {"net": "usgs", "unid": "emsc", "publicID": "geonet", "publicid": "geonet"}


def read_geojson(content: str, chosen: Mapping[str, str]) -> Cells:
    """The properties are understood as the columns of a table are."""
    if content.count(",") > MAX_JSON_VALUES:
        raise TooLarge(f"the JSON has over {MAX_JSON_VALUES:,} values; split it, or download CSV")
    try:
        document = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooLarge("the JSON is nested more than 1,024 deep") from None
        raise InvalidInput(f"the JSON is broken or cut short: {error}") from None
    features = _features(document)
    names = [*islice(dict.fromkeys(chain.from_iterable(map(_properties, features))), MAX_COLUMNS)]
    named = fields_named(names, chosen)
    implied = [field for field in ("id", "source", *_GEOMETRY) if field not in named]
    if not features or "status" in named:  # deletions need no more than an id
        implied += [] if "magnitude" in named else ["magnitude"]
        implied += ["time"] if named.isdisjoint(("time", "date", "year")) else []
    names += implied
    sample = [[str(_properties(one).get(name, "")) for name in names] for one in features[:40]]
    header = understand(names, sample, chosen)
    keys = {field: names[column] for field, column in header.columns.items()}
    rows = ((number, *_row(feature, keys)) for number, feature in enumerate(features, 1))
    return Cells(in_batches(rows, keys), "event", header)


def _features(document: Any) -> list[Any]:
    match document:
        case list(features):
            return features
        case {"type": "Feature"}:
            return [document]
        case {"catalog": list(rows)} | {"columns": list(), "data": list(rows)}:  # pyCSEP, pandas
            given = document.get("columns")
            names = [*map(str, given)] if isinstance(given, list) else _CSEP_COLUMNS
            return [dict(zip(names, r, strict=False)) if isinstance(r, list) else r for r in rows]
        case dict() if found := [key for key in _LISTS if isinstance(document.get(key), list)]:
            return list(document[found[0]])
    raise InvalidInput('the JSON is no catalog: it has no list of "features"')


def _properties(feature: Any) -> dict[str, Any]:
    if not isinstance(feature, dict):
        return {}
    return found if isinstance(found := feature.get("properties"), dict) else feature


def _row(feature: Any, keys: Mapping[str, str]) -> Iterator[str | None]:
    properties = _properties(feature)
    known = {"id": feature.get("id")} if isinstance(feature, dict) else {}
    match feature:
        case {"geometry": {"coordinates": list(point)}}:
            known |= zip(_GEOMETRY, point, strict=False)
    known["source"] = next((agency for key, agency in _SIGNS.items() if key in properties), None)
    # USGS counts milliseconds. Its times of early 1970 look like seconds, but its updates do not.
    counts = [properties.get(keys[field]) for field in ("time", "updated_at") if field in keys]
    in_seconds = all(1e8 < count < 1e10 for count in counts if isinstance(count, int | float))
    for field, key in keys.items():
        match value := properties.get(key, known.get(field)):
            case None | str():
                yield value
            case int() | float() if field in ("time", "updated_at") and not in_seconds:
                yield f"{value:.0f} ms"
            case list() if field == "aliases":
                yield ",".join(alias for alias in value if isinstance(alias, str))
            case _:
                yield "[1 or more values]" if isinstance(value, list | dict) else str(value)
