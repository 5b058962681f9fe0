"""Whether the events behind a forecast can be trusted, and up to when they are known."""

import json

from app.errors import InvalidInput
from app.feeds import following
from app.forecasts import delays
from app.forecasts.region_cache import Region
from app.forecasts.schemas import Data
from app.formats.event import MAX_CLOCK_SKEW_US
from app.seismology.catalog import Catalog
from app.seismology.outliers import outlier_note
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, rounded_up, to_datetime, to_iso
from app.service import Service
from app.track_record import store as log

HISTORY_US = 30 * DAY_US  # of observed time; with less, the status says so


def window_start(service: Service, at_us: int | None = None, known_us: int | None = None) -> int:
    """`at_us` rounded up to a second; without it, the whole second after `known_us` or now."""
    if at_us is None:
        return rounded_up(present(service, known_us) + 1, SECOND_US)
    if at_us > service.clock() + MAX_CLOCK_SKEW_US:
        raise InvalidInput(
            f"at: {to_iso(at_us)} is in the future, and the events up to then are not known. "
            "To look further ahead, ask for more hours."
        )
    return rounded_up(at_us, SECOND_US)


def present(service: Service, known_us: int | None) -> int:
    """The moment up to which reports have been received."""
    now_us = service.clock()
    return now_us if known_us is None else min(known_us, now_us)


def data(service: Service, region: Region, start_us: int, known_us: int | None = None) -> Data:
    """For a forecast from `start_us` that is made at `known_us`, by default the region's now."""
    if region.known_us is not None:  # the feeds' health at the time survives only in the log
        with service.database.read() as connection:
            record = log.issued(connection, region.name, start_us, region.known_us)
        if record:
            return Data(**json.loads(record)["data"])
    known_us = present(service, region.known_us if known_us is None else known_us)
    earlier = region.catalog.between(None, start_us)
    silence = " ".join(following.gaps(region.feeds, start_us, known_us))
    silence = silence or _silence(region, earlier, start_us)
    shortfall = _shortfall(region, earlier, start_us)
    outlier = outlier_note(earlier.time_us, earlier.magnitude)
    until_us = _known_until_us(service, region, start_us, known_us)
    return Data(
        status="stale" if silence else "short_history" if shortfall else "current",
        reason=silence or shortfall or None,
        last_event=to_datetime(earlier.time_us[-1]) if len(earlier) else None,
        origin=service.label or "live",
        notes=[outlier, *region.notes(start_us)] if outlier else region.notes(start_us),
        known_until=to_datetime(until_us) if until_us < start_us else None,
    )


def _known_until_us(service: Service, region: Region, start_us: int, known_us: int) -> int:
    """When reports were last heard, less the time that they take to come."""
    heard_us = rounded_up(known_us + 1, SECOND_US)
    # A feed that is still filling has read the latest events, and `Coverage` finds its hole.
    behind = [feed.filled and following.gaps([feed], start_us, known_us) for feed in region.feeds]
    if behind and all(behind):
        heard_us = min(heard_us, max(feed.read_until_us for feed in region.feeds))
    if start_us <= heard_us - delays.LONGEST_US:
        return start_us
    return heard_us - delays.delay_us(service, region, known_us)


def _silence(region: Region, earlier: Catalog, start_us: int) -> str:
    believable_us = region.forecaster.coverage.believable_silence_us(start_us)
    if not len(earlier) or (silent_us := start_us - earlier.time_us[-1]) <= believable_us:
        return ""
    return (
        f"No event has reached M{region.counting.mc:g} for {_duration(silent_us)}, and a silence "
        f"of over {_duration(believable_us)} is not believable."
    )


def _shortfall(region: Region, earlier: Catalog, start_us: int) -> str:
    if not len(earlier):
        return "No earlier event is on record. Import a catalog, or add a feed."
    coverage = region.forecaster.coverage
    if (observed_us := coverage.observed_us(start_us)) < HISTORY_US:
        return (
            f"The record of events covers {_duration(observed_us)}, gaps left out, and the models "
            f"need {_duration(HISTORY_US)}."
        )
    if (recent_us := observed_us - coverage.observed_us(start_us - HISTORY_US)) < HISTORY_US / 2:
        return f"Only {_duration(recent_us)} of the last {_duration(HISTORY_US)} are on record."
    return ""


def _duration(span_us: float) -> str:
    hours = span_us / HOUR_US
    return f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
