"""Which column of a table holds which field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from app.errors import InvalidInput
from app.formats.options import CLOCK_FIELDS
from app.formats.zones import LOCAL_WORDS, UNKNOWN, ZONED, zone_of

MAX_COLUMNS = 200  # those further right are not read

# Names as `name_key` leaves them. A comma separates ranks: a column of an earlier rank wins, and
# two columns of one rank are ambiguous.
_ENGLISH = {
    "time": "origintime datetime timestring eventtime isotime dateandtime origindatetime, "
    "time origin ot, timestamp hhmmss hhmmssss epoch",
    "date": "date origindate eventdate yyyymmdd yyymmdd yymmdd",
    "year": "year yr yyyy yy, decimalyear decyear",
    "month": "month mo mon",
    "day": "day da dy dd",
    "hour": "hour hr ho hh hours",
    "minute": "minute min mi mn minutes",
    "second": "second sec se ss seconds",
    "latitude": "latitude lat, latdef evla originlatitude eventlatitude",
    "longitude": "longitude lon long lng longtitude, londef evlo originlongitude eventlongitude",
    "depth_km": "depth, dep depdef evdp focaldepth origindepth eventdepth hypocentraldepth",
    "magnitude": "magnitude mag, preferredmagnitude prefmag magnitudevalue magvalue mwdef xm, "
    "m, mw ml md mb ms mlv mj mjma localmagnitude momentmagnitude",
    "id": "eventid publicid evid unid eqid, id",
    "magnitude_type": "magnitudetype magtype mtype, magnitudescale magscale",
    "event_type": "eventtype evtype etype et",
    "place": "place eventlocationname locationname regionname flynnregion, "
    "location locality, region",
    "source": "source, agency",
    "updated_at": "updatedat updated lastupdate modificationtime",
    "aliases": "aliases ids",
    "status": "evaluationstatus, status quality",
}
_ITALIAN_AND_SPANISH = {
    "time": "tempoorigine dataora dataeora fechahora fechayhora tiempoorigen tiempodeorigen "
    "oraorigine horaorigen horadeorigen, orario tempo tiempo",
    "date": "data fecha",
    "year": "anno ano anio",
    "month": "mese mes",
    "day": "giorno dia",
    "hour": "ora ore hora",
    "minute": "minuto minuti minutos",
    "second": "secondo secondi segundo segundos seg",
    "latitude": "latitudine latitud",
    "longitude": "longitudine longitud",
    "depth_km": "profondita profundidad prof",
    "magnitude": "magnitudo magnitud",
    "id": "idevento evento",
    "magnitude_type": "tipomag tipomagnitudo tipodimagnitudo tipomagnitud tipodemagnitud",
    "event_type": "tipoevento tipodievento tipodeevento",
    "place": "localita luogo localizacion lugar, zona localidad referenciadelocalizacion",
    "source": "fonte fuente",
}
_RANKS = {
    name: (field, rank)
    for names in (_ENGLISH, _ITALIAN_AND_SPANISH)
    for field, ranks in names.items()
    for rank, group in enumerate(ranks.split(","))
    for name in group.split()
}
_DAY_FIRST_NAMES = set(" ".join(_ITALIAN_AND_SPANISH.values()).replace(",", "").split())
_WHEN = ("time", "date", *CLOCK_FIELDS)
_MUST_BE_CLEAR = (*_WHEN, "latitude", "longitude", "depth_km", "magnitude")

_UTC = {"utc", "gmt", "ut", "z"}
_METRES = {"m", "meters", "metres", "metri", "metros"}
_ERRORS = {"err", "error", "errors", "errore", "unc", "uncertainty", "incertezza", "sigma", "std"}
_ZONE_NAMES = {"timezone", "utcoffset", "gmtoffset", "fusoorario", "husohorario", "zonahoraria"}
_SOUTH, _NORTH = {"s", "south", "sud", "sur"}, {"n", "north", "nord", "norte"}
_WEST, _EAST = {"w", "o", "west", "ovest", "oeste"}, {"e", "east", "est", "este"}
_DEGREES = {"deg", "degree", "degrees", "gradi", "grados", "decimal", "wgs84"}
_SCALES = {scale.lower(): scale for scale in ("Mw", "ML", "Md", "mb", "Ms")}
_QUALIFIERS = _UTC | LOCAL_WORDS | _METRES | _DEGREES | _SOUTH | _NORTH | _WEST | _EAST
_QUALIFIERS |= {"km", "in", "iso", *_SCALES}
_MAGNITUDE_TYPE = re.compile(r"m(?!i)\w{0,4}(\(\w+\))?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    columns: Mapping[str, int]  # by field
    tails: Mapping[str, Sequence[int]]  # columns that go on with a field's cell
    day_first: bool | None
    negated: frozenset[str]  # degrees counted south or west
    zone: str | None  # of times with no offset; None is UTC
    scale: str | None  # of all magnitudes, where their column is named for it


def _words(name: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return re.findall(r"[^\W_]+", plain.lower())


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """`name` without case, accents, punctuation, or a unit or zone: `Prof. (Km)` is `prof`."""
    words = _words(name)
    if "".join(words) in _RANKS or not _ERRORS.isdisjoint(words):
        return "".join(words)
    words = _words(re.sub(r"(?<=.)[(\[].*", "", name))
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    key = "".join(words[1:] if words and words[0] in _UTC | LOCAL_WORDS else words)
    return key if key in _RANKS else re.sub(r"^utc|(km|utc)$", "", key)


def fields_named(names: Sequence[str], chosen: Mapping[str, str]) -> set[str]:
    """The fields for which a row, taken as the header, has a column."""
    known = {_RANKS[key][0] for key in map(name_key, names) if key in _RANKS}
    return known | {field for field, name in chosen.items() if name and _find(name, names)}


def is_header(fields: set[str]) -> bool:
    return {"latitude", "longitude"} <= fields and len(fields) > 3


def _find(name: str, names: Sequence[str]) -> list[int]:
    """The columns called `name`; failing that, the one with that number."""
    exact = [i for i, other in enumerate(names) if other == name]
    alike = [i for i, other in enumerate(names) if _words(other) == _words(name)]
    return exact or alike or [i for i in range(len(names)) if name == str(i + 1)]


def understand(
    names: Sequence[str], rows: Sequence[Sequence[str]], chosen: Mapping[str, str]
) -> Header:
    """Match columns to fields, given the first `rows` below them and the user's choices."""
    columns = {}
    for field, name in chosen.items():
        if name and len(found := _find(name, names)) != 1:
            raise InvalidInput(
                f"--column {field}={name} fits {len(found)} of the columns {_listed(names)}; "
                "give one's name, or its number"
            )
        if name:
            columns[field] = found[0]
    settled = {*chosen, *(["depth_km"] if "depth_m" in chosen else [])}
    for field, found in _candidates(names, rows, set(columns.values())).items():
        if field not in settled and len(found) > 1 and field in _MUST_BE_CLEAR:
            raise InvalidInput(
                f"the {field} could be any of the columns {_listed([names[i] for i in found])}; "
                f"choose with --column {field}=NAME, or give the column's number"
            )
        columns |= {} if field in settled else {field: found[0]}

    def qualified(field: str, qualifiers: set[str]) -> bool:
        return field in columns and not qualifiers.isdisjoint(_words(names[columns[field]])[1:])

    if qualified("depth_km", {"mi", "miles", "ft", "feet"}):
        raise InvalidInput(f"the column {names[columns['depth_km']]!r} must be in km or metres")
    if qualified("depth_km", _METRES) and "depth_km" not in chosen:
        columns["depth_m"] = columns.pop("depth_km")
    _settle_time(columns, names, chosen)
    for field in ("latitude", "longitude", "magnitude"):
        if field not in columns:
            raise _no_column(field, names)
    sides = {"latitude": (_SOUTH, _NORTH), "longitude": (_WEST, _EAST)}
    negated = {f for f, (a, b) in sides.items() if qualified(f, a) and not qualified(f, b)}
    zones = {zone_of(names[i]) for field, i in columns.items() if field in _WHEN} - {None}
    scale = re.search(r"\bm[wldbs]\b", names[columns["magnitude"]].lower())
    return Header(
        names,
        columns,
        _tails(names, rows, columns),
        _day_first(names, columns),
        frozenset(negated),
        min(zones, key=lambda zone: zone == UNKNOWN, default=None),
        _SCALES[scale[0]] if scale else None,
    )


