"""From the text of each field to its value, which is null where the text cannot be read."""

from collections.abc import Iterator

import polars as pl

from app.errors import InvalidInput
from app.formats import dates
from app.formats.cells import Cells
from app.formats.event import DEPTH_RANGE_KM
from app.formats.event_types import standard_type
from app.formats.headers import Header
from app.formats.options import CLOCK_FIELDS

NUMBERS = ("latitude", "longitude", "depth_km", "magnitude")
TEXTS = ("id", "magnitude_type", "event_type", "place", "source")

_MISSING = ["", "-", "--", "nan", "na", "n/a", "#n/a", "null", "none", "no calculable"]
_MISSING += ["NaN", "None", *map(str.upper, _MISSING)]
_BLANKS = r"[\p{Cc}\u00a0\ufeff\ufffe\uffff]+"
_RETRACTED = ["deleted", "rejected", "not existing"]
# What may stand beside a number: 42.1°N, 10 km, ML 2.3. The groups are the number.
_DECORATED = {
    "latitude": r"^([\d.]+)\s*°?\s*[NS]$|^(-?[\d.]+)\s*°$",
    "longitude": r"^([\d.]+)\s*°?\s*[EWO]$|^(-?[\d.]+)\s*°$",
    "depth_km": r"^(-?[\d.]+)\s*[kK]m$",
    "magnitude": r"^[Mm][A-Za-z]{0,3}\s*(-?[\d.]+)$|^(-?[\d.]+)\s*[Mm][A-Za-z]{0,3}$",
}


def parsed(cells: Cells, day_first: bool | None) -> Iterator[pl.DataFrame]:
    """Batches with the columns of `Event`, `withdrawn`, and each number's and time's `*_text`."""
    usual = cells.header.day_first if cells.header else None
    for batch, order in dates.with_order(map(_tidy, cells.batches), cells.unit, day_first, usual):
        yield _values(batch, order, cells.header)


def _tidy(batch: pl.DataFrame) -> pl.DataFrame:
    """Without padding, null for every way to say "missing", and with no field left out."""
    given = batch.columns
    bare = batch.with_columns(pl.col(pl.String).str.strip_chars())
    cell = pl.col(pl.String)
    absent = {*NUMBERS, *TEXTS, "updated_at", "status", "problem"} - {*given}
    return (
        bare.with_columns(pl.when(~cell.is_in(_MISSING)).then(cell))
        .with_columns(_time_text(given), **dict.fromkeys(absent, pl.lit(None, pl.String)))
        .rename({"updated_at": "updated_text", **{name: f"{name}_text" for name in NUMBERS}})
    )


def _time_text(given: list[str]) -> pl.Expr:
    """The date and the time of day, from however many columns hold them, as one text."""
    clock_parts = [name for name in ("time", *CLOCK_FIELDS[3:]) if name in given]
    day_parts = [name for name in ("date", *CLOCK_FIELDS[:3]) if name in given]
    if not (day_parts and clock_parts):
        return pl.col(*day_parts, *clock_parts).alias("time_text")
    day, clock = pl.concat_str(day_parts, separator="-"), pl.concat_str(clock_parts, separator=":")
    # Spreadsheets give a date a midnight, and a time of day a date around 1900.
    day = day.str.replace(r"[T ]0?0:00(:00(\.0+)?)?Z?$", "")
    clock = clock.str.replace(r"^(1899-12-3.|19(00|04|70)-01-01)[T ]", "")
    joined = pl.concat_str(day, clock, separator=" ", ignore_nulls=True).replace("", None)
    is_whole = clock.str.contains(r"^\w+[-/]\w+[-/]\d+[T ]")
    return pl.when(is_whole).then(clock).otherwise(joined).alias("time_text")


