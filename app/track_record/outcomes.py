"""What followed issued forecasts, by the events as they stand now. Nothing here is stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.events import arrivals
from app.feeds import following
from app.forecasts import region_cache
from app.forecasts.region_cache import Region
from app.models.conversion import RATE_WINDOW_US
from app.models.rules import Rule, in_class
from app.regions import registry
from app.regions import store as region_store
from app.seismology.arrays import Ints
from app.seismology.silences import unobserved
from app.seismology.times import HOUR_US, WEEK_US, to_us
from app.seismology.windows import largest_magnitudes
from app.service import Service
from app.track_record import forecast_log
from app.track_record.issuing import Record
from app.track_record.terms import Terms, terms

OUTCOMES = np.dtype(
    [
        ("largest", "f8"),  # NaN for a window with no event
        ("next_mainshock", "f8"),  # NaN until it has come
        ("pending", "?"),  # not over yet, or not yet read from a feed
        ("unobserved", "?"),  # empty, but within a silence too long to be believed
    ]
)
Outcomes = np.typing.NDArray[np.void]


class Outcome(BaseModel):
    forecast: int
    start: datetime
    end: datetime
    status: Literal["settled", "pending", "unobserved"]
    largest_magnitude: float | None = Field(description="So far; null if none reached Mc.")
    rules: dict[str, bool | None] = Field(description="Hit or miss; null while it is not known.")


def outcome(service: Service, record_id: int) -> Outcome:
    record = Record.model_validate_json(forecast_log.document(service, record_id))
    issued_under = [terms(service, record.bundle)]
    found = outcomes(service, record.region, issued_under, np.array([to_us(record.start)]))
    pending, in_hole, largest = found["pending"][0], found["unobserved"][0], found["largest"][0]
    verdicts = {rule.id: hits_and_misses(rule, found) for rule in record.rules}
    return Outcome(
        forecast=record.id,
        start=record.start,
        end=record.end,
        status="pending" if pending else "unobserved" if in_hole else "settled",
        largest_magnitude=None if np.isnan(largest) else largest,
        rules={name: bool(hit) if hit + miss else None for name, (hit, miss) in verdicts.items()},
    )


def outcomes(service: Service, name: str, alike: Sequence[Terms], starts_us: Ints) -> Outcomes:
    """The outcome of the hour from each start, among the events that these bundles count."""
    found = np.zeros(len(starts_us), OUTCOMES)
    followed = following.followed(service, name)
    known_until_us = min([service.clock(), *(feed.read_until_us for feed in followed)])
    believable_us = following.believable_silence_us(alike[-1].manifest, followed)
    with _counting(service, name, alike, starts_us, believable_us) as region:
        catalog = region.forecaster.catalog
        found["largest"] = largest_magnitudes(catalog, starts_us, 1)
        mainshocks = catalog[region.forecaster.indicators.mainshocks.rows]
        in_hole = unobserved(catalog, starts_us, known_until_us, believable_us)
    upcoming = mainshocks.time_us.searchsorted(starts_us)
    found["next_mainshock"] = np.append(mainshocks.magnitude, np.nan)[upcoming]
    found["pending"] = starts_us + HOUR_US > known_until_us
    if not service.label:  # a simulation or a replay has no feed that could have died
        found["unobserved"] = in_hole & ~found["pending"]
    return found


def hits_and_misses(rule: Rule, firings: Outcomes) -> tuple[int, int]:
    """How many firings came true and how many did not, among those whose outcome is known."""
    if rule.kind == "next_hour":
        magnitudes = firings["largest"][~(firings["pending"] | firings["unobserved"])]
    else:
        magnitudes = firings["next_mainshock"][~np.isnan(firings["next_mainshock"])]
    hits = int(in_class(magnitudes, rule.magnitude_from, rule.magnitude_below).sum())
    return hits, len(magnitudes) - hits


@contextmanager
def _counting(
    service: Service, name: str, alike: Sequence[Terms], starts_us: Ints, silence_us: float
) -> Iterator[Region]:
    """A region that counts events as these bundles did: in their area, from their Mc.

    That is the served one unless its bundle differs; otherwise one is built around the windows.
    """
    if name in registry.ready(service):
        with region_cache.view(service, name) as region:
            if terms(service, region.bundle.id).counting == alike[-1].counting:
                yield region
                return
    since_us = int(starts_us.min() - silence_us - RATE_WINDOW_US - WEEK_US)
    until_us = int(starts_us.max() + silence_us + HOUR_US)
    if any(rule.kind == "next_event" for each in alike for rule in each.rules):
        since_us, until_us = -(2**62), 2**62  # which event is a mainshock depends on all before it
    bundle = registry.bundle(service, alike[-1].bundle_id)
    with service.database.read() as connection:
        states = region_store.history(connection, name)
        region = Region(next(s for s in states if s.bundle_id == bundle.id), bundle)
        lowest = region.counting.lowest_reported
        added, removed = region.intake.revise(
            arrivals.counted(connection, since_us, until_us, lowest)
        )
    region.forecaster.revise(added=added, removed=removed)
    yield region