def _candidates(
    names: Sequence[str], rows: Sequence[Sequence[str]], taken: set[int]
) -> dict[str, list[int]]:
    """For each field, the columns with the best claim to it."""
    claims: dict[str, dict[int, tuple[int, int]]] = {}
    keys = [name_key(name) for name in names]
    for i, key in enumerate(keys):
        field, rank = _RANKS.get(key, ("", 9))
        if key in ("type", "tipo"):  # of the event at USGS, of the magnitude at AFAD, both at ISC
            scales = any(_MAGNITUDE_TYPE.fullmatch(row[i]) for row in rows if i < len(row))
            field = "magnitude_type" if scales else "event_type"
        elif key == "mm":
            field = "minute" if i and _RANKS.get(keys[i - 1], ("",))[0] == "hour" else "month"
        elif not field and _is_depth(_words(names[i])):
            field = "depth_km"
        if field and i not in taken:
            claims.setdefault(field, {})[i] = (_handicap(field, names[i]), rank)
    return {
        field: [i for i, rank in ranks.items() if rank == min(ranks.values())]
        for field, ranks in claims.items()
    }


def _is_depth(words: Sequence[str]) -> bool:
    """As in `Depth below sea level`."""
    about = _ERRORS | {"type", "fixed", "flag", "tipo", "phases"}
    return bool(re.match(r"depth |profondit|profundid", " ".join(words))) and about.isdisjoint(
        words
    )


