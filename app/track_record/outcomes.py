"""What followed issued forecasts. It is worked out from the events at each request."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
import orjson
import polars as pl
from pydantic import BaseModel, Field

from app.errors import NotFound, NotReady
from app.events import store as event_store
from app.feeds import following
from app.forecasts import region_cache
from app.models.counting import Counting
from app.models.intake import Intake
from app.models.rules import in_class
from app.regions import store as region_store
from app.regions.record import RegionRecord
from app.seismology.area import Area, Circle
from app.seismology.arrays import Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.coverage import Coverage
from app.seismology.declustering import KnownMainshocks
from app.seismology.times import HOUR_US, to_datetime
from app.seismology.windows import STEPS, largest_magnitudes, thresholds
from app.service import Service
from app.track_record import figures, forecast_log

OUTCOMES = np.dtype(
    [
        ("largest", "f8"),  # NaN for a window with no event
        ("counts", "i4", len(STEPS)),  # of events, from Mc up in half steps
        ("next_mainshock", "f8"),  # NaN until it has come
        ("pending", "?"),  # not over yet, or not yet read from a feed
        ("unobserved", "?"),  # in a gap in the record
    ]
)
Outcomes = np.typing.NDArray[np.void]


class Observed(BaseModel):
    magnitude: float
    count: int = Field(description="Of events at or above it.")


class Outcome(BaseModel):
    forecast: int
    start: datetime
    end: datetime
    status: Literal["settled", "pending", "unobserved"]
    largest_magnitude: float | None = Field(description="So far; null if none reached Mc.")
    observed: list[Observed] = Field(description="So far.")
    rules: dict[str, bool | None] = Field(description="Hit or miss; null while it is not known.")


class Moment(NamedTuple):
    """Only the events before `at_us` count, as they were known at `known_us` or are now."""

    at_us: int
    known_us: int | None = None


@dataclass(frozen=True)
class Followed:
    """Each record's outcome, the region's state at its issue, and the events that state counted."""

    outcomes: Outcomes
    states: list[RegionRecord]
    state: Ints  # of each record
    catalogs: dict[int, Catalog]  # by state

    def area(self, row: int) -> Area:
        return self.states[int(self.state[row])].area

    def events(self, row: int, start_us: int, hours: int, circle: Circle | None) -> Catalog:
        return _within(self.catalogs[int(self.state[row])], start_us, hours, circle)


def outcome(service: Service, record_id: int) -> Outcome:
    with service.database.read() as connection:
        row, issued = forecast_log.find(connection, record_id)
    found = follow(service, row.region, figures.frame([row]), Moment(service.clock())).outcomes
    pending, in_gap, largest = found["pending"][0], found["unobserved"][0], found["largest"][0]
    is_next_hour = row.hours == 1 and row.circle is None
    verdicts = {
        rule["id"]: hits_and_misses(
            found, rule["kind"], rule["magnitude_from"], rule["magnitude_below"]
        )
        for rule in (orjson.loads(issued)["rules"] if is_next_hour else [])
    }
    counts = zip(thresholds(row.mc).tolist(), found["counts"][0].tolist(), strict=True)
    return Outcome(
        forecast=record_id,
        start=to_datetime(row.start_us),
        end=to_datetime(row.end_us),
        status="pending" if pending else "unobserved" if in_gap else "settled",
        largest_magnitude=None if np.isnan(largest) else largest,
        observed=[Observed(magnitude=magnitude, count=count) for magnitude, count in counts],
        rules={name: bool(hit) if hit + miss else None for name, (hit, miss) in verdicts.items()},
    )


def follow(service: Service, name: str, records: pl.DataFrame, moment: Moment) -> Followed:
    """Each record is judged on the area, Mc and magnitude scale that it was issued for."""
    with service.database.read() as connection:
        states = region_store.history(connection, name)
    state = np.searchsorted([each.sequence for each in states], records["version"], "right") - 1
    alike: dict[Counting, list[int]] = {}
    for index in np.unique(state).tolist():
        alike.setdefault(states[index].counting, []).append(index)
    read_us = (feed.read_until_us for feed in following.followed(service, name))
    until_us = min([moment.at_us, *read_us])
    outcomes, catalogs = np.zeros(len(records), OUTCOMES), {}
    for counting, indices in alike.items():
        rows = np.isin(state, indices)
        history = _history(service, name, counting, moment.known_us)
        outcomes[rows], catalog = _outcomes(records.filter(rows), history, moment.at_us, until_us)
        catalogs.update(dict.fromkeys(indices, catalog))
    return Followed(outcomes, states, state, catalogs)


def hits_and_misses(
    firings: Outcomes, kind: str, magnitude_from: float, magnitude_below: float | None
) -> tuple[int, int]:
    """How many firings of a rule came true and how many did not, where the outcome is known."""
    if kind == "next_hour":
        magnitudes = firings["largest"][~(firings["pending"] | firings["unobserved"])]
    else:
        magnitudes = firings["next_mainshock"][~np.isnan(firings["next_mainshock"])]
    hits = int(in_class(magnitudes, magnitude_from, magnitude_below).sum())
    return hits, len(magnitudes) - hits


def circles(records: pl.DataFrame) -> list[Circle | None]:
    places = records.select("latitude", "longitude", "radius_km").iter_rows()
    return [None if place[2] is None else Circle(*place) for place in places]


class _History(NamedTuple):
    catalog: Catalog
    coverage: Coverage
    mainshocks: Ints  # rows of the catalog


def _outcomes(
    records: pl.DataFrame, opening: AbstractContextManager[_History], at_us: int, until_us: int
) -> tuple[Outcomes, Catalog]:
    """Also a copy of the events that followed. The record is complete up to `until_us`."""
    starts_us, hours = records["start_us"].to_numpy(), records["hours"].to_numpy()
    ends_us, found = starts_us + hours * HOUR_US, np.zeros(len(records), OUTCOMES)
    lengths = {length: hours == length for length in np.unique(hours).tolist()}
    with opening as history:
        mainshocks = history.catalog[history.mainshocks].between(None, at_us)
        catalog = deepcopy(history.catalog.between(starts_us.min(), min(ends_us.max(), at_us)))
        for length, rows in lengths.items():
            found["unobserved"][rows] = history.coverage.unobserved(
                starts_us[rows], length, until_us
            )
    found["pending"] = ends_us > until_us
    found["unobserved"] &= ~found["pending"]
    upcoming = mainshocks.time_us.searchsorted(starts_us)
    found["next_mainshock"] = np.append(mainshocks.magnitude, np.nan)[upcoming]

    levels = thresholds(records["mc"][0])
    for length, rows in lengths.items():
        found["largest"][rows] = largest_magnitudes(catalog, starts_us[rows], length)
    for step, level in enumerate(levels):
        times_us = catalog.time_us[catalog.magnitude >= level - MAGNITUDE_TOLERANCE]
        found["counts"][:, step] = times_us.searchsorted(ends_us) - times_us.searchsorted(starts_us)
    for row, circle in enumerate(circles(records)):
        if circle:
            magnitudes = _within(catalog, starts_us[row], hours[row], circle).magnitude
            found["largest"][row] = magnitudes.max() if len(magnitudes) else np.nan
            found["counts"][row] = (magnitudes[:, None] >= levels - MAGNITUDE_TOLERANCE).sum(axis=0)
    return found, catalog


def _within(catalog: Catalog, start_us: int, hours: int, circle: Circle | None) -> Catalog:
    events = catalog.between(start_us, start_us + hours * HOUR_US)
    return events[circle.contains(events.latitude, events.longitude)] if circle else events


@contextmanager
def _history(
    service: Service, name: str, counting: Counting, known_us: int | None
) -> Iterator[_History]:
    """The served region's events if it still counts them so; otherwise they are read anew."""
    with ExitStack() as held:
        region = None
        with suppress(NotFound, NotReady):
            region = held.enter_context(region_cache.view(service, name, known_us))
        if region and region.counting == counting:
            rows = region.forecaster.indicators.mainshocks.rows
            yield _History(region.catalog, region.forecaster.coverage, rows)
            return
    with service.database.read() as connection:
        version = event_store.version_at(connection, 2**62 if known_us is None else known_us)
        came, _ = event_store.changes(
            connection, 0, version, counting.area, counting.lowest_reported
        )
    catalog = Intake(counting).revise(came)[0].reaching(counting.mc).inside(counting.area)
    mainshocks = KnownMainshocks()
    mainshocks.update(catalog)
    yield _History(catalog, Coverage.of(catalog, counting.mc), mainshocks.rows)
