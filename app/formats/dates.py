"""Times as people and agencies write them, to microseconds since 1970. Null where unreadable."""

import re

import polars as pl

from app.errors import InvalidInput
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US

_MONTH_NAMES = (
    "jan,gen,ene feb mar apr,abr may,mag jun,giu jul,lug aug,ago sep,set oct,ott nov dec,dic"
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split(",")}
_CLOCK = (
    r"(?:t|[\s,_-]+)(?<hour>\d\d?)(?<mark>[:.])(?<minute>[0-5]?\d)"
    r"(?:(?<next_mark>[:.])(?<second>(?:[0-5]?\d|60)(?:[.,]\d*)?))?"
    r"\s*(?:(?<half>[ap])\.?\s?m\.?)?\s*(?:z|\(?(?:utc|gmt)\)?)?"
    r"\s*(?:(?<sign>[+-])(?<zone_hour>[01]?\d)(?::?(?<zone_minute>[0-5]\d))?)?$"
)
_WRITTEN = (
    r"^(?<a>[0-9]{1,4}|[a-z]{3,10})[-/. ]+(?<b>[0-9]{1,2}|[a-z]{3,10})[-/., ]+(?<c>[0-9]{1,4})"
    + _CLOCK.replace(r"\d", "[0-9]")
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[t _]?(\d\d):?(\d\d):?(\d\d(?:\.\d+)?)(z?)$"
ZONED = r"(?i):\d\d.*(z|utc|gmt|[+-]\d\d?(:?\d\d)?)$"
_FIRST_US, _LAST_US = -62_135_596_800 * SECOND_US, 253_402_300_799 * SECOND_US  # years 1 to 9999


def parse_times(text: pl.Series, lines: pl.Series, unit: str, day_first: bool | None) -> pl.Series:
    """`lines` and their `unit` serve to name a date that could be read in two ways."""
    usual = text.str.strip_suffix("Z").str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False
    )
    times = usual.to_physical()
    # The format above would also take the 12 of `12-01-02` for a year.
    rest = (
        text.is_not_null() & (times.is_null() | (text.str.find("-", literal=True) != 4))
    ).arg_true()
    if len(rest):
        times = times.scatter(rest, _unusual(text[rest], lines[rest], unit, day_first))
    return times


def _unusual(text: pl.Series, lines: pl.Series, unit: str, day_first: bool | None) -> pl.Series:
    lower = text.str.to_lowercase().str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7")
    parts = lower.str.extract_groups(_WRITTEN).struct.unnest().with_columns(text=lower)
    a, b, c = (pl.col(name).cast(pl.Int32, strict=False) for name in "abc")
    year_first, year_last = (pl.col(name).str.contains(r"^\d{4}$") for name in "ac")
    if day_first is None:
        unordered = parts.with_columns(line=lines, text=text).filter(year_last & (a != b))
        day_first = _order_shown(unordered.select("line", "text", a, b), unit)
    month_name = pl.coalesce(
        pl.col(name).str.head(3).replace_strict(_MONTHS, default=None) for name in "ab"
    ).cast(pl.Int32)
    day, month = (a, b) if day_first else (b, a)
    hour, half = pl.col("hour").cast(pl.Int32), pl.col("half")
    zone_us = pl.col("zone_hour").cast(pl.Int64) * HOUR_US
    zone_us += pl.col("zone_minute").cast(pl.Int64).fill_null(0) * MINUTE_US
    zone_us *= pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    # 12:32.0 is minutes and seconds, and 10.5 may be half past ten.
    is_clock = (pl.col("mark") == pl.col("next_mark")).fill_null(
        pl.col("minute").str.len_bytes() == 2
    )
    written = from_parts(
        year=pl.when(year_first).then(a).when(year_last).then(c),
        month=pl.coalesce(month_name, pl.when(year_first).then(b).otherwise(month)),
        day=pl.when(year_first)
        .then(c)
        .when(month_name.is_null())
        .then(day)
        .otherwise(pl.coalesce(a, b)),
        hour=pl.when(half.is_null())
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (half == "p")),
        minute=pl.when(is_clock).then(pl.col("minute").cast(pl.Int32)),
        second=pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0),
    ) - zone_us.fill_null(0)
    # Nine or ten digits can only be seconds, and thirteen milliseconds; JSON's are marked.
    milliseconds = (
        pl.col("text").str.extract(r"^(-?\d{1,15}) ms$|^(\d{13})$", 0).str.strip_suffix(" ms")
    )
    seconds = pl.col("text").str.extract(r"^\d{9,10}(\.\d+)?$", 0).cast(pl.Float64, strict=False)
    time_us = pl.coalesce(
        written,
        milliseconds.cast(pl.Int64, strict=False) * 1000,
        (seconds * SECOND_US).round().cast(pl.Int64),
    )
    return parts.select(pl.when(time_us.is_between(_FIRST_US, _LAST_US)).then(time_us)).to_series()


def _order_shown(dates: pl.DataFrame, unit: str) -> bool:
    """Whether the day comes first in dates that start `a`/`b`."""
    if dates.is_empty():
        return True
    day_first, month_first = (dates.filter(pl.col(name).is_between(13, 31)) for name in "ab")
    if day_first.is_empty() != month_first.is_empty():
        return month_first.is_empty()
    shown = [
        f"{unit} {d['line'][0]} has {d['text'][0]!r}" for d in (day_first, month_first) if len(d)
    ]
    cause = " but ".join(shown) or f"{unit} {dates['line'][0]}: {dates['text'][0]!r}"
    raise InvalidInput(
        f"{cause}{', so the dates' if shown else ''} could have the day or the month first; "
        "say which with --day-first or --month-first"
    )


def from_parts(
    *, year: pl.Expr, month: pl.Expr, day: pl.Expr, hour: pl.Expr, minute: pl.Expr, second: pl.Expr
) -> pl.Expr:
    """Catalogs round up to 24 h, 60 min or 60 s and correct times past them; all carry over."""
    date = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    sound = (year > 0) & minute.is_between(0, 60) & second.is_between(0, 70, closed="left")
    sound &= hour.is_between(0, 23) | ((hour == 24) & (minute == 0))
    return pl.when(sound).then(
        date.to_physical().cast(pl.Int64) * DAY_US
        + hour.cast(pl.Int64) * HOUR_US
        + minute.cast(pl.Int64) * MINUTE_US
        + (second * SECOND_US).round().cast(pl.Int64, strict=False)
    )


def why_unreadable(text: str) -> str:
    """The likeliest cause, to follow the text in a message."""
    for pattern, cause in _CAUSES.items():
        if re.fullmatch(pattern, text):
            return cause
    return "is not a date and time; write it like 2016-10-30T06:40:17Z"


_CAUSES = {
    r"(.*[T ])?\d\d:\d\d[.,]\d": (
        "has lost its date and hour, as when Excel saves times as mm:ss.0; download the file again"
    ),
    r"\d\d?:\d\d(:[\d.,]+)?": "has no date; name its column with --column date=NAME",
    r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}": "has no time of day; give one, or use --column time=NAME",
    r"\d\d?[-/.]\w{1,3}[-/.]\d\d[ T].*": "has a two-digit year, which can be read in several ways",
    r"\d{5}([.,]\d+)?": "looks like a spreadsheet's day number; format it as a date and time",
    r".*:\d\d[\d.]* ?(?![AP]M|UTC|GMT)[A-Z]{2,5}": "names a zone; give UTC or an offset (+01:00)",
}