def _tails(
    names: Sequence[str], rows: Sequence[Sequence[str]], columns: Mapping[str, int]
) -> dict[str, list[int]]:
    """Minutes and hemispheres after degrees; AM or PM, and a zone, after the time of day."""

    def holds(column: int, pattern: str) -> bool:
        cells = {row[column] for row in rows if column < len(row)} - {""}
        return bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)

    def after(field: str, cells: str) -> list[int]:
        def continues(i: int) -> bool:
            is_part = re.match(f"{field[:3]}[a-z]*(min|sec)", name_key(names[i]))
            return holds(i, cells) or (bool(is_part) and holds(columns[field], r"-?\d+"))

        return [*takewhile(continues, range(columns[field] + 1, len(names)))]

    clock = next(field for field in ("second", "minute", "time", "date") if field in columns)
    endings = {"latitude": "[NS]", "longitude": "[EWO]", clock: "(?i)[ap]m"}
    tails = {field: after(field, cells) for field, cells in endings.items()}
    in_utc = holds(columns[clock], rf".*{ZONED}|\d{{9,}}") or _UTC & {
        *_words(names[columns[clock]])
    }
    if not in_utc:
        tails[clock] += [i for i, name in enumerate(names) if "".join(_words(name)) in _ZONE_NAMES]
    return {field: tail for field, tail in tails.items() if tail}


def _handicap(field: str, name: str) -> int:
    """UTC goes before local time, and the magnitude before a magnitude on a named scale."""
    if field in _WHEN:
        return bool(zone_of(name)) or -bool(_UTC.intersection(_words(name)))
    return field == "magnitude" and not _SCALES.keys().isdisjoint(_words(name))


def _settle_time(columns: dict[str, int], names: Sequence[str], chosen: Mapping[str, str]) -> None:
    """Keep the columns of one way to write the time."""
    if "hour" in columns and "minute" not in columns:  # `Ora` and `Hora` may be a time of day
        columns.setdefault("time", columns.pop("hour"))
    day, clock = CLOCK_FIELDS[:3], CLOCK_FIELDS[3:5]
    ways = [CLOCK_FIELDS, ("date", "time"), (*day, "time"), (*day, *clock), ("date", *clock)]
    ways += [("time",), ("date",)]
    picked = {field for field in _WHEN if chosen.get(field)} - {"second"}
    way = next((w for w in ways if picked <= set(w) <= columns.keys()), None)
    if way is None:
        raise _no_column("time", names)
    for field in set(_WHEN) - {*way, *(["second"] if "minute" in way else [])}:
        columns.pop(field, None)


def _day_first(names: Sequence[str], columns: Mapping[str, int]) -> bool | None:
    dates = names[columns.get("date", columns.get("time", 0))].lower()
    if order := re.search(r"(dd|gg)\W?mm|(?<!y\W)(?<!y)mm\W?dd", dates):
        return bool(order[1])
    return any(name_key(names[i]) in _DAY_FIRST_NAMES for i in columns.values()) or None


def _no_column(field: str, names: Sequence[str]) -> InvalidInput:
    return InvalidInput(
        f"none of the columns {_listed(names)} is known as the {field}; "
        f"name it with --column {field}=NAME"
    )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:30] if name)
