"""Times as people and agencies write them, to microseconds since 1970. Null where unreadable."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from app.errors import InvalidInput
from app.formats.options import CLOCK_FIELDS
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US

_MONTH_NAMES = (
    "jan,gen,ene,oca feb,fev,şub,sub mar,mär apr,abr,nis may,mag,mai,mei jun,giu,haz jul,lug,tem "
    "aug,ago,agu,agt,ags,ağu sep,set,eyl oct,ott,okt,out,eki nov,kas dec,dic,dez,des,ara"
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split(",")}
_CLOCK = (
    r"(?:t|[\s,_-]+)(?<hour>\d\d?)(?<mark>[:.])(?<minute>[0-5]?\d)"
    r"(?:(?<next_mark>[:.])(?<second>(?:[0-5]?\d|60)(?:[.,]\d*)?))?"
    r"\s*(?:(?<half>[ap])\.?\s?m\.?)?\s*(?:z|\(?(?:utc?|gmt)\)?)?"
    r"\s*(?:(?<sign>[+-])(?<zone_hour>[01]?\d)(?::?(?<zone_minute>[0-5]\d))?)?$"
)
_WRITTEN = (
    r"^(?<a>[0-9]{1,4}|\pL{3,10})[-/. ]+(?<b>[0-9]{1,2}|\pL{3,10})[-/., ]+(?<c>[0-9]{1,4})"
    + _CLOCK.replace(r"\d", "[0-9]")
)
# What is rewritten first: weekdays and little words go, and runs of digits get their marks.
_SPELLINGS = {
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    r" (del?|at|a las|alle( ore)?|ore) ": " ",
    r"^(\d+)年(\d+)月(\d+)日": "$1-$2-$3 ",
    r"(\d+)[時时](\d+)分(?:([\d.]+)秒)?頃?$": "$1:$2:$3",
    r":$": "",
    r"^(\d{4})(\d\d)(\d\d)(?:[t _]|(\d{6}))": "$1-$2-$3 $4",
    r"[t ](\d\d)(\d\d)(\d\d(?:\.\d+)?z?)$": " $1:$2:$3",
}
_YEAR_LAST = r"^(?<a>[0-9]{1,2})[-/. ]+(?<b>[0-9]{1,2})[-/., ]+[0-9]{4}"
_ADVICE = "say which comes first with --day-first or --month-first"
_FIRST_US, _LAST_US = -62_135_596_800 * SECOND_US, 253_402_300_799 * SECOND_US  # years 1 to 9999
# Nearly every time is written so. The format alone would also take years of fewer than four digits.
_ISO_TIME = pl.when(pl.first().str.contains(r"^[1-9]\d{3}-")).then(
    pl.first()
    .str.strip_suffix("Z")
    .str.replace(" ", "T", literal=True)
    .str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False)
    .to_physical()
)


def with_order(
    batches: Iterable[pl.DataFrame], unit: str, chosen: bool | None, by_header: bool | None
) -> Iterator[tuple[pl.DataFrame, bool]]:
    """Each batch, with whether the day comes first in its file's `time_text` and `updated_text`.

    Unless the user or the header says, a 13th or later must show it, however far down that is.
    """
    held, doubtful, day_first = [], None, by_header if chosen is None else chosen
    for batch in batches:
        held.append(batch)
        if chosen is None and len(unordered := _unordered(batch, unit)):
            doubtful = doubtful or unordered["date"][0]
            for order, day, month in ((True, "a", "b"), (False, "b", "a")):
                shown = unordered.filter(pl.col(day).is_between(13, 31), pl.col(month) <= 12)
                if len(shown) and day_first is (not order):
                    raise InvalidInput(
                        f"{shown['date'][0]} has the {'day' if order else 'month'} first, unlike "
                        f"the other dates or the header's language; {_ADVICE}"
                    )
                day_first = order if len(shown) else day_first
        if day_first is not None or not doubtful:
            yield from ((ready, bool(day_first)) for ready in held)
            held.clear()
    if held:
        raise InvalidInput(f"{doubtful} could have the day or the month first; {_ADVICE}")


def _unordered(batch: pl.DataFrame, unit: str) -> pl.DataFrame:
    """The dates written `a`/`b`/year whose meaning depends on the order."""
    text = pl.concat([batch["time_text"], batch["updated_text"]])
    if not text.str.contains(_YEAR_LAST).any():
        return pl.DataFrame()
    numbers = text.str.extract_groups(_YEAR_LAST).struct.unnest().cast(pl.Int32)
    line = pl.concat([batch["line"]] * 2)
    date = pl.format("{} {}: '{}'", pl.lit(unit), pl.lit(line), pl.lit(text.str.head(40)))
    return numbers.with_columns(date=date).filter(pl.col("a") != pl.col("b"))


def parse_times(text: pl.Series, day_first: bool) -> pl.Series:
    if text.null_count() == len(text):
        return text.cast(pl.Int64)
    times = text.to_frame().select(_ISO_TIME).to_series()
    if times.null_count() > text.null_count():
        rest = (text.is_not_null() & times.is_null()).arg_true()
        lower = text[rest].str.to_lowercase()
        other = _counted(lower)
        if other.has_nulls():
            other = other.fill_null(_written(lower, day_first))
        times = times.scatter(rest, other.set(~other.is_between(_FIRST_US, _LAST_US), None))
    return times


def _counted(text: pl.Series) -> pl.Series:
    """Since 1970. Nine or ten digits are seconds; more, if they start no year, milliseconds."""
    counted = text.str.replace(r"^(\d{13}|[3-9]\d{11})(\.0)?$", "$1 ms")
    milliseconds = counted.str.extract(r"^(-?\d{1,15}) ms$")
    seconds = text.str.extract(r"^\d{9,10}(\.\d+)?$", 0).cast(pl.Float64, strict=False)
    time_us = (seconds * SECOND_US).round().cast(pl.Int64)
    return time_us.fill_null(milliseconds.cast(pl.Int64, strict=False) * 1000)


def _written(text: pl.Series, day_first: bool) -> pl.Series:
    """A date of three parts `a`, `b` and `c`, in any usual order, and a time of day."""
    for spelling, plain in _SPELLINGS.items():
        text = text.str.replace_all(spelling, plain)
    found = text.str.extract_groups(_WRITTEN)
    numbers = ("a", "b", "c", "hour", "minute", "zone_hour", "zone_minute")
    a, b, c, hour, minute, zone_hour, zone_minute = (
        pl.col(name).cast(pl.Int64, strict=False) for name in numbers
    )
    year_first, year_last = (pl.col(name).str.len_bytes() == 4 for name in "ac")
    named = pl.coalesce(pl.col(n).str.head(3).replace_strict(_MONTHS, default=None) for n in "ab")
    day, month = (a, b) if day_first else (b, a)
    day = pl.when(named.is_null()).then(day).otherwise(pl.coalesce(a, b))
    half_day_hour = pl.when(hour <= 12).then(hour % 12 + 12 * (pl.col("half") == "p"))
    # 12:32.0 is minutes and seconds, and 10.5 may be half past ten.
    whole_minute = pl.col("minute").str.len_bytes() == 2
    is_clock = (pl.col("mark") == pl.col("next_mark")).fill_null(whole_minute)
    zone_us = zone_hour * HOUR_US + zone_minute.fill_null(0) * MINUTE_US
    parts = found.struct.unnest().select(
        year=pl.when(year_first).then(a).when(year_last).then(c),
        month=pl.coalesce(named, pl.when(year_first).then(b).otherwise(month)),
        day=pl.when(year_first).then(c).otherwise(day),
        hour=pl.when(pl.col("half").is_null()).then(hour).otherwise(half_day_hour),
        minute=pl.when(is_clock).then(minute),
        second=pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0),
        zone_us=pl.when(pl.col("sign") == "-").then(-zone_us).otherwise(zone_us).fill_null(0),
    )
    return from_parts(parts) - parts["zone_us"]


def from_parts(parts: pl.DataFrame) -> pl.Series:
    """Catalogs round up to 24 h, 60 min or 60 s, and correct times past them: all carry over."""
    year, month, day, hour, minute = (pl.col(name).cast(pl.Int64) for name in CLOCK_FIELDS[:5])
    second = pl.col("second")
    date = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    sound = (year > 0) & minute.is_between(0, 60) & second.is_between(0, 70, closed="left")
    sound &= hour.is_between(0, 23) | ((hour == 24) & (minute == 0))
    time_us = date.to_physical().cast(pl.Int64) * DAY_US + hour * HOUR_US + minute * MINUTE_US
    time_us += (second * SECOND_US).round().cast(pl.Int64, strict=False)
    return parts.select(pl.when(sound).then(time_us)).to_series()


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
    r"\d{5}([., ].*)?": "looks like a spreadsheet's day number; format it as a date and time",
    r"[\d/.-]{8,10}[T ][\d:.,]+Z?": "is not a possible date and time",
    r".*:\d\d[\d.]*( ?[AP]M)? ?\(?(?![AP]M|UTC|GMT)[A-Z][\w/]+\)?": (
        "names a zone that we cannot place; say which it is, such as --timezone Asia/Kolkata"
    ),
}
