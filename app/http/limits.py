"""Limits on the size of a body, the wait for it, and the requests that are open at once."""

import asyncio
import sys
from collections import Counter
from contextlib import suppress

from fastapi import Response
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.formats import unpacking
from app.http.access import READS, route_path
from app.http.problems import problem
from app.http.turns import is_urgent
from app.models import archive

MAX_EVENTS_BYTES = 16 << 20
MAX_JSON_BYTES = 256 << 10  # of any other write, whose body is checked on the event loop
MAX_SILENCE_S = 60  # between two parts of a body
MAX_OPEN = {"streams": 4000, "reads": 6000, "forecasts": 2000, "writes": 1000, "uploads": 32}
OPEN_FILES = 65_536  # asked of the system; each connection takes one

# Where the system gives few, the most that those who need no key may hold. Writes keep the rest.
_SHARE_OF_FILES = {"streams": 0.5, "reads": 0.25, "forecasts": 0.1}


class Limits:
    """Each kind of request has its own count in a process, so a flood of one spares the others."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open: Counter[str] = Counter()
        self._files: int | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._files = self._files or _allow_open_files()
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        kind, max_bytes = _allowance(scope)
        limit = min(MAX_OPEN[kind], int(self._files * _SHARE_OF_FILES.get(kind, 1)))
        if self._open[kind] >= limit:
            return await too_many(limit, kind)(scope, receive, send)
        if max_bytes:
            if int(Headers(scope=scope).get("content-length", 0)) > max_bytes:
                return await problem(413, _too_large(max_bytes))(scope, receive, send)
            receive = _bounded(receive, max_bytes)
        self._open[kind] += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._open[kind] -= 1


def too_many(limit: int, kind: str) -> Response:
    headers = {"Retry-After": "1", "Connection": "close"}
    return problem(429, f"{limit:,} {kind} are already open; try again", headers)


def _allow_open_files() -> int:
    """Raise this process's limit, commonly 1,024, as far as is allowed. Returns the limit."""
    if sys.platform == "win32":
        return OPEN_FILES
    import resource

    soft, hard = (
        OPEN_FILES if limit == resource.RLIM_INFINITY else min(limit, OPEN_FILES)
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if soft < hard:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
            return hard
    return soft


def _allowance(scope: Scope) -> tuple[str, int]:
    """The kind of request and the bytes it may send. No route takes the body of a read."""
    path = route_path(scope)
    if scope["method"] in READS:
        if path == "/v1/stream":
            return "streams", 0
        return "forecasts" if is_urgent(scope) else "reads", 0
    if path == "/v1/events/import":
        return "uploads", unpacking.MAX_BYTES
    if path.endswith("/bundle"):
        return "uploads", archive.MAX_BYTES
    return "writes", MAX_EVENTS_BYTES if path == "/v1/events" else MAX_JSON_BYTES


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
    size = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
    return f"the body is over this route's limit of {size}"
