"""Which time zone a header, a cell or the user names, and local times as UTC.

A zone is a name of the tz database, or a fixed offset written like `UTC+05:30`.
"""

import re
import zoneinfo
from datetime import datetime
from functools import cache

import polars as pl

from app.errors import InvalidInput
from app.seismology.times import HOUR_US, MINUTE_US

UTC = "UTC"
UNKNOWN = "local time"
UTC_WORDS = {"utc", "gmt", "ut", "z", "tu", "universal", "greenwich", "zulu"}

# Only words with one meaning. People write CET all year, and IST in India, Ireland and Israel.
_PLACES = {
    word: zone
    for zone, words in {
        "Europe/Rome": "italy italia italiana",
        "Europe/Madrid": "peninsular",
        "Europe/Istanbul": "trt tsi",
        "UTC+07:00": "wib",
        "UTC+08:00": "beijing 北京时间 wita pht philippine",
        "UTC+09:00": "jst japan 日本時間 kst wit",
    }.items()
    for word in words.split()
}
_SHARED = {"cet", "cest", "eet", "eest", "wet", "bst", "ist", "msk", "nzst", "nzdt", "aest", "aedt"}
_SHARED |= {coast + season for coast in "pmce" for season in ("st", "dt")}
LOCAL_WORDS = {"local", "locale", "lokal", "yerel", "oficial", "legale", "solare", "lt", "hoa"}
LOCAL_WORDS |= {"akst", "akdt", "hst", "ast", "adt", "art", "brt", "clt", "cot", "pet", "sast"}
LOCAL_WORDS |= {"mez", "mesz", "irst", "pkt", "npt", "ict", "myt", "sgt", "hkt", "bjt", "awst"}
LOCAL_WORDS |= {*_SHARED, *_PLACES}
# What else may stand in brackets after the name of a column of times.
_NO_ZONE = re.compile(
    r"(t?(yy+|mm+|dd+|hh+|ss+|ff+|aa+|gg+|jj+|tt|mi)z?\d*)+|[ymdhstf]|[ymd]{3}|hms"
    r"|\d+|iso\d*|rfc\d*|[ap]m|mon|mins?|secs?|ms|(milli)?seconds?|minutes?|hours?|hrs?"
    r"|days?|months?|years?|origin|event|date|time|datetime|timestamp|unix|posix|epoch|since|of|in"
    r"|and|format|text|string|decimal|coordinated|mean|\d+h"
)
_OFFSET = r"([+-])([01]?\d)(?::?([0-5]\d))?"
_CLOCK = r"(?i:[t\s,_-]\d\d?[:.]\d|[t ]\d{6}|^\d{14})[\d:.,]*\s*(?i:[ap]\.?\s?m\.?)?\s*"
# A time that says how it stands to UTC, or that counts from 1970.
ZONED = (
    rf"{_CLOCK}(?i:z|\(?(?:utc?|gmt)\)?|(?:utc|gmt)?\s*[+-]\d\d?(?::?\d\d)?)$"
    r"|^(?:\d{9,10}|\d{13}|[3-9]\d{11})(?:\.\d+)?$| ms$"
)
_NAMED = rf"^(?<time>.*{_CLOCK})\(?(?<name>[A-Z][a-z]+(?:/[\w-]+)+|[A-Z]{{2,5}})\)?$"
_NO_NAMES = ["AM", "PM", "UTC", "UT", "GMT"]


@cache
def _database() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() if "/" in name}


@cache
def _cities() -> set[str]:
    return {name.rpartition("/")[2] for name in _database()}


def chosen_zone(text: str) -> str:
    """The zone that a user typed."""
    name = text.strip().lower().replace(" ", "_")
    # In an address, a plus sign that was not escaped arrives as a blank.
    offset = re.fullmatch(rf"(?:utc|gmt)?{_OFFSET}", re.sub(r" +(?=\d)", "+", text.lower()))
    zone = _fixed(offset) if offset else UTC if name in UTC_WORDS else _placed(name)
    if zone is None:
        raise InvalidInput(
            f"--timezone takes a name such as Asia/Tokyo, or an offset such as UTC+5:30; "
            f"{text!r:.60} is neither"
        )
    return zone


