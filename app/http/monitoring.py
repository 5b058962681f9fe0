"""An id, a log line and a latency for every request."""

import logging
import re
import secrets
import time
from functools import cache

from prometheus_client import Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs

LATENCY = Histogram(
    "quakecast_request_seconds",
    "Time until the answer began.",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60),
    registry=None,
)

_ACCEPTABLE_ID = re.compile(rb"[\w.:-]{1,64}")
_series = cache(LATENCY.labels)

logger = logging.getLogger("app.requests")


class Monitoring:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began = time.perf_counter()
        identifier = _request_id(scope)
        logs.request_id.set(identifier.decode())

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", identifier)]
                _record(scope, message["status"], time.perf_counter() - began)
            await send(message)

        return await self._app(scope, receive, answer)


def _request_id(scope: Scope) -> bytes:
    """The caller's own, so that a proxy's log and ours can be joined, or else a new one."""
    given: bytes = dict(scope["headers"]).get(b"x-request-id", b"")
    return given if _ACCEPTABLE_ID.fullmatch(given) else secrets.token_hex(8).encode()


def _record(scope: Scope, status: int, seconds: float) -> None:
    """The query and the headers are left out: that is where keys travel."""
    method, path = scope["method"], scope["path"]
    _series(method, getattr(scope.get("route"), "path", "none"), status).observe(seconds)
    fields = {
        "method": method,
        "path": path,
        "status": status,
        "duration_ms": round(seconds * 1000, 2),
        "client": scope["client"][0] if scope.get("client") else None,
    }
    logger.info("%s %r %d", method, path, status, extra={"fields": fields})
