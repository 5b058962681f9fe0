"""Putting forecasts on record.

The write lock is held twice, briefly: to fix what the forecast knows, and to store it. The
answers are worked out in between.
"""

from collections.abc import Callable, Iterator
from functools import partial

from app.database.connections import Write
from app.forecasts import answers as forecasts
from app.forecasts import region_cache
from app.forecasts.outlook import outlook_of
from app.jobs import each_apart
from app.regions import registry
from app.regions.record import RegionRecord
from app.seismology.times import HOUR_US, SECOND_US, to_datetime, to_us
from app.service import Service
from app.track_record import figures, schedule, store
from app.track_record.records import Output, Record
from app.track_record.schedule import Due
from app.track_record.store import Figures, Selection

REVIEW_US = 5 * SECOND_US


class _Reviewed:
    """The version and the time at which the longer windows were last looked at."""

    moment: tuple[int, int] | None = None


def issue_next_hour(service: Service) -> None:
    _issue_all(service, schedule.next_hour)


def issue_longer(service: Service) -> None:
    """Corrections, daily forecasts and advisories. They take longer, and so have their own job."""
    reviewed = service.state(_Reviewed)
    moment = service.database.version(), service.clock() // REVIEW_US
    if moment != reviewed.moment:
        _issue_all(service, schedule.corrections, schedule.daily)
        reviewed.moment = moment


def issue_due(service: Service) -> None:
    """Issue all that is due now, and never a past window."""
    issue_next_hour(service)
    issue_longer(service)


def _issue_all(service: Service, *kinds: Callable[[Service, RegionRecord], Iterator[Due]]) -> None:
    def issue(kind: Callable[[Service, RegionRecord], Iterator[Due]], region: RegionRecord) -> None:
        seen = service.database.version()
        for due in list(kind(service, region)):
            _issue(service, region.name, due, seen)

    regions = registry.ready(service).values()
    each_apart(partial(issue, kind, region) for kind in kinds for region in regions)


def _issue(service: Service, name: str, due: Due, seen: int) -> None:
    """`seen` is the version at which it was found to be due."""
    with region_cache.view(service, name):
        pass  # a region that has much to catch up on does so before others must wait for it
    # Under the write lock no event can be half arrived, so a record rests on exactly the
    # revisions received by its time of issue.
    with service.database.write(only_events=True) as write:
        issued_us, version = write.now_us, write.version
        start_us = due.start_us or forecasts.window_start(service)
        with region_cache.view(service, name) as region:
            drafts, outlook = [], outlook_of(service, region, start_us, issued_us)
            for hours in due.hours:
                served = forecasts.forecast_answer(service, outlook, hours)
                others = [m for m in region.forecaster.models if m != served.model]
                answers = [forecasts.forecast_answer(service, outlook, hours, m) for m in others]
                read = forecasts.features_answer(outlook)
                record = Record(
                    **vars(served),
                    id=0,
                    issued_at=to_datetime(issued_us),
                    trigger=due.trigger,
                    event=next(iter(due.event_ids), None),
                    corrects=list(due.corrects),
                    features=read.features,
                    network_inputs={},
                    outputs={a.model: Output(**vars(a)) for a in (served, *answers)},
                )
                drafts.append((record, figures.packed([served, *answers], region.counting.mc)))
    recent = schedule._candidates(service, region.record, start_us - HOUR_US, start_us)
    rests_on = {*due.event_ids, *(e.id for e, _ in schedule._large(service, region.record, recent))}
    with service.database.write(only_events=True) as write:
        for record, numbers in drafts:
            row = _figures(record, numbers, due, version)
            if not _is_issued(write, row, seen):
                record.id = write.next_sequence()
                document = record.model_dump_json().encode()
                store.append(write, row._replace(sequence=record.id), document, rests_on, None)


def _figures(record: Record, numbers: bytes, due: Due, version: int) -> Figures:
    circle = due.circle
    return Figures(
        region=record.region,
        start_us=to_us(record.start),
        sequence=record.id,
        hours=record.hours,
        latitude=circle.latitude if circle else None,
        longitude=circle.longitude if circle else None,
        radius_km=circle.radius_km if circle else None,
        issued_us=to_us(record.issued_at),
        version=version,
        trigger=record.trigger,
        event_id=record.event,
        bundle_id=record.bundle,
        mc=record.probabilities[0].magnitude,
        status=record.data.status,
        rules=" ".join(rule.id for rule in record.rules),
        models=" ".join(record.outputs),
        numbers=numbers,
    )


def _is_issued(write: Write, row: Figures, seen: int) -> bool:
    """Whether another process has stored the same since it was found to be due."""
    alike = Selection(row.region, row.start_us - HOUR_US, None, [row.trigger], row.hours)
    return any(
        other.sequence > seen and (other.event_id, other.circle) == (row.event_id, row.circle)
        for other in store.page(write.connection, alike)
    )
