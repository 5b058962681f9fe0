"""The time zone that the name of a column of times gives."""

import re
import zoneinfo

import polars as pl

UNKNOWN = "local time"
ZONED = r"(?i::\d\d.*(z|utc|gmt|[+-]\d\d?(:?\d\d)?))$"  # a time that names its own

_COUNTRIES = {"peninsular": "Europe/Madrid"}
_COUNTRIES |= dict.fromkeys(("italy", "italia", "italiana"), "Europe/Rome")
LOCAL_WORDS = {"local", "locale", "oficial", "legale", "solare", "cet", "cest", "eet", "bst", "trt"}
LOCAL_WORDS |= {"ist", "jst", "nzst", "nzdt", "pst", "pdt", "est", "edt", *_COUNTRIES}
_OTHERWISE_LOCAL = re.compile(
    r"(?i:(utc|gmt) ?[+-]0?[1-9])"
    r"|[(\[]((?!GMT|UT)[A-Z]{2,3}T|WI[BT]A?|MSK)[)\]]"  # (AEST)
    r"|(?i:[(\[](?!origin|event|date|unix|epoch|iso|utc|gmt|.*universal|greenwich)[a-z ]+ time)"
)


def zone_of(name: str) -> str | None:
    """As the tz database calls it; `UNKNOWN` if it is local but unnamed, and None for UTC."""
    named = re.search(r"[A-Z][a-z]+(/[A-Z][\w-]+)+", name)
    if named and named[0] in zoneinfo.available_timezones():
        return named[0]
    if offset := re.search(r"(?i)(?:utc|gmt) ?([+-](?:0?[1-9]|1[0-2]))(:?00)?(?![\d:.,])", name):
        return f"Etc/GMT{-int(offset[1]):+}"  # whose sign is the other way round
    words = re.findall(r"[a-z]+", name.lower())
    is_local = LOCAL_WORDS.intersection(words) or _OTHERWISE_LOCAL.search(name)
    return next(filter(None, map(_COUNTRIES.get, words)), UNKNOWN if is_local else None)


def to_utc(local_us: pl.Series, zone: str) -> pl.Series:
    """Null in an hour that the clocks skipped or ran twice."""
    if zone == UNKNOWN:
        return local_us.clear(len(local_us))
    local = local_us.cast(pl.Datetime("us"))
    return local.dt.replace_time_zone(zone, ambiguous="null", non_existent="null").to_physical()


def why_unplaced(zone: str) -> str:
    """To follow a local time in a message."""
    if zone == UNKNOWN:
        return "is local by its header; name the zone there, as in (Europe/Rome) or (UTC+1)"
    return f"is not one moment in {zone}; write it with its offset"
