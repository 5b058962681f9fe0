"""Putting forecasts on record: on every hour, and after every large event."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from app.database.connections import Write
from app.events import arrivals
from app.forecasts import answers as forecast_answers
from app.forecasts import region_cache
from app.models.manifest import MODELS
from app.regions import registry
from app.seismology.times import HOUR_US, MINUTE_US, SECOND_US, rounded_up, to_datetime
from app.seismology.windows import STEPS
from app.service import Service
from app.track_record import store as log

Trigger = Literal["hourly", "event"]

GRACE_US = 2 * MINUTE_US  # after this, an hour's forecast stays missing
RECENT_US = HOUR_US  # an older event is history
LARGE = 2.5  # above Mc

HEADLINES = ("median", "p05", "p95")
# How a record's figures are packed into one column, for scores and timelines to read in bulk.
NUMBERS = np.dtype(
    [
        ("headlines", "<f4", (len(MODELS), len(HEADLINES))),
        ("hazard", "<f4", (len(MODELS), len(STEPS))),
    ]
)


class Output(BaseModel):
    magnitude: forecast_answers.Magnitudes
    probabilities: list[forecast_answers.Chance]


class Record(forecast_answers.ForecastAnswer):
    """A forecast as it was issued. It never changes."""

    id: int
    issued_at: datetime = Field(description="Give it as `known_at` to work the forecast out again.")
    trigger: Trigger
    features: dict[str, float | None]
    network_inputs: dict[str, float]
    outputs: dict[str, Output] = Field(description="Of each model that gives probabilities.")


def issue_due(service: Service) -> None:
    """Issue what is due now, and never a past hour.

    Under the write lock no event can be half arrived, so a record rests on exactly the revisions
    received by its time of issue.
    """
    with service.database.read() as connection:
        names = {name for name, _, _ in _due(service, connection, service.clock())}
    if not names:
        return
    for name in names:
        with region_cache.view(service, name):
            pass  # a region that has much to catch up on does so before others must wait for it
    with service.database.write(only_events=True) as write:
        for due in list(_due(service, write.connection, write.now_us)):
            _issue(service, write, *due)


def _due(
    service: Service, connection: Connection, now_us: int
) -> Iterator[tuple[str, int, Trigger]]:
    """The region, start and trigger of each record that is owed."""
    if not (regions := registry.ready(service)):
        return
    hour_us, next_second_us = now_us // HOUR_US * HOUR_US, rounded_up(now_us + 1, SECOND_US)
    since_us = now_us - RECENT_US
    latest = log.latest(connection, since_us)
    smallest = min(region.counting.lowest_reported for region in regions.values()) + LARGE
    candidates = arrivals.recent(connection, since_us, smallest, 0)
    for name, region in regions.items():
        last_hour_us, _ = latest.get((name, "hourly"), (None, 0))
        if last_hour_us != hour_us and now_us - hour_us <= GRACE_US:
            yield name, hour_us, "hourly"
        start_us, sequence = latest.get((name, "event"), (since_us, 0))
        unseen = [  # by the last such record: stored after it, or stamped later than its start
            event
            for event in candidates
            if event.time_us < next_second_us
            and (event.sequence > sequence or event.time_us >= start_us)
        ]
        if unseen and start_us < next_second_us and region.area.holds(unseen).any():
            with region_cache.view(service, name) as viewed:
                large = viewed.intake.reaching(unseen, region.mc + LARGE)
            if large:
                yield name, next_second_us, "event"


def _issue(service: Service, write: Write, name: str, start_us: int, trigger: Trigger) -> None:
    with region_cache.view(service, name) as region:
        forecast = region.forecaster.forecast(start_us)
        answers = {
            m: forecast_answers.forecast_answer(service, region, forecast, m) for m in MODELS
        }
        seen = forecast_answers.features_answer(service, region, forecast)
        default = answers[region.bundle.manifest.default_model]
    record = Record(
        **vars(default),
        id=write.next_sequence(),
        issued_at=to_datetime(write.now_us),
        trigger=trigger,
        features=seen.features,
        network_inputs=seen.network_inputs,
        outputs={
            model: Output(magnitude=answer.magnitude, probabilities=answer.probabilities)
            for model, answer in answers.items()
        },
    )
    headlines = [[getattr(answers[m].magnitude, each) for each in HEADLINES] for m in MODELS]
    hazard = [forecast.distributions[model].hazard for model in MODELS]
    figures = log.Figures(
        region=name,
        start_us=start_us,
        sequence=record.id,
        issued_us=write.now_us,
        trigger=trigger,
        bundle_id=record.bundle,
        status=record.data.status,
        rules=" ".join(rule.id for rule in forecast.fired),
        numbers=np.array((headlines, hazard), NUMBERS).tobytes(),
    )
    log.append(write, figures, record.model_dump_json().encode())
