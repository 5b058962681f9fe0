"""New events and forecasts as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import lru_cache
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, Query
from sse_starlette import EventSourceResponse, ServerSentEvent

from app.errors import Unavailable
from app.http.dependencies import Served
from app.regions import registry
from app.service import Service
from app.stream import changes

POLL_S = 0.2
RECONNECT_MS = 2000
PATIENCE_S = 60  # for a client that has stopped reading

router = APIRouter(tags=["Track record"])


@router.get("/v1/stream", response_class=EventSourceResponse, status_code=200)
def stream(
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
    version = service.database.version() if last_event_id is None else last_event_id
    messages = _messages(service, region, version)
    return EventSourceResponse(messages, sep="\n", send_timeout=PATIENCE_S)


async def _messages(service: Service, region: str | None, version: int) -> AsyncIterator[bytes]:
    def message(sequence: int, kind: str, json: str, retry: int | None = None) -> bytes:
        if service.label:
            json = orjson.dumps({"origin": service.label} | orjson.loads(json)).decode()
        return ServerSentEvent(json, event=kind, id=str(sequence), retry=retry, sep="\n").encode()

    yield message(version, "ready", "{}", RECONNECT_MS)
    with suppress(Unavailable):  # the stream ends, and the client resumes it
        while True:
            poll = _shared_poll(service, version, time.monotonic() // POLL_S)
            found, version, more = await asyncio.shield(poll)
            wanted = [c for c in found if not region or c.regions is None or region in c.regions]
            if wanted:
                yield b"".join(message(c.sequence, c.kind, c.json) for c in wanted)
            await asyncio.sleep(0 if more else POLL_S - time.monotonic() % POLL_S + 0.002)


@lru_cache(maxsize=16)
def _shared_poll(service: Service, version: int, tick: float) -> asyncio.Future[changes.Changes]:
    """Clients that are level with one another wake on the same tick, and share one query."""
    return asyncio.ensure_future(asyncio.to_thread(changes.after, service, version))
