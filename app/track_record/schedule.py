"""Which records are owed. A record that is dated ahead of the clock does not count as issued."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from app.advisories import zone
from app.advisories.advising import HORIZONS
from app.events import arrivals
from app.forecasts import region_cache
from app.regions.record import RegionRecord
from app.seismology.area import Circle
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, rounded_up
from app.service import Service
from app.track_record import records, store
from app.track_record.grounds import RECENT_US, large_magnitude
from app.track_record.records import Trigger
from app.track_record.store import Selection

GRACE_US = 2 * MINUTE_US  # after this, an hour's forecast stays missing
DAILY_GRACE_US = 10 * MINUTE_US
DAILY_HOURS = (24, 168)
ADVISORY_AGES_US = (0, HOUR_US, DAY_US, 7 * DAY_US, 30 * DAY_US)
ADVISED_US = 31 * DAY_US  # an older event gets no advisory, and keeps no other from having one
LESSER_BY = 1.0  # an aftershock this far below its mainshock gets no advisory of its own


@dataclass(frozen=True)
class Due:
    """One record for each of `hours`. With no `start_us`, the windows start at the next second."""

    trigger: Trigger
    hours: Sequence[int] = (1,)
    start_us: int | None = None
    circle: Circle | None = None
    event_ids: Sequence[str] = ()  # that it rests on; it is issued for the first
    corrects: Sequence[int] = ()


class _Advised(dict[str, object]):
    """By region, its state and its large events when no advisory was last found to be owed."""


def next_hour(service: Service, region: RegionRecord) -> Iterator[Due]:
    """On every hour, and after every large event."""
    now_us = service.clock()
    next_second_us = rounded_up(now_us + 1, SECOND_US)
    if _is_owed(service, region, "hourly", now_us, HOUR_US, GRACE_US):
        yield Due("hourly", start_us=now_us // HOUR_US * HOUR_US)
    if not (candidates := _candidates(service, region, now_us - RECENT_US, next_second_us)):
        return
    selection = Selection(region.name, now_us - RECENT_US, next_second_us + 1, ["event"])
    with service.database.read() as connection:
        latest = store.page(connection, selection._replace(newest_first=True), limit=1)
    for last in latest:
        if last.start_us == next_second_us:
            return
        candidates = [  # that it did not see: stored after it, or stamped later than its start
            e for e in candidates if e.sequence > last.version or e.time_us >= last.start_us
        ]
    if large := _large(service, region, candidates):
        yield Due("event", event_ids=[event.id for event, _ in large])


def daily(service: Service, region: RegionRecord) -> Iterator[Due]:
    now_us = service.clock()
    if _is_owed(service, region, "daily", now_us, DAY_US, DAILY_GRACE_US):
        yield Due("daily", DAILY_HOURS, now_us // DAY_US * DAY_US)


def advisories(service: Service, region: RegionRecord) -> Iterator[Due]:
    """For each large event that has none since it reached its last age, or only a wrong one."""
    now_us, advised = service.clock(), service.state(_Advised)
    until_us = rounded_up(now_us + 1, SECOND_US)
    candidates = _candidates(service, region, now_us - 2 * ADVISED_US, until_us)
    aged_us = {
        event.sequence: max(
            event.time_us + age for age in ADVISORY_AGES_US if event.time_us + age < until_us
        )
        for event in candidates
    }
    if advised.get(region.name) == (region.sequence, aged_us):
        return
    large = _large(service, region, candidates)
    selection = Selection(region.name, now_us - ADVISED_US, until_us + 1, ["advisory"], 1)
    with service.database.read() as connection:
        wrong = records.changes(connection, selection)
        issued_us = {
            row.event_id: row.start_us
            for row in store.page(connection, selection)
            if row[:3] not in wrong
        }
    owed = [
        event.id
        for event in _leading(large)
        if now_us - event.time_us < ADVISED_US
        and (event.id not in issued_us or issued_us[event.id] <= aged_us[event.sequence])
    ]
    if not owed:
        advised[region.name] = region.sequence, aged_us
    for event_id in owed:
        yield Due("advisory", list(HORIZONS.values()), event_ids=[event_id])


def corrections(service: Service, region: RegionRecord) -> Iterator[Due]:
    """For the superseded records whose windows are still open, the shortest windows first."""
    next_second_us = rounded_up(service.clock() + 1, SECOND_US)
    owed, selection = defaultdict(list), Selection(region.name, None, next_second_us + 1)
    with service.database.read() as connection:
        for key, change in records.changes(connection, selection, next_second_us).items():
            row = store.one(connection, *key)
            if records.correction(connection, row, change) is None:
                owed[row.hours, row.circle].append(row.sequence)
    for (hours, circle), sequences in sorted(owed.items(), key=lambda pair: pair[0][0]):
        yield Due("correction", [hours], circle=circle, corrects=sorted(sequences))


def _is_owed(
    service: Service, region: RegionRecord, trigger: Trigger, now_us: int, step_us: int, grace: int
) -> bool:
    """A record that a fast clock issued early was stored before those that precede it in time."""
    start_us = now_us // step_us * step_us
    if now_us - start_us > grace:
        return False
    with service.database.read() as connection:
        rows = store.page(
            connection, Selection(region.name, start_us - step_us, now_us + 1, [trigger])
        )
    return not rows or max(rows, key=lambda row: row.sequence).start_us != start_us


def _candidates(service: Service, region: RegionRecord, since_us: int, until_us: int) -> list[Any]:
    """The period's events in the area that may be large once converted."""
    lowest = region.counting.lowest_reported + large_magnitude(region.mc) - region.mc
    with service.database.read() as connection:
        found = arrivals.recent(connection, since_us, lowest, 0)
    inside = zip(found, region.area.holds(found), strict=True) if found else ()
    return [event for event, is_inside in inside if is_inside and event.time_us < until_us]


def _large(service: Service, region: RegionRecord, events: list[Any]) -> list[tuple[Any, float]]:
    """The large ones, each with its magnitude on the region's scale, the largest first."""
    if not events:
        return []
    with region_cache.view(service, region.name) as viewed:
        sized = zip(events, viewed.intake.magnitudes(events).tolist(), strict=True)
    lowest = large_magnitude(region.mc) - MAGNITUDE_TOLERANCE
    return sorted((pair for pair in sized if pair[1] >= lowest), key=lambda pair: -pair[1])


def _leading(large: list[tuple[Any, float]]) -> Iterator[Any]:
    """The events whose sequence no larger one has taken over, and that are no lesser aftershock."""
    rows = [(e.time_us, e.latitude, e.longitude, 0, magnitude) for e, magnitude in large]
    catalog = Catalog.of(*zip(*rows, strict=True))
    for (event, magnitude), row in zip(large, rows, strict=True):
        own, later = Catalog.of(*([value] for value in row)), catalog.between(event.time_us, None)
        earlier = catalog.between(event.time_us - ADVISED_US, None).reaching(magnitude + LESSER_BY)
        circle = Circle(event.latitude, event.longitude, zone.reach_km(magnitude))
        if not (len(zone.predecessor(own, earlier)) or len(zone.successor(own, later, circle))):
            yield event
