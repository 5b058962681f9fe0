"""One idea of time: integer microseconds since 1970, UTC."""

from datetime import UTC, datetime, timedelta

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
DAY_US = 24 * HOUR_US
WEEK_US = 7 * DAY_US
YEAR_US = 8766 * HOUR_US  # 365.25 days

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_us(moment: datetime) -> int:
    """Microseconds since 1970. A time with no zone is UTC, as in FDSN."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def to_datetime(time_us: int) -> datetime:
    return _EPOCH + int(time_us) * _MICROSECOND


def rounded_up(time_us: int, step_us: int) -> int:
    """The first whole multiple of `step_us` at or after `time_us`."""
    return -(-time_us // step_us) * step_us


def to_iso(time_us: int) -> str:
    """ISO 8601 ending in `Z`, with a fraction only where there is one."""
    return to_datetime(time_us).isoformat().replace("+00:00", "Z")
