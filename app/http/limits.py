"""Limits on the size of a body, the wait for it, and the requests that wait for an answer."""

import asyncio
from collections import Counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.formats import unpacking
from app.http.access import READS, route_path
from app.http.problems import problem
from app.models import bundle

MAX_JSON_BYTES = 16 << 20
MAX_SILENCE_S = 60  # between two parts of a body
MAX_WAITING = {"reads": 1000, "writes": 1000, "uploads": 32}  # in one process


class Limits:
    """Each kind of request has its own queue, so a flood of writes leaves room for forecasts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._waiting: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        kind, max_bytes = _allowance(scope)
        if self._waiting[kind] >= MAX_WAITING[kind]:
            detail = f"{MAX_WAITING[kind]} {kind} are already waiting; try again"
            return await problem(429, detail, {"Retry-After": "1"})(scope, receive, send)
        if max_bytes:
            if int(Headers(scope=scope).get("content-length", 0)) > max_bytes:
                return await problem(413, _too_large(max_bytes))(scope, receive, send)
            receive = _bounded(receive, max_bytes)

        self._waiting[kind] += 1
        waiting = True

        async def answer(message: Message) -> None:
            nonlocal waiting
            self._waiting[kind] -= waiting  # a stream that has begun no longer waits
            waiting = False
            await send(message)

        try:
            return await self._app(scope, receive, answer)
        finally:
            self._waiting[kind] -= waiting


def _allowance(scope: Scope) -> tuple[str, int]:
    """The kind of request and the bytes it may send. No route takes the body of a read."""
    if scope["method"] in READS:
        return "reads", 0
    path = route_path(scope)
    if path == "/v1/events/import":
        return "uploads", unpacking.MAX_BYTES
    if path.endswith("/bundle"):
        return "uploads", bundle.MAX_BYTES
    return "writes", MAX_JSON_BYTES


def _bounded(receive: Receive, max_bytes: int) -> Receive:
    size = 0

    async def receive_part() -> Message:
        nonlocal size
        try:
            async with asyncio.timeout(MAX_SILENCE_S):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the body stopped arriving for {MAX_SILENCE_S} s") from None
        size += len(message.get("body", b""))
        if size > max_bytes:
            raise HTTPException(413, _too_large(max_bytes))
        return message

    return receive_part


def _too_large(max_bytes: int) -> str:
    return f"the body is over this route's limit of {max_bytes >> 20} MiB"