def _values(batch: pl.DataFrame, day_first: bool, header: Header | None) -> pl.DataFrame:
    numbers = {name: _numbers(batch[f"{name}_text"].alias(name)) for name in NUMBERS}
    for name in header.negated if header else ():
        if (numbers[name] > 0).any() and (numbers[name] < 0).any():
            raise InvalidInput(f"the {name}s have both signs, but their header says south or west")
        numbers[name] = -numbers[name].abs()
    numbers["longitude"] = _wrapped(numbers["longitude"])
    if "depth_m" in batch:
        batch = batch.with_columns(depth_km_text="depth_m")
        numbers["depth_km"] = (_metres(batch) / 1000).round(12)
    elif (
        header
        and len(batch) > 2
        and (numbers["depth_km"] > DEPTH_RANGE_KM[1]).sum() > len(batch) / 2
    ):
        # Skipping these rows would leave the shallow ones, a thousand times too deep.
        raise InvalidInput("most depths are over 1,000; for metres use --column depth_m=NAME")
    if "year" in batch and "hour" in batch:
        time_us = _time_in_parts(batch)
    else:
        time_us = dates.parse_times(batch["time_text"], day_first)

    texts = {name: _texts(batch[name], header) for name in TEXTS}
    texts["id"] = texts["id"].str.replace(r"^(\d{5,})\.0$", "$1")  # pandas made it a float
    types = {name: standard_type(name) for name in set(texts["event_type"].unique()) - {None}}
    if codes := {name: types[name] for name in types if len(name) == 2}:
        texts["event_type"] = texts["event_type"].replace(codes)
    retractions = [name for name in types if types[name] in _RETRACTED]
    withdrawn = pl.col("status").str.to_lowercase().is_in(_RETRACTED)
    withdrawn |= pl.col("event_type").is_in(retractions)

    aliases = pl.lit([], pl.List(pl.String))
    if "aliases" in batch:
        listed = _texts(batch["aliases"], header).str.extract_all(r"[^,\s]([^,]*[^,\s])?")
        aliases = other_ids(pl.lit(listed).fill_null([]))
    return batch.with_columns(
        **numbers,
        **texts,
        time_us=time_us,
        updated_us=dates.parse_times(batch["updated_text"], day_first),
    ).with_columns(aliases=aliases, withdrawn=withdrawn.fill_null(False))


def other_ids(ids: pl.Expr) -> pl.Expr:
    """Lists of ids in order, each without its row's own."""
    return ids.list.set_difference(pl.concat_list("id")).list.sort()


def _time_in_parts(batch: pl.DataFrame) -> pl.Series:
    parts = pl.DataFrame(_numbers(batch[name]) for name in CLOCK_FIELDS if name in batch)
    year, month = pl.col("year"), pl.col("month")
    # ZMAP has decimal years, and one in December may have been rounded up into the next.
    year = pl.when((year % 1 > 0).any()).then((year - (month == 12) / 2).floor()).otherwise(year)
    parts = parts.with_columns(pl.when(year > 99).then(year).alias("year"))
    part = pl.col(CLOCK_FIELDS[:5])
    parts = parts.with_columns(pl.when(part % 1 == 0).then(part).cast(pl.Int32, strict=False))
    return dates.from_parts(parts if "second" in parts else parts.with_columns(second=0.0))


def _numbers(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    text = text.str.replace_many([",", "\u2212", "\u2013", "º"], [".", "-", "-", "°"])
    text = text.str.normalize("NFKC")
    bare = text.str.replace(_DECORATED.get(text.name, "^$"), "$1$2").cast(pl.Float64, strict=False)
    return bare * (1 - 2 * text.str.contains(r"[\d°\s][SWO]$").cast(pl.Int8))


def _wrapped(longitude: pl.Series) -> pl.Series:
    """Catalogs that cross the date line count up to 360."""
    if not (past := longitude.abs().is_between(180, 360, closed="right")).any():
        return longitude
    return (longitude - 360 * longitude.sign()).round(10).zip_with(past, longitude)


def _metres(batch: pl.DataFrame) -> pl.Series:
    """12,500 m is 12.5 km beside a latitude of 42.1, and so is 12.500 m beside one of 42,1."""
    mark = "." if batch["latitude_text"].str.contains(",").any() else ","
    metres = batch["depth_m"].str.strip_chars_end(" m")
    return _numbers(metres.str.replace(rf"^(-?\d{{1,3}})[{mark}\s](\d{{3}})\b", "$1$2"))


def _texts(text: pl.Series, header: Header | None) -> pl.Series:
    """On one line, composed, and without the apostrophe that stops a formula in a table."""
    if text.null_count() == len(text) or not text.str.contains(rf"^'|\p{{M}}|{_BLANKS}").any():
        return text
    text = text.str.replace_all(_BLANKS, " ").str.strip_chars()
    if header:
        text = text.str.replace(r"^'('*\s*[=+\-@])", "$1")
    return text.str.normalize("NFC").replace("", None)
