"""From the text of each field to its value, which is null where the text cannot be read."""

from collections.abc import Iterator

import polars as pl

from app.errors import InvalidInput
from app.formats import dates, zones
from app.formats.cells import Cells
from app.formats.event import DEPTH_RANGE_KM, UNFIT_ID
from app.formats.event_types import standard_type
from app.formats.headers import Header
from app.formats.options import CLOCK_FIELDS, MissingOptions, ReadOptions

NUMBERS = ("latitude", "longitude", "depth_km", "magnitude")
TEXTS = ("id", "magnitude_type", "event_type", "place", "source")
MAX_ZONES = 100  # that the cells of one batch may name

_NINES = [whole + part for whole in (99, 999, 9999, 99999) for part in (0, 0.9, 0.99)]
_MISSING = ["", "-", "--", "nan", "na", "n/a", "#n/a", "null", "none", "no calculable"]
_MISSING += ["NaN", "None", *map(str.upper, _MISSING)]
# What catalogs write for a value that they lack: nines that no earthquake has, or any word.
_MARKS = {
    "magnitude": [
        -9,
        -10,
        -12345,
        *(sign * n for sign in (1, -1) for n in (9.9, 9.99, 9.999, *_NINES)),
    ],
    "depth_km": [-9.9, -9.99, *(-n for n in _NINES), *(n for n in _NINES if n > 900)],
}
_BLANKS = r"[\p{Cc}\u00a0\ufeff\ufffe\uffff]+"
_UNTIDY = rf"{_BLANKS}|[\u0300-\u036f]"  # or an accent apart from its letter
_RETRACTED = ["deleted", "rejected", "not existing"]
# What may stand beside a number: 10 km, ML 2.3. The groups are the number.
_SCALE = r"(?:[Mm][A-Za-z]{0,3}|SR)"
_DECORATED = {
    "depth_km": r"(?i)^[~約]?\s*(-?[\d.]+)\s*(?:kms?|kil[oó]met\w+|км|キロ|公里|千米)\.?$",
    "magnitude": rf"^{_SCALE}[\s=:]*(-?[\d.]+)$|^(-?[\d.]+)\s*\(?{_SCALE}\)?$",
}
_HEMISPHERES = {"latitude": "NS", "longitude": "EWO"}
_ARC_WORDS = {"LU": "N", "LS": "S", "BT": "E", "BB": "W", "度": "°", "分": "'", "秒": '"'}
_ARC_WORDS |= {"北緯": "N", "南緯": "S", "東経": "E", "西経": "W"}
_ARC = (
    r"^(?<degrees>-?[\d.]+)(?:[°\s]+(?<minutes>[0-5]?\d(?:\.\d*)?)"
    r"(?:['\u2032\s]+(?<seconds>[0-5]?\d(?:\.\d*)?))?)?[°'\x22\u2032\s]*$"
)


