"""Events coming in: as JSON, or as a catalog file."""

import codecs
import tempfile
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import (
    BaseModel,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from app.events import imports, ingestion
from app.formats import event as limits
from app.formats.event import NO_NUL, Event, derived_id
from app.formats.options import MissingOptions, ReadOptions
from app.formats.reader import read_events
from app.http.batching import Batcher
from app.http.dependencies import Served, Time, as_json, body, us
from app.seismology.times import to_us
from app.service import Service

MAX_BATCH = 10_000
MAX_ALIASES = 100
EXAMPLE = {
    "id": "example-1",
    "time": "2024-05-01T12:00:00Z",
    "latitude": 42.83,
    "longitude": 13.11,
    "depth_km": 9.2,
    "magnitude": 2.1,
}
EXAMPLE_FILE = (
    "time,latitude,longitude,depth_km,magnitude\n2024-05-01T12:30:00Z,42.8,13.1,8.5,1.8\n"
)

router = APIRouter(tags=["Events"])


def _within(bounds: tuple[float, float]) -> Any:
    return Field(ge=bounds[0], le=bounds[1], strict=True, allow_inf_nan=False)


Id = Annotated[
    str, StringConstraints(min_length=1, max_length=limits.MAX_ID_LENGTH, pattern=NO_NUL)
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
    aliases: list[Id] = Field([], max_length=MAX_ALIASES, description="Its other ids.")

    @field_validator("time", "updated_at")
    @classmethod
    def _has_come(cls, moment: datetime | None, info: ValidationInfo) -> datetime | None:
        is_origin = info.field_name == "time"
        leeway_us = limits.MAX_CLOCK_SKEW_US if is_origin else limits.MAX_UPDATE_SKEW_US
        if moment and info.context and to_us(moment) > info.context["now_us"] + leeway_us:
            raise ValueError("Input lies in the future; check the clock and the time zone")
        return moment

    @field_validator("aliases")
    @classmethod
    def _one_each(cls, aliases: list[str]) -> list[str]:
        if any("," in alias for alias in aliases):
            raise ValueError("a comma separates aliases in files, so list each on its own")
        return aliases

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


class Receipt(ingestion.Tally):
    ids: list[str] = Field(description="Of the events sent, in order.")


_BATCH: TypeAdapter[list[Report]] = TypeAdapter(
    Annotated[list[Report], Field(max_length=MAX_BATCH)]
)
_REPORT = Report.model_json_schema()
_ONE_OR_MANY = {"anyOf": [_REPORT, {"type": "array", "items": _REPORT, "maxItems": MAX_BATCH}]}


def group_commit(service: Service) -> Batcher[list[Event], ingestion.Tally]:
    """Requests that arrive during one commit share the next. Each is answered after its own."""

    def store(batches: list[list[Event]]) -> list[ingestion.Tally]:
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
    state = request.app.state
    events = _parsed(await request.body(), state.service.clock())
    tally = await state.store(events)
    return as_json(Receipt(**vars(tally), ids=[event.id for event in events]))


@router.post(
    "/v1/events/import",
    openapi_extra=body("text/plain", schema={"type": "string"}, example=EXAMPLE_FILE),
)
async def import_file(
    request: Request,
    service: Served,
    column: Annotated[
        list[str] | None, Query(description="FIELD=HEADER, such as magnitude=ML.")
    ] = None,
    day_first: Annotated[bool | None, Query(description="Whether 01/02 is 1 February.")] = None,
    skip_bad_rows: bool = False,
    timezone: Annotated[
        str | None, Query(description="Of times that name no zone, such as Asia/Tokyo.")
    ] = None,
) -> imports.ImportTally:
    """Store a catalog file, all or nothing. Its content tells its format and compression."""
    options = ReadOptions.of(column, day_first, skip_bad_rows, timezone)
    with tempfile.TemporaryFile() as file:
        async for part in request.stream():
            file.write(part)
        file.seek(0)
        async with request.app.state.importing:  # one at a time, which bounds the memory
            try:
                reading = await run_in_threadpool(
                    read_events, file, options, now_us=service.clock()
                )
            except MissingOptions as error:
                query = urlencode([*request.query_params.multi_items(), *error.options])
                raise error.advising(f"POST {request.url.path}?{query}") from None
            return await run_in_threadpool(imports.import_events, service, reading)


def _parsed(content: bytes, now_us: int) -> list[Event]:
    """Read as JSON whatever the content type says, as `curl -d` labels it a form."""
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    context = {"now_us": now_us}
    try:
        if content.startswith(b"["):
            return [report.event() for report in _BATCH.validate_json(content, context=context)]
        return [Report.model_validate_json(content, context=context).event()]
    except ValidationError as error:
        causes = [{**cause, "loc": ("body", *cause["loc"])} for cause in error.errors()]
        raise RequestValidationError(causes) from None
