"""New events and forecasts as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from sse_starlette import EventSourceResponse

from app.errors import Unavailable
from app.http import access
from app.http.dependencies import Served
from app.http.limits import MAX_SILENCE_S
from app.regions import registry
from app.stream.broadcast import Broadcast, message

RECONNECT_MS = 2000

router = APIRouter(tags=["Track record"])


@router.get("/v1/stream", response_class=EventSourceResponse, status_code=200)
def stream(
    request: Request,
    service: Served,
    region: Annotated[str | None, Query(description="Only its events and forecasts.")] = None,
    last_event_id: Annotated[
        int | None, Header(ge=0, lt=2**63, description="Resume after this message.")
    ] = None,
) -> EventSourceResponse:
    """`ready`, then an `event` for each new, revised or withdrawn event, a `forecast` for each one
    put on record, and `gap` where too much came at once and should be fetched instead."""
    if region is not None:
        registry.find(service, region)
    head = service.database.version()
    messages = _messages(request, region, head if last_event_id is None else last_event_id)
    return EventSourceResponse(messages, sep="\n", send_timeout=MAX_SILENCE_S)


async def _messages(request: Request, region: str | None, version: int) -> AsyncIterator[bytes]:
    broadcast: Broadcast = request.app.state.broadcast
    yield message(request.app.state.service.label, version, "ready", "{}", RECONNECT_MS)
    with suppress(Unavailable):  # the stream ends, and the client resumes it
        while (news := await broadcast.after(version)) and access.is_still_allowed(request):
            version = news.version
            if text := news.of(region):
                yield text