def parsed(cells: Cells, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """Batches with the columns of `Event`, `withdrawn`, and each number's and time's `*_text`.

    `marked` holds what stood for a missing magnitude, and `zoneless` whether a time names no zone.
    """
    usual = cells.header.day_first if cells.header else None
    zone = zone_in_force(cells, options.timezone)
    batches = map(_tidy, cells.batches)
    for batch, order in dates.with_order(batches, cells.unit, options.day_first, usual):
        batch = _with_times(batch, order, zone, options.timezone)
        if zone == zones.UNKNOWN and len(local := batch.filter("zoneless")):
            raise MissingOptions(
                f"{cells.unit} {local['line'][0]}: the time {local['time_text'][0]!r} is local by "
                "its header, in a zone that we cannot place (a ZONE is like Asia/Tokyo or UTC+9)",
                [("timezone", "ZONE")],
            )
        yield _values(batch, cells.header)


def zone_in_force(cells: Cells, chosen: str | None) -> str | None:
    """Of the times that name none themselves. What a file says goes before the user's choice."""
    stated = zones.UTC if cells.standard else cells.header.zone if cells.header else None
    return (chosen or stated) if stated in (None, zones.UNKNOWN) else stated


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
    if "second" in given:  # old catalogs leave it empty
        clock = clock.fill_null(pl.format("{}:{}:00", "hour", "minute"))
    # Spreadsheets give a date a midnight, and a time of day a date around 1900.
    day = day.str.replace(r"[T ]0?0:00(:00(\.0+)?)?Z?$", "")
    clock = clock.str.replace(r"^(1899-12-3.|19(00|04|70)-01-01)[T ]", "")
    joined = pl.concat_str(day, clock, separator=" ", ignore_nulls=True).replace("", None)
    is_whole = clock.str.contains(r"^\w+[-/]\w+[-/]\d+[T ]|^\d{9}| ms$")
    return pl.when(is_whole).then(clock).otherwise(joined).alias("time_text")


def _values(batch: pl.DataFrame, header: Header | None) -> pl.DataFrame:
    numbers = {name: _numbers(batch[f"{name}_text"].alias(name)) for name in NUMBERS}
    for name in header.negated if header else ():
        if (numbers[name] > 0).any() and (numbers[name] < 0).any():
            raise InvalidInput(f"the {name}s have both signs, but their header says south or west")
        numbers[name] = -numbers[name].abs()
    numbers["longitude"] = _wrapped(numbers["longitude"])
    if "depth_m" in batch:
        batch = batch.with_columns(depth_km_text="depth_m")
        numbers["depth_km"] = (_metres(batch) / 1000).round(12)
    batch = _without_marks(batch, numbers)
    if header and len(batch) > 2:
        _refuse_wrong_columns(batch, numbers["depth_km"], header)

    texts = {name: _texts(batch[name]) for name in TEXTS}
    if header and texts["magnitude_type"].has_nulls():  # ML 2.3, or 2.3 in the column ML
        scale = batch["magnitude_text"].str.extract(r"\b[Mm][A-Za-z]{1,3}|[Mm][A-Za-z]{1,3}$", 0)
        scale = scale.fill_null(header.scale) if header.scale else scale
        texts["magnitude_type"] = texts["magnitude_type"].fill_null(scale)
    texts["id"] = texts["id"].str.replace(r"^(\d{5,})\.0$", "$1")  # pandas made it a float
    types = {name: standard_type(name) for name in set(texts["event_type"].unique()) - {None}}
    if codes := {name: types[name] for name in types if len(name) == 2}:
        texts["event_type"] = texts["event_type"].replace(codes)
    retractions = [name for name in types if types[name] in _RETRACTED]
    withdrawn = pl.col("status").str.to_lowercase().is_in(_RETRACTED)
    withdrawn |= pl.col("event_type").is_in(retractions)

    aliases = pl.lit([], pl.List(pl.String))
    if "aliases" in batch:
        listed = _texts(batch["aliases"]).str.extract_all(r"[^,\s]([^,]*[^,\s])?")
        fit = pl.element().filter(~pl.element().str.contains(UNFIT_ID))
        aliases = other_ids(pl.lit(listed).fill_null([]).list.eval(fit))
    batch = batch.with_columns(**numbers, **texts)
    return batch.with_columns(aliases=aliases, withdrawn=withdrawn.fill_null(False))


def _without_marks(batch: pl.DataFrame, numbers: dict[str, pl.Series]) -> pl.DataFrame:
    """Makes a mark for a missing value null, both in `numbers` and in its text."""
    batch = batch.with_columns(marked=pl.lit(None, pl.String))
    for name, marks in _MARKS.items():
        number, text = numbers[name], batch[f"{name}_text"]
        is_mark = number.is_in([round(float(mark), 3) for mark in marks]).fill_null(False)
        if number.null_count() > text.null_count():
            is_mark |= (number.is_null() & ~text.str.contains(r"\d")).fill_null(False)
        if is_mark.any():
            numbers[name] = number.set(is_mark, None)
            marked = {"marked": text.set(~is_mark, None)} if name == "magnitude" else {}
            batch = batch.with_columns(text.set(is_mark, None), **marked)
    return batch


def _refuse_wrong_columns(batch: pl.DataFrame, depth_km: pl.Series, header: Header) -> None:
    if "depth_km" in header.columns and (depth_km > DEPTH_RANGE_KM[1]).sum() > len(batch) / 2:
        # Skipping these rows would leave the shallow ones, a thousand times too deep.
        option = "column", f"depth_m={header.names[header.columns['depth_km']]}"
        raise MissingOptions("most depths are over 1,000, as if in metres", [option])
    if batch["marked"].str.contains(r"^[Mm][A-Za-z]{0,3}$").all(ignore_nulls=False):
        reason = f"the magnitudes are types, such as {batch['marked'][0]!r}, and no numbers"
        raise MissingOptions(reason, [("column", "magnitude=NAME")])


def other_ids(ids: pl.Expr) -> pl.Expr:
    """Lists of ids in order, each without its row's own."""
    return ids.list.set_difference(pl.concat_list("id")).list.sort()


def _with_times(
    batch: pl.DataFrame, day_first: bool, zone: str | None, chosen: str | None
) -> pl.DataFrame:
    """Adds `time_us`, `updated_us` and `zoneless`."""
    in_parts = _time_in_parts(batch) if "year" in batch and "hour" in batch else None
    zone = None if zone == zones.UNKNOWN else zone
    time_us, zoneless = _times(batch["time_text"], day_first, zone, chosen, in_parts)
    updated_us, _ = _times(batch["updated_text"], day_first, zone, chosen)
    return batch.with_columns(time_us=time_us, updated_us=updated_us, zoneless=zoneless)


def _times(
    text: pl.Series,
    day_first: bool,
    zone: str | None,
    chosen: str | None,
    time_us: pl.Series | None = None,
) -> tuple[pl.Series, pl.Series]:
    """UTC from the `text`, or from `time_us` where that is known, and which times name no zone."""
    if (text.str.len_bytes() != text.str.len_chars()).any():  # typographic blanks and dashes
        text = text.str.normalize("NFKC").str.replace_all("[\u2010-\u2014\u2212]", "-")
    if time_us is None or time_us.has_nulls():  # a part may be a word, such as August or PM
        written = dates.parse_times(text, day_first)
        time_us = written if time_us is None else time_us.fill_null(written)
    is_unread = time_us.is_null() & text.is_not_null()
    zoneless = time_us.is_not_null() & ~zones.is_zoned(text).fill_null(False)
    if zone and zone != zones.UTC:
        time_us = zones.to_utc(time_us, zone).zip_with(zoneless, time_us)
    if is_unread.any():
        bare, names = zones.without_names(text.set(~is_unread, None))
        local_us = dates.parse_times(bare, day_first)
        for name in names.drop_nulls().unique(maintain_order=True).head(MAX_ZONES):
            placed = zones.to_utc(local_us, chosen or zone, name)
            time_us = placed.zip_with(names.eq_missing(name), time_us)
    return time_us, zoneless


def _time_in_parts(batch: pl.DataFrame) -> pl.Series:
    parts = pl.DataFrame(_numbers(batch[name]) for name in CLOCK_FIELDS if name in batch)
    year, at_its_end = pl.col("year"), (pl.col("month") == 12) & (pl.col("day") >= 30)
    # ZMAP has decimal years, and the last days of one may have been rounded up into the next.
    year = pl.when((year % 1 > 0).any()).then((year - at_its_end / 2).floor()).otherwise(year)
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
    if text.name in _HEMISPHERES:
        return text.cast(pl.Float64, strict=False).fill_null(_degrees(text))
    return text.str.replace(_DECORATED.get(text.name, "^$"), "$1$2").cast(pl.Float64, strict=False)


def _degrees(text: pl.Series) -> pl.Series:
    """From 42.7°S, S 42.7 or 42°42'00"S."""
    text = text.str.to_uppercase().str.replace_many(_ARC_WORDS)
    side = f"[{_HEMISPHERES[text.name]}]"
    arc = text.str.replace(rf"^{side}\s*|{side}$", "").str.extract_groups(_ARC).struct.unnest()
    degrees, minutes, seconds = arc.cast(pl.Float64, strict=False)
    size = (degrees.abs() + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600).round(10)
    size = size.set((degrees % 1 != 0) & minutes.is_not_null(), None)
    return (-size).zip_with(text.str.contains("[-SWO]"), size)


def _wrapped(longitude: pl.Series) -> pl.Series:
    """Catalogs that cross the date line count up to 360."""
    if not (longitude.abs() > 180).any():
        return longitude
    past = longitude.abs().is_between(180, 360, closed="right")
    return (longitude - 360 * longitude.sign()).round(10).zip_with(past, longitude)


def _metres(batch: pl.DataFrame) -> pl.Series:
    """12,500 m is 12.5 km beside a latitude of 42.1, and so is 12.500 m beside one of 42,1."""
    mark = "." if batch["latitude_text"].str.contains(",").any() else ","
    metres = batch["depth_m"].str.strip_chars_end(" m")
    return _numbers(metres.str.replace(rf"^(-?\d{{1,3}})[{mark}\s](\d{{3}})\b", "$1$2"))


def _texts(text: pl.Series) -> pl.Series:
    """On one line, and with its accents composed."""
    if text.null_count() == len(text) or not text.str.contains(_UNTIDY).any():
        return text
    return (
        text.str.replace_all(_BLANKS, " ").str.strip_chars().str.normalize("NFC").replace("", None)
    )
