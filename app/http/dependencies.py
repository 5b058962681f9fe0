"""What routes ask for: the service, and the parameters that several of them share."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.openapi.models import Example
from pydantic import BaseModel, WrapValidator

from app.errors import InvalidInput
from app.formats.event import MAX_ID_LENGTH, NO_NUL
from app.http.paging import MAX_PAGE
from app.seismology.times import SECOND_US, to_datetime, to_us
from app.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def refuse_unknown_parameters(request: Request) -> None:
    """Ignoring `hour=24` would answer another question. A name that starts with _ is let be."""
    if request.scope["query_string"] and "/v1/" in request.scope["path"]:
        known = _parameters(request.scope["route"].dependant)
        for name in request.query_params:
            if name not in known and not name.startswith("_"):
                takes = ", ".join(known) or "none"
                raise InvalidInput(f"{name:.60}: no such parameter; this route takes {takes}")


def _parameters(dependant: Dependant) -> list[str]:
    inherited = (name for each in dependant.dependencies for name in _parameters(each))
    return [*(field.alias for field in dependant.query_params), *inherited]


def _in_utc(value: object, parse: Callable[[str], datetime]) -> datetime:
    """A bare number is refused: it could be a year, or count from any epoch in any unit."""
    if not isinstance(value, str) or not re.match(r"\s*\d{4}-", value):
        raise ValueError("Input should be an ISO 8601 time, such as 2016-10-30T07:00:00Z")
    text = re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", value.strip())  # a URL's + is a space
    text, leap_seconds = re.subn(r"(?<=[T ]\d\d:\d\d):60", ":59", text)
    moment = parse(text)
    try:
        return to_datetime(to_us(moment) + leap_seconds * SECOND_US)
    except OverflowError:
        raise ValueError("Input should lie in the years 1 to 9999") from None


def as_json(answer: BaseModel) -> Response:
    """For the busiest routes: FastAPI would check the answer again, in another thread."""
    return Response(answer.model_dump_json(), media_type="application/json")


def body(media_type: str, **content: object) -> dict[str, Any]:
    """OpenAPI for a route that reads its own body."""
    return {"requestBody": {"required": True, "content": {media_type: content}}}


def example(value: str) -> dict[str, Example]:
    """For `openapi_examples`, the kind that /docs fills in."""
    return {value: Example(value=value)}


def us(moment: datetime | None) -> int | None:
    return None if moment is None else to_us(moment)


Served = Annotated[Service, Depends(_service)]

Time = Annotated[datetime, WrapValidator(_in_utc)]
At = Annotated[
    Time | None, Query(description="Use only the events before this time. Default: now.")
]
KnownAt = Annotated[Time | None, Query(description="Use only what had been received by this time.")]
Start = Annotated[Time | None, Query(description="From this time, included.")]
End = Annotated[Time | None, Query(description="Up to this time, not included.")]
RegionName = Annotated[str | None, Query(description="May be left out when there is only one.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, Query(description="The `next` of the previous page.")]
EventId = Annotated[
    str, Path(max_length=MAX_ID_LENGTH, pattern=NO_NUL, openapi_examples=example("example-1"))
]
