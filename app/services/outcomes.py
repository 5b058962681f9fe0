"""What followed issued forecasts, by the events as they stand now. Nothing here is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.predictors.bundle import Bundle
from app.predictors.rules import Rule
from app.seismology.arrays import Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.times import HOUR_US, to_us
from app.seismology.windows import largest_magnitudes
from app.services import forecast_log
from app.services.cache import Region
from app.services.issuing import Record
from app.services.service import Service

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
    bundle = service.regions.bundle(record.bundle)
    found = outcomes(service, record.region, bundle, np.array([to_us(record.start)]))
    pending, unobserved, largest = found["pending"][0], found["unobserved"][0], found["largest"][0]
    verdicts = {rule.id: hits_and_misses(rule, found) for rule in record.rules}
    return Outcome(
        forecast=record.id,
        start=record.start,
        end=record.end,
        status="pending" if pending else "unobserved" if unobserved else "settled",
        largest_magnitude=None if np.isnan(largest) else largest,
        rules={name: bool(hit) if hit + miss else None for name, (hit, miss) in verdicts.items()},
    )


def basis(bundle: Bundle) -> object:
    """Bundles with an equal basis count the same events, so they share outcomes."""
    manifest = bundle.manifest
    conversion = manifest.profile.conversion
    return manifest.outline, manifest.mc, conversion and conversion.model_dump_json()


def outcomes(service: Service, name: str, bundle: Bundle, starts_us: Ints) -> Outcomes:
    """The outcome of the hour from each start, among the events that `bundle` counts."""
    found, ends_us = np.zeros(len(starts_us), OUTCOMES), starts_us + HOUR_US
    with _counting(service, name, bundle) as region:
        catalog = region.forecaster.catalog
        known_until_us = min([service.clock(), *(feed.read_until_us for feed in region.feeds)])
        found["largest"] = largest_magnitudes(catalog, starts_us, 1)
        mainshocks = catalog[region.forecaster.indicators.mainshocks.rows]
        edges_us = np.concatenate([[starts_us.min()], catalog.time_us, [known_until_us]])
    following = mainshocks.time_us.searchsorted(starts_us)
    found["next_mainshock"] = np.append(mainshocks.magnitude, np.nan)[following]
    found["pending"] = ends_us > known_until_us
    if not service.label:  # a simulation or a replay has no feed that could have died
        silence_us = np.diff(edges_us)[edges_us[1:-1].searchsorted(starts_us)]
        too_long = silence_us > bundle.manifest.longest_silence_hours * HOUR_US
        found["unobserved"] = too_long & np.isnan(found["largest"]) & ~found["pending"]
    return found


def hits_and_misses(rule: Rule, firings: Outcomes) -> tuple[int, int]:
    """Among the firings whose outcome is known."""
    if rule.kind == "next_hour":
        magnitudes = firings["largest"][~(firings["pending"] | firings["unobserved"])]
    else:
        magnitudes = firings["next_mainshock"][~np.isnan(firings["next_mainshock"])]
    magnitudes = magnitudes + MAGNITUDE_TOLERANCE
    below = np.inf if rule.magnitude_below is None else rule.magnitude_below
    hits = int(np.count_nonzero((magnitudes >= rule.magnitude_from) & (magnitudes < below)))
    return hits, len(magnitudes) - hits


@contextmanager
def _counting(service: Service, name: str, bundle: Bundle) -> Iterator[Region]:
    """The served region if it counts the same events as `bundle`, or else one built to do so."""
    if name in service.regions.active():
        with service.regions.view(name) as region:
            if basis(region.bundle) == basis(bundle):
                yield region
                return
    region, version = Region(name, bundle), service.database.version()
    with service.database.read() as connection:
        region.move_to(connection, version)
    yield region
