"""Events coming in as JSON."""

import asyncio
import codecs
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import from_json

from app.errors import InvalidInput
from app.events import ingestion, outliers
from app.events.ingestion import Receipt
from app.formats import event as limits
from app.formats.event import NO_NUL, Event, derived_id
from app.http.batching import Batcher
from app.http.dependencies import Time, as_json, body, us
from app.seismology.times import to_us
from app.service import Service

MAX_BATCH = 10_000
MAX_ALIASES = 100
MAX_VALUES = 300_000  # in a body, which is parsed whole
MAX_FAULTS = 1000  # that are worded
QUICK_BYTES = 1 << 15  # a longer body is parsed in a thread
EXAMPLE = {
    "id": "example-1",
    "time": "2024-05-01T12:00:00Z",
    "latitude": 42.83,
    "longitude": 13.11,
    "depth_km": 9.2,
    "magnitude": 2.1,
}
_ZONED = re.compile(r"[zZ]|:[\d.,]+ ?[-+]")

router = APIRouter(tags=["Events"])


def _within(bounds: tuple[float, float]) -> Any:
    return Field(ge=bounds[0], le=bounds[1], strict=True, allow_inf_nan=False)


def _fit(event_id: str) -> str:
    if cause := limits.why_unfit(event_id):
        raise ValueError(f"the id {cause}")
    return event_id


Id = Annotated[
    str, StringConstraints(min_length=1, max_length=limits.MAX_ID_LENGTH), AfterValidator(_fit)
]
Text = Annotated[str, StringConstraints(max_length=limits.MAX_TEXT_LENGTH, pattern=NO_NUL)]


class Report(BaseModel, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True):
    """One report of an event. The same `id` again is a revision."""

    time: Time = Field(description="The origin time; UTC if it has no zone.")
    latitude: Annotated[float, _within(limits.LATITUDE_RANGE)]
    longitude: Annotated[float, _within(limits.LONGITUDE_RANGE)]
    magnitude: Annotated[float, _within(limits.MAGNITUDE_RANGE)]
    id: Id | None = Field(None, description="Default: derived from time, place and magnitude.")
    depth_km: Annotated[float, _within(limits.DEPTH_RANGE_KM)] | None = None
    magnitude_type: Text | None = None
    event_type: Text | None = Field(None, description="Blasts and the like feed no forecast.")
    place: Text | None = None
    source: Text | None = Field(None, description="The agency that publishes the report.")
    updated_at: Time | None = Field(None, description="An older one never overwrites a newer.")
    aliases: list[Id] = Field(
        [], max_length=MAX_ALIASES, fail_fast=True, description="Its other ids."
    )

    @field_validator("time", mode="before")
    @classmethod
    def _note_the_zone(cls, text: object, info: ValidationInfo) -> object:
        if info.context and isinstance(text, str) and not _ZONED.search(text):
            info.context["notes"] = ["A time names no zone, so UTC was assumed."]
        return text

    @field_validator("time", "updated_at")
    @classmethod
    def _has_come(cls, moment: datetime | None, info: ValidationInfo) -> datetime | None:
        is_origin = info.field_name == "time"
        leeway_us = limits.MAX_CLOCK_SKEW_US if is_origin else limits.MAX_UPDATE_SKEW_US
        if moment and info.context and to_us(moment) > info.context["now_us"] + leeway_us:
            raise ValueError("Input lies in the future; check the clock and the time zone")
        return moment

    def event(self) -> Event:
        origin = to_us(self.time), self.latitude, self.longitude, self.depth_km, self.magnitude
        name = self.id or derived_id(*origin)
        return Event(
            name,
            *origin,
            self.magnitude_type or None,
            self.event_type or None,
            self.place or None,
            self.source or None,
            us(self.updated_at),
            tuple(sorted(set(self.aliases) - {name})),
        )


_ONE: TypeAdapter[Any] = TypeAdapter(Report)
_BATCH: TypeAdapter[Any] = TypeAdapter(
    Annotated[list[Report], Field(max_length=MAX_BATCH, fail_fast=True)]
)
_FIELDS = Report.model_fields
_REPORT = Report.model_json_schema()
_ONE_OR_MANY = {"anyOf": [_REPORT, {"type": "array", "items": _REPORT, "maxItems": MAX_BATCH}]}


class _Parsing:
    """Long bodies take turns in one thread, which bounds the memory."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)


def group_commit(service: Service) -> Batcher[list[Event], Receipt]:
    """Requests that arrive during one commit share the next. Each is answered after its own."""

    def store(batches: list[list[Event]]) -> list[Receipt]:
        long = sum(map(len, batches)) >= MAX_BATCH
        with service.database.write(long=long, only_events=True) as write:
            return ingestion.ingest_each(write, batches)

    return Batcher(store)


@router.post(
    "/v1/events",
    response_model=Receipt,
    openapi_extra=body("application/json", schema=_ONE_OR_MANY, example=EXAMPLE),
)
async def send_events(request: Request) -> Response:
    """Store one event or an array of them, all or nothing. The answer follows the commit."""
    state, content = request.app.state, await request.body()
    if len(content) > QUICK_BYTES:
        thread = state.service.state(_Parsing).thread
        events, notes = await asyncio.wrap_future(
            thread.submit(_parsed, content, state.service.clock())
        )
    else:
        events, notes = _parsed(content, state.service.clock())
    receipt = await state.store(events)
    if large := outliers.large(events):
        notes += await run_in_threadpool(outliers.notes, state.service, large)
    receipt.notes = notes
    return as_json(receipt)


def _parsed(content: bytes, now_us: int) -> tuple[list[Event], list[str]]:
    """The events and notes. It is JSON whatever its type says, as `curl -d` labels it a form."""
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    context: dict[str, Any] = {"now_us": now_us, "notes": []}
    model = _BATCH if content.startswith(b"[") else _ONE
    try:
        if len(content) > MAX_VALUES and sum(map(content.count, b",[{")) > MAX_VALUES:
            _check_start(content)
            raise InvalidInput(f"the body has over {MAX_VALUES:,} values; send fewer at a time")
        reports = model.validate_json(content, context=context)
    except ValidationError as error:
        if error.error_count() > MAX_FAULTS:
            _check_start(content)
            raise InvalidInput(f"an event has over {MAX_FAULTS:,} unknown fields") from None
        raise _refusal(error.errors()) from None
    reports = reports if isinstance(reports, list) else [reports]
    return [report.event() for report in reports], context["notes"]


def _check_start(content: bytes) -> None:
    """Name the unknown fields with which a body starts, when the whole costs too much to check."""
    with suppress(ValueError):
        start = from_json(content[:QUICK_BYTES], allow_partial=True)
        places = (
            [((i,), e) for i, e in enumerate(start)] if isinstance(start, list) else [((), start)]
        )
        for place, fields in places:
            if isinstance(fields, dict) and (unknown := [f for f in fields if f not in _FIELDS]):
                fault = {"type": "extra_forbidden", "msg": ""}
                raise _refusal([{**fault, "loc": (*place, name)} for name in unknown])


def _refusal(causes: Sequence[Mapping[str, Any]]) -> RequestValidationError:
    return RequestValidationError([{**cause, "loc": ("body", *cause["loc"])} for cause in causes])
