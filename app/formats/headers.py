"""Which column of a table holds which field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile

from app.errors import InvalidInput
from app.formats import advice, column_names
from app.formats.options import CLOCK_FIELDS
from app.formats.zones import LOCAL_WORDS, UNKNOWN, UTC, UTC_WORDS, ZONED, zone_of

MAX_COLUMNS = 200  # those further right are not read


def _words(name: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f\u3099\u309a]", "", unicodedata.normalize("NFKD", name))
    return re.findall(r"[^\W_]+", plain.lower().replace("\u0131", "i"))


def _ranks(*languages: Mapping[str, str]) -> dict[str, tuple[str, int]]:
    return {
        name: (field, rank)
        for names in languages
        for field, ranks in names.items()
        for rank, group in enumerate(ranks.split(","))
        for name in _words(group)
    }


_RANKS = _ranks(*column_names.LANGUAGES)
_DAY_FIRST_NAMES = _ranks(*column_names.DAY_FIRST).keys()
_WHEN = ("time", "date", *CLOCK_FIELDS)
_SHORT = {field: names.split() for field, names in column_names.INITIALS.items()}
_INITIALS = {name for names in _SHORT.values() for name in names}
_RUNS = (
    *(("year", "month", "day"), ("day", "month", "year"), ("month", "day", "year")),
    *(("hour", "minute", "second"), ("hour", "minute")),
)
_MUST_BE_CLEAR = (*_WHEN, "latitude", "longitude", "depth_km", "magnitude")

_ZONE_WORDS = UTC_WORDS | LOCAL_WORDS
_METRES = {"m", "meters", "metres", "metri", "metros"}
_ERRORS = {"err", "error", "errors", "errore", "unc", "uncertainty", "incertezza", "sigma", "std"}
_ZONE_NAMES = {"timezone", "utcoffset", "gmtoffset", "fusoorario", "husohorario", "zonahoraria"}
_SOUTH, _NORTH = {"s", "south", "sud", "sur"}, {"n", "north", "nord", "norte"}
_WEST, _EAST = {"w", "o", "west", "ovest", "oeste"}, {"e", "east", "est", "este"}
_DEGREES = {"deg", "degree", "degrees", "gradi", "grados", "decimal", "wgs84"}
_SCALES = {scale.lower(): scale for scale in ("Mw", "ML", "Md", "mb", "Ms")}
_QUALIFIERS = _ZONE_WORDS | _METRES | _DEGREES | _SOUTH | _NORTH | _WEST | _EAST
_QUALIFIERS |= {"km", "in", "iso", *_SCALES}
_MAGNITUDE_TYPE = re.compile(r"m(?!i)\w{0,4}(\(\w+\))?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    columns: Mapping[str, int]  # by field
    tails: Mapping[str, Sequence[int]]  # columns that go on with a field's cell
    day_first: bool | None
    negated: frozenset[str]  # degrees counted south or west
    zone: str | None  # that the names of the time's columns give
    scale: str | None  # of all magnitudes, where their column is named for it


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """`name` without case, accents, punctuation, or a unit or zone: `Prof. (Km)` is `prof`."""
    words = _words(name)
    if "".join(words) in _RANKS or not _ERRORS.isdisjoint(words):
        return "".join(words)
    words = _words(re.sub(r"(?<=.)[(\[\uff08].*", "", name))
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    key = "".join(words[1:] if words and words[0] in _ZONE_WORDS else words)
    return key if key in _RANKS else re.sub(r"^utc|(km|utc)$", "", key)


def _meanings(names: Sequence[str]) -> list[tuple[str, int]]:
    """The field that each name stands for, or "", and its rank."""
    keys = [*map(name_key, names)]
    meanings = [_RANKS.get(key, ("", 9)) for key in keys]
    for run in _RUNS if not _INITIALS.isdisjoint(keys) else ():
        for start in range(len(keys) - len(run) + 1):
            parts = dict(enumerate(run, start))
            fits = (meanings[i][0] == f or keys[i] in _SHORT.get(f, ()) for i, f in parts.items())
            follows = run[0] != "hour" or keys[start] != "h" or meanings[start - 1][0] in _WHEN[1:5]
            if all(fits) and follows:  # otherwise h and m may be the depth and the magnitude
                meanings[start : start + len(run)] = [(field, 0) for field in run]
    named = {field for field, _ in meanings}
    apart = {f: keys.index(f[0]) for f in ("year", "day", "hour", "second") if f[0] in keys}
    if apart and named.union(apart).issuperset(CLOCK_FIELDS[:5]):
        for field in apart.keys() - named:
            meanings[apart[field]] = field, 0
    return meanings


def fields_named(names: Sequence[str], chosen: Mapping[str, str]) -> set[str]:
    """The fields for which a row, taken as the header, has a column."""
    known = {field for field, _ in _meanings(names) if field}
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
                f"--column {field}={name} fits {len(found)} of the columns {advice.listed(names)}; "
                "give one's name, or its number"
            )
        if name:
            columns[field] = found[0]
    settled = {*chosen, *(["depth_km"] if "depth_m" in chosen else [])}
    claims = _candidates(names, rows, set(columns.values()))
    claims = {field: found for field, found in claims.items() if field not in settled}
    columns |= {field: found[0] for field, found in claims.items()}
    _settle_time(columns, chosen)
    rivals = {
        f: c for f, c in claims.items() if len(c) > 1 and f in _MUST_BE_CLEAR and f in columns
    }
    rivals.get("magnitude", []).sort(key=lambda i: _merit(names[i], [r[i : i + 1] for r in rows]))
    missing = _missing(names, rows, columns, chosen)
    if rivals or missing.keys() - {"depth_km"}:
        raise advice.refusal(names, missing, rivals)

    def qualified(field: str, qualifiers: set[str]) -> bool:
        return field in columns and not qualifiers.isdisjoint(_words(names[columns[field]])[1:])

    if qualified("depth_km", {"mi", "miles", "ft", "feet"}):
        raise InvalidInput(f"the column {names[columns['depth_km']]!r} must be in km or metres")
    if qualified("depth_km", _METRES) and "depth_km" not in chosen:
        columns["depth_m"] = columns.pop("depth_km")
    sides = {"latitude": (_SOUTH, _NORTH), "longitude": (_WEST, _EAST)}
    negated = {f for f, (a, b) in sides.items() if qualified(f, a) and not qualified(f, b)}
    zones = {zone for f, i in columns.items() if f in _WHEN and (zone := zone_of(names[i]))}
    scale = re.search(r"\bm[wldbs]\b", names[columns["magnitude"]].lower())
    return Header(
        names,
        columns,
        _tails(names, rows, columns),
        _day_first(names, columns),
        frozenset(negated),
        min(zones, key=lambda zone: (zone == UNKNOWN, zone), default=None),
        _SCALES[scale[0]] if scale else None,
    )


def _candidates(
    names: Sequence[str], rows: Sequence[Sequence[str]], taken: set[int]
) -> dict[str, list[int]]:
    """For each field, the columns with the best claim to it."""
    claims: dict[str, dict[int, tuple[int, int]]] = {}
    for i, (field, rank) in enumerate(_meanings(names)):
        if name_key(names[i]) in column_names.TYPE:
            scales = any(_MAGNITUDE_TYPE.fullmatch(row[i]) for row in rows if i < len(row))
            field = "magnitude_type" if scales else "event_type"
        elif not field and _is_depth(_words(names[i])):
            field = "depth_km"
        if field and i not in taken:
            claims.setdefault(field, {})[i] = (_handicap(field, names[i]), rank)
    return {
        field: [i for i, rank in ranks.items() if rank == min(ranks.values())]
        for field, ranks in claims.items()
    }


def _merit(name: str, cells: Sequence[Sequence[str]]) -> tuple[int, bool]:
    """Of several magnitude columns, the fullest is suggested, and of those the moment magnitude."""
    return -sum(map(any, cells)), not re.match(r"mw|moment", name_key(name))


def _missing(
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    columns: Mapping[str, int],
    chosen: Mapping[str, str],
) -> dict[str, list[int]]:
    """The needed fields that have no column, each with those that may hold it."""
    free = [i for i in range(len(names)) if i not in columns.values()]
    missing: dict[str, list[int]] = {}

    def looking(like: str, among: Sequence[int] = free) -> list[int]:
        return [i for i in among if _holds(rows, i, advice.LOOKS[like])]

    when = [field for field in columns if field in _WHEN]
    if not when and looking("date") and looking("clock") and not looking("time"):
        missing = {"date": looking("date"), "time": looking("clock")}
    elif not when:
        missing["time"] = looking("time") or advice.resembling("time", names, free)
    elif len(when) == 1:  # it may hold only half of the time
        for has, lacks, field in ("clock", "date", "date"), ("date", "clock", "time"):
            if looking(has, [columns[when[0]]]) and looking(lacks) and field not in columns:
                missing[field] = looking(lacks)
    for field in ("latitude", "longitude", "magnitude", "depth_km"):
        if field not in columns:
            rest = [i for i in free if all(found[:1] != [i] for found in missing.values())]
            missing[field] = advice.resembling(field, names, rest)
    if not missing.get("depth_km") or {"depth_km", "depth_m"} & chosen.keys():
        missing.pop("depth_km", None)
    return missing


def _holds(rows: Sequence[Sequence[str]], column: int, pattern: str) -> bool:
    """Whether a column has cells, and all of them are of this form."""
    cells = {row[column] for row in rows if column < len(row) > 2} - {""}
    return bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)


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
    holds = partial(_holds, rows)

    def after(field: str, cells: str) -> list[int]:
        def continues(i: int) -> bool:
            is_part = re.match(f"{field[:3]}[a-z]*(min|sec)", name_key(names[i]))
            return holds(i, cells) or (bool(is_part) and holds(columns[field], r"-?\d+"))

        return [*takewhile(continues, range(columns[field] + 1, len(names)))]

    clock = next(field for field in ("second", "minute", "time", "date") if field in columns)
    endings = {"latitude": "[NS]", "longitude": "[EWO]", clock: "(?i)[ap]m"}
    tails = {field: after(field, cells) for field, cells in endings.items()}
    if not (holds(columns[clock], f".*(?:{ZONED})") or zone_of(names[columns[clock]]) == UTC):
        tails[clock] += [i for i, name in enumerate(names) if "".join(_words(name)) in _ZONE_NAMES]
    return {field: tail for field, tail in tails.items() if tail}


def _handicap(field: str, name: str) -> int:
    """UTC goes before local time, and the magnitude before a magnitude on a named scale."""
    if field in _WHEN:
        return {UTC: -1, None: 0, UNKNOWN: 2}.get(zone_of(name), 1)
    return field == "magnitude" and not _SCALES.keys().isdisjoint(_words(name))


def _settle_time(columns: dict[str, int], chosen: Mapping[str, str]) -> None:
    """Keep the columns of one way to write the time, if there is one."""
    if "hour" in columns and "minute" not in columns:  # `Ora` and `Hora` may be a time of day
        columns.setdefault("time", columns.pop("hour"))
    day, clock = CLOCK_FIELDS[:3], CLOCK_FIELDS[3:5]
    ways = [CLOCK_FIELDS, ("date", "time"), (*day, "time"), (*day, *clock), ("date", *clock)]
    ways += [("time",), ("date",)]
    picked = {field for field in _WHEN if chosen.get(field)} - {"second"}
    way = next((w for w in ways if picked <= set(w) <= columns.keys()), ())
    for field in set(_WHEN) - {*way, *(["second"] if "minute" in way else [])}:
        columns.pop(field, None)


def _day_first(names: Sequence[str], columns: Mapping[str, int]) -> bool | None:
    dates = names[columns.get("date", columns.get("time", 0))].lower()
    if order := re.search(r"(dd|gg)\W?mm|(?<!y\W)(?<!y)mm\W?dd", dates):
        return bool(order[1])
    return any(name_key(names[i]) in _DAY_FIRST_NAMES for i in columns.values()) or None
