"""From the text of each field to values, with what is wrong in each row that has a fault."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from app.formats import dates, event
from app.formats.cells import Cells, tidy
from app.formats.event_types import standard_type
from app.formats.options import CLOCK_FIELDS

SCHEMA = pl.Schema(
    [
        ("id", pl.String),
        ("time_us", pl.Int64),
        *((name, pl.Float64) for name in ("latitude", "longitude", "depth_km", "magnitude")),
        *((name, pl.String) for name in ("magnitude_type", "event_type", "place", "source")),
        ("updated_us", pl.Int64),
        ("aliases", pl.List(pl.String)),
    ]
)
MAX_PROBLEMS = 10  # spelled out; the rest are counted

_RANGES = {
    "latitude": event.LATITUDE_RANGE,
    "longitude": event.LONGITUDE_RANGE,
    "depth_km": event.DEPTH_RANGE_KM,
    "magnitude": event.MAGNITUDE_RANGE,
}
_LENGTHS = {
    "id": event.MAX_ID_LENGTH,
    **dict.fromkeys(("magnitude_type", "event_type", "place", "source"), event.MAX_TEXT_LENGTH),
}
# What may stand beside a number: 42.1°N, 10 km, ML 2.3. The group is the number.
_DECORATED = {
    "latitude": r"^([\d.]+)\s*°?\s*[NS]$|^(-?[\d.]+)\s*°$",
    "longitude": r"^([\d.]+)\s*°?\s*[EWO]$|^(-?[\d.]+)\s*°$",
    "depth_km": r"^(-?[\d.]+)\s*[kK]m$",
    "magnitude": r"^[Mm][A-Za-z]{0,3}\s*(-?[\d.]+)$|^(-?[\d.]+)\s*[Mm][A-Za-z]{0,3}$",
}
_OPTIONAL = ("depth_km", "magnitude", *_LENGTHS, "updated_at", "aliases", "status", "problem")
_RETRACTED = ["deleted", "rejected", "not existing"]

Row = dict[str, Any]


@dataclass(frozen=True)
class Checked:
    rows: pl.DataFrame  # the sound ones: `SCHEMA`, `line` and `withdrawn`
    bad: int
    problems: list[str]


def check(cells: Cells, day_first: bool | None, now_us: int) -> Checked:
    frame = _values(cells, day_first)
    faults = _faults(cells, now_us)
    fault = pl.coalesce(pl.when(found).then(i) for i, (found, _) in enumerate(faults))
    # A retraction needs nothing but its id.
    frame = frame.with_columns(
        fault=pl.when(~pl.col("withdrawn") | pl.col("id").is_null()).then(fault)
    )
    bad = frame.filter(pl.col("fault").is_not_null())
    problems = [
        f"{cells.unit} {row['line']}: {faults[row['fault']][1](row)}"
        for row in bad.head(MAX_PROBLEMS).iter_rows(named=True)
    ]
    sound = frame.filter(pl.col("fault").is_null()) if len(bad) else frame
    return Checked(_with_ids(sound.select(*SCHEMA, "line", "withdrawn")), len(bad), problems)


def _values(cells: Cells, day_first: bool | None) -> pl.DataFrame:
    """The fields as values; each number and time keeps its text in `FIELD_text`."""
    header, given = cells.header, cells.frame.columns
    frame = cells.frame.with_columns(tidy(pl.exclude("line")))
    frame = frame.with_columns(
        pl.lit(None, pl.String).alias(f) for f in _OPTIONAL if f not in given
    )
    if "depth_m" in given:
        frame = frame.with_columns(depth_km="depth_m")
    frame = frame.with_columns(pl.col(*_RANGES).name.suffix("_text"), time_text=_time_text(given))
    if header and day_first is None:
        day_first = header.day_first

    def times(name: str) -> pl.Series:
        return dates.parse_times(frame[name], frame["line"], cells.unit, day_first)

    frame = frame.with_columns(
        *(_numbers(frame[field]) for field in _RANGES),
        *(_texts(frame[field]) for field in (*_LENGTHS, "aliases")),
        time_us=_time_in_parts(frame)
        if "year" in given and "hour" in given
        else times("time_text"),
        updated_us=times("updated_at"),
    )
    if "depth_m" in given:
        frame = frame.with_columns(depth_km=(_metres(frame) / 1000).round(9))
    for field in header.negated if header else ():
        frame = frame.with_columns(-pl.col(field).abs())
    longitude = pl.col("longitude")
    types = {name: standard_type(name) for name in frame["event_type"].drop_nulls().unique()}
    retracted = pl.col("status").str.to_lowercase().is_in(_RETRACTED)
    retracted |= pl.col("event_type").is_in([name for name in types if types[name] in _RETRACTED])
    aliases = pl.col("aliases").str.extract_all(r"[^,\s]+")
    return frame.with_columns(
        pl.col("event_type").replace({name: types[name] for name in types if len(name) == 2}),
        longitude=pl.when(longitude.abs().is_between(180, 360, closed="right"))
        .then((longitude - 360 * longitude.sign()).round(10))
        .otherwise(longitude),
        aliases=aliases.list.set_difference(pl.concat_list("id")).list.sort().fill_null([])
        if "aliases" in given
        else pl.lit([], SCHEMA["aliases"]),
        withdrawn=retracted.fill_null(False),
    )


def _time_text(given: list[str]) -> pl.Expr:
    """The date and the time of day, from however many columns hold them, as one text."""
    day = pl.concat_str(CLOCK_FIELDS[:3], separator="-") if "year" in given else pl.col("date")
    clock = pl.concat_str(
        [f for f in ("time", *CLOCK_FIELDS[3:]) if f in given] or "date", separator=":"
    )
    if "year" not in given and not ("date" in given and {"time", "hour"} & {*given}):
        return clock
    # Spreadsheets give a date a midnight, and a time of day a date around 1900.
    day = day.str.replace(r"[T ]0?0:00(:00(\.0+)?)?Z?$", "")
    clock = clock.str.replace(r"^(1899-12-3.|19(00|04|70)-01-01)[T ]", "")
    is_whole = clock.str.contains(r"^\w+[-/]\w+[-/]\d+[T ]")
    return (
        pl.when(is_whole)
        .then(clock)
        .otherwise(pl.concat_str(day, clock, separator="T", ignore_nulls=True))
    )


def _time_in_parts(frame: pl.DataFrame) -> pl.Series:
    parts = pl.DataFrame(_numbers(frame[f]) for f in CLOCK_FIELDS if f in frame.columns)
    year, month, day, hour, minute = (pl.col(f) for f in CLOCK_FIELDS[:5])
    # ZMAP has decimal years, and a late one may have been rounded up into the next.
    year = pl.when((year % 1 > 0).any()).then((year - (month == 12) * 0.5).floor()).otherwise(year)
    whole = {
        name: pl.when(part % 1 == 0).then(part).cast(pl.Int32, strict=False)
        for name, part in zip(
            CLOCK_FIELDS, (pl.when(year > 99).then(year), month, day, hour, minute), strict=False
        )
    }
    second = pl.col("second") if "second" in parts.columns else pl.lit(0.0)
    return parts.select(dates.from_parts(**whole, second=second)).to_series()


def _numbers(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    text = text.str.replace_many([",", "\u2212", "\u2013", "º"], [".", "-", "-", "°"])
    bare = text.str.replace(_DECORATED.get(text.name, "^$"), "$1$2").cast(pl.Float64, strict=False)
    return bare * (1 - 2 * text.str.contains(r"[\d°\s][SWO]$").cast(pl.Int8))


def _metres(frame: pl.DataFrame) -> pl.Series:
    """12,500 m is 12.5 km beside a latitude of 42.1, and 12.500 m is too beside one of 42,1."""
    mark = r"\." if frame["latitude_text"].str.contains(",").any() else ","
    return _numbers(frame["depth_m"].str.replace(rf"^(-?\d{{1,3}}){mark}(\d{{3}})\b", "$1$2"))


def _texts(text: pl.Series) -> pl.Series:
    """On one line, composed, and without the apostrophe that keeps a formula from running."""
    if not text.str.contains(r"^'|[^ -~]").any():
        return text
    text = text.str.replace_all(r"[\p{Cc}\u00a0\ufeff\ufffe\uffff]+", " ").str.strip_chars()
    return text.str.normalize("NFC").str.replace(r"^'('*[=+\-@])", "$1").replace("", None)


def _faults(cells: Cells, now_us: int) -> list[tuple[pl.Expr, Callable[[Row], str]]]:
    """How to find each kind of fault, and how to word it."""
    time_us = pl.col("time_us")
    faults: list[tuple[pl.Expr, Callable[[Row], str]]] = [
        (pl.col("problem").is_not_null(), lambda row: str(row["problem"])),
        (pl.col("time_text").is_null(), lambda _: "the time is missing"),
        (
            time_us.is_null(),
            lambda row: _quoted("time", row, dates.why_unreadable(row["time_text"])),
        ),
        (
            time_us > now_us + event.MAX_CLOCK_SKEW_US,
            lambda row: _quoted("time", row, "is in the future"),
        ),
        (
            pl.col("updated_us").is_null() & pl.col("updated_at").is_not_null(),
            lambda row: f"the update time {row['updated_at'][:40]!r} is not a date and time",
        ),
    ]
    if cells.header and cells.header.local_time:
        cause = "is local by its header, but has no offset; give UTC, or add one like +01:00"
        faults.append(
            (
                ~pl.col("time_text").str.contains(dates.ZONED),
                lambda row: _quoted("time", row, cause),
            )
        )
    faults += [_number_fault(field) for field in _RANGES]
    faults += [_length_fault(field, limit) for field, limit in _LENGTHS.items()]
    longest_alias = pl.col("aliases").list.eval(pl.element().str.len_chars()).list.max()
    if "aliases" in cells.frame.columns:
        faults.append(
            (longest_alias > event.MAX_ID_LENGTH, lambda _: "an alias is too long for an id")
        )
    return faults


def _number_fault(field: str) -> tuple[pl.Expr, Callable[[Row], str]]:
    low, high = _RANGES[field]

    def word(row: Row) -> str:
        if row[f"{field}_text"] is None:
            return f"the {field} is missing"
        if row[field] is None:
            return _quoted(field, row, "is not a number")
        in_metres = field == "depth_km" and row[field] > high and "depth_m" not in row
        advice = "; if depths are in metres, use --column depth_m=NAME" if in_metres else ""
        return _quoted(field, row, f"is not between {low:g} and {high:g}{advice}")

    wrong = ~pl.col(field).is_between(low, high).fill_null(False)
    return wrong & (pl.col(f"{field}_text").is_not_null() | (field not in _OPTIONAL)), word


def _length_fault(field: str, limit: int) -> tuple[pl.Expr, Callable[[Row], str]]:
    return pl.col(
        field
    ).str.len_chars() > limit, lambda _: f"the {field} is over {limit} characters long"


def _quoted(field: str, row: Row, cause: str) -> str:
    return f"the {field.removesuffix('_km')} {row[f'{field}_text'][:40]!r} {cause}"


def _with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    nameless = rows["id"].is_null().arg_true()
    content = rows.select("time_us", *_RANGES)[nameless]
    batches = content.iter_slices(50_000)
    ids = [pl.Series([event.derived_id(*row) for row in batch.rows()]) for batch in batches]
    return rows.with_columns(rows["id"].scatter(nameless, pl.concat(ids))) if ids else rows
