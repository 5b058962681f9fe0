"""Putting forecasts on record.

The write lock is held twice, briefly: to fix what the forecast knows, and to store it. Answers,
ranges and maps are worked out in between.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from app.advisories import advising, sequences
from app.advisories.schemas import Advisory
from app.database.connections import Write
from app.forecasts import answers, region_cache, status
from app.forecasts.outlook import Outlook, outlook_of
from app.jobs import each_apart
from app.regions import registry
from app.regions.record import RegionRecord
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.times import HOUR_US, SECOND_US, to_datetime
from app.seismology.windows import Window
from app.service import Service
from app.track_record import figures, places, schedule, store
from app.track_record.grounds import large_magnitude
from app.track_record.records import Output, Record
from app.track_record.schedule import Due
from app.track_record.store import Figures, Selection

REVIEW_US = 5 * SECOND_US

Schedule = Callable[[Service, RegionRecord], Iterator[Due]]


class _Reviewed:
    """The version and the time at which the longer windows were last looked at."""

    moment: tuple[int, int] | None = None


class _Knowledge(NamedTuple):
    outlook: Outlook
    sequence: sequences.Sequence | None


class _Draft(NamedTuple):
    record: Record
    row: Figures
    rests_on: set[str]
    maps: bytes | None


def issue_next_hour(service: Service) -> None:
    _issue_all(service, schedule.next_hour)


def issue_longer(service: Service) -> None:
    """Corrections, daily forecasts and advisories. They take longer, and so have their own job."""
    reviewed = service.state(_Reviewed)
    moment = service.database.version(), service.clock() // REVIEW_US
    if moment != reviewed.moment:
        _issue_all(service, schedule.corrections, schedule.daily, schedule.advisories)
        reviewed.moment = moment


def issue_due(service: Service) -> None:
    """Issue all that is due now, and never a past window."""
    issue_next_hour(service)
    issue_longer(service)


def _issue_all(service: Service, *schedules: Schedule) -> None:
    def issue(owed: Schedule, region: RegionRecord) -> None:
        seen = service.database.version()
        each_apart([partial(_issue, service, region, due, seen) for due in owed(service, region)])

    regions = registry.ready(service).values()
    each_apart(partial(issue, owed, region) for owed in schedules for region in regions)


def _issue(service: Service, region: RegionRecord, due: Due, seen: int) -> None:
    """`seen` is the version at which it was found to be due."""
    known, advisory = _knowledge(service, region.name, due), None
    if known.sequence:
        due = replace(due, circle=known.sequence.zone)
        advisory = advising.advice_of(service, known.outlook, known.sequence).advisory
    drafts = [_draft(service, known.outlook, due, hours, advisory) for hours in due.hours]
    with service.database.write(only_events=True) as write:
        for record, row, rests_on, maps in drafts:
            if not _is_issued(write, row, seen):
                record.id = write.next_sequence()
                document = record.model_dump_json().encode()
                store.append(write, row._replace(sequence=record.id), document, rests_on, maps)


def _knowledge(service: Service, name: str, due: Due) -> _Knowledge:
    """Under the write lock no event can be half arrived, so a record rests on exactly the
    revisions received by its time of issue."""
    with region_cache.view(service, name) as region:
        for model in region.forecaster.models:  # they catch up before writers must wait for it
            region.forecaster.forecast(Window(status.window_start(service), 1), model)
    with service.database.write(only_events=True) as write:
        start_us = status.window_start(service) if due.start_us is None else due.start_us
        event = (
            sequences.earthquake(service, due.event_ids[0]) if due.trigger == "advisory" else None
        )
        with region_cache.view(service, name) as region:
            sequence = sequences.sequence_of(region, event, start_us) if event else None
            outlook = outlook_of(service, region, start_us, write.now_us)
    # The stamp can be later than the clock, and only the stamp orders it among the revisions.
    return _Knowledge(replace(outlook, known_us=write.now_us), sequence)


def _draft(
    service: Service, outlook: Outlook, due: Due, hours: int, advisory: Advisory | None
) -> _Draft:
    circle, mc = due.circle, outlook.region.mc
    served = answers.forecast_answer(service, outlook, hours, None, circle)
    others = [model for model in outlook.forecasts if model != served.model]
    given = [served, *(answers.forecast_answer(service, outlook, hours, m, circle) for m in others)]
    record = Record(
        **vars(served),
        id=0,
        issued_at=to_datetime(outlook.known_us),
        trigger=due.trigger,
        event=next(iter(due.event_ids), None),
        corrects=list(due.corrects),
        features=answers.features_answer(outlook).features,
        outputs={answer.model: Output(**vars(answer)) for answer in given},
        advisory=advisory,
    )
    row = Figures(
        region=record.region,
        start_us=outlook.start_us,
        sequence=record.id,
        hours=hours,
        latitude=circle.latitude if circle else None,
        longitude=circle.longitude if circle else None,
        radius_km=circle.radius_km if circle else None,
        issued_us=outlook.known_us,
        version=outlook.version,
        trigger=due.trigger,
        event_id=record.event,
        bundle_id=record.bundle,
        mc=mc,
        status=record.data.status,
        rules=" ".join(rule.id for rule in record.rules),
        models=" ".join(record.outputs),
        numbers=figures.packed(given, mc),
    )
    rests_on, driver = set(due.event_ids), served.driver
    if driver and driver.magnitude >= large_magnitude(mc) - MAGNITUDE_TOLERANCE:
        rests_on.add(driver.id)
    maps = None
    if due.trigger in places.TRIGGERS:
        maps = places.packed([outlook.forecast(hours, model) for model in record.outputs], circle)
    return _Draft(record, row, rests_on, maps)


def _is_issued(write: Write, row: Figures, seen: int) -> bool:
    """Whether another process has stored the same since it was found to be due."""
    alike = Selection(row.region, row.start_us - HOUR_US, None, [row.trigger], row.hours)
    return any(
        other.sequence > seen
        and other.event_id == row.event_id
        and (row.event_id is not None or other.circle == row.circle)
        for other in store.page(write.connection, alike)
    )