def zone_of(header: str) -> str | None:
    """The zone in a column's name; `UNKNOWN` if we cannot place it, and None if there is none."""
    named = re.search(r"[A-Z][a-z]+(/[A-Z][\w-]+)+", header)
    if named and (zone := _placed(named[0])):
        return zone
    header = header.lower().replace("\u0307", "").replace("\u2212", "-")
    header = re.sub(r"(?<=[+-]) ", "", header)
    if offset := re.search(rf"(?:utc|gmt|[(\[]) ?{_OFFSET}(?![\d:.,])", header):
        return _fixed(offset)
    if re.search(r"(utc|gmt) ?[+-]", header):
        return UNKNOWN
    words = re.findall(r"[^\W_]+", header)
    if zone := next(filter(None, map(_PLACES.get, words)), None):
        return zone
    if UTC_WORDS.intersection(words) or re.search(r"^utc|utc$", header):
        return UTC
    bracketed = re.findall(r"[^\W_]+", "".join(re.findall(r"(?<=.)[(\[\uff08].*", header)))
    is_local = LOCAL_WORDS.intersection(words) or not all(map(_NO_ZONE.fullmatch, bracketed))
    others = [word for word in words if not _NO_ZONE.fullmatch(word)]
    return UNKNOWN if is_local or any(word in _cities() for word in others) else None


def _placed(name: str) -> str | None:
    return _database().get(name.lower()) or _PLACES.get(name.lower())


def _fixed(offset: re.Match[str]) -> str:
    sign, hours, minutes = offset.groups("00")
    return f"UTC{sign}{hours:0>2}:{minutes}" if int(hours) or int(minutes) else UTC


def is_zoned(text: pl.Series) -> pl.Series:
    """For times that can be read as they stand."""
    ends_in_z = text.str.ends_with("Z")
    return ends_in_z if ends_in_z.all() else text.str.contains(ZONED)


def without_names(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Times such as `09:21 IST`, parted from the name of their zone, which is null for others."""
    time, name = text.str.extract_groups(_NAMED).struct.unnest()
    name = name.set(name.is_in(_NO_NAMES), None)
    return time.str.strip_chars().zip_with(name.is_not_null(), text), name


def to_utc(local_us: pl.Series, zone: str | None, name: str | None = None) -> pl.Series:
    """Times in `zone`, or in the zone that their cells call `name`.

    Null where that cannot be placed, and in an hour that the clocks skipped or ran twice.
    """
    if name:
        zone = _placed(name) or (zone if zone and _may_be_called(zone, name) else None)
    if zone is None:
        return local_us.clear(len(local_us))
    if zone == UTC:
        return local_us
    if offset := re.fullmatch(rf"UTC{_OFFSET}", zone):
        ahead_us = int(offset[2]) * HOUR_US + int(offset[3]) * MINUTE_US
        return local_us - ahead_us if offset[1] == "+" else local_us + ahead_us
    place = local_us.cast(pl.Datetime("us")).dt.replace_time_zone
    utc = place(zone, ambiguous="null", non_existent="null")
    if name and utc.has_nulls():  # CEST or CET tells which of the two hours is meant
        for which in ("earliest", "latest"):
            either = place(zone, ambiguous=which, non_existent="null")
            utc = either.zip_with((either.dt.to_string("%Z") == name).fill_null(False), utc)
    return utc.to_physical()


def _may_be_called(zone: str, name: str) -> bool:
    """False for PST in Europe/Rome."""
    if zone.startswith(UTC) or name.lower() not in _SHARED:
        return zone != UTC
    clocks = zoneinfo.ZoneInfo(zone)
    seasons = (datetime(y, month, 1, tzinfo=clocks) for y in (1990, 2020) for month in (1, 7))
    return any(used == name or not used.isalpha() for used in map("{:%Z}".format, seasons))
