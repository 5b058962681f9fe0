"""Who may do what. Every write needs a key, so a new route is guarded without asking to be."""

import base64
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.http.keys import Keys, Role
from app.http.problems import documented, problem

MAX_FAILURES_PER_MINUTE = 30  # from one address

READS = ("GET", "HEAD", "OPTIONS")
PROBES = ("/healthz", "/readyz")
_SENDING = (("POST", "/v1/events"), ("POST", "/v1/events/import"))


def route_path(scope: Scope) -> str:
    """The path without the prefix of a proxy, or a final slash."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", "")).rstrip("/")


def least_role(method: str, path: str, *, private_reads: bool) -> Role | None:
    """The weakest key that may make this request; None if it needs none."""
    if (method, path) in _SENDING:
        return Role.SEND
    if method not in READS or path.startswith("/v1/subscriptions"):  # their URLs hold secrets
        return Role.API
    return Role.READ if private_reads and path not in PROBES else None


class Access:
    """Refuses a request before its body is read."""

    def __init__(self, app: ASGIApp, keys: Keys, private_reads: bool) -> None:
        self._app = app
        self._keys = keys
        self._private_reads = private_reads
        self._failures: Counter[str] = Counter()
        self._forget_at = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        needed = least_role(scope["method"], route_path(scope), private_reads=self._private_reads)
        if needed is None:
            return None
        role = self._keys.role_of(_offered_key(scope))
        if role in (needed, Role.API):
            return None
        if _is_page_load(scope):  # any other answer would leave the browser with no prompt
            return _challenge("Basic")
        if role is None:
            return self._failure(scope)
        return problem(403, f"this is a `{role}` key, and the request needs the `{needed}` key")

    def _failure(self, scope: Scope) -> Response:
        """Only failures are throttled: a bad client must not lock out others behind its proxy."""
        now = time.monotonic()
        if now >= self._forget_at:
            self._failures.clear()
            self._forget_at = now + 60
        address = scope["client"][0] if scope.get("client") else ""
        self._failures[address] += 1
        if self._failures[address] > MAX_FAILURES_PER_MINUTE:
            detail = f"more than {MAX_FAILURES_PER_MINUTE} missing or wrong keys in a minute"
            return problem(429, detail, {"Retry-After": str(int(self._forget_at - now) + 1)})
        return _challenge("Bearer")


def is_still_allowed(request: Request) -> bool:
    """For an answer that goes on, and may outlive its key."""
    state, scope = request.app.state, request.scope
    private_reads = state.service.settings.private_reads
    needed = least_role(scope["method"], route_path(scope), private_reads=private_reads)
    return needed is None or state.keys.role_of(_offered_key(scope)) in (needed, Role.API)


def describe(schema: dict[str, Any], *, private_reads: bool) -> None:
    """Mark the operations of an OpenAPI document that need a key."""
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if least_role(method.upper(), path, private_reads=private_reads):
                operation["security"] = [{"key": []}]
                operation["responses"] |= {
                    "401": documented("The key is missing or wrong."),
                    "403": documented("The key is of a kind that may not do this."),
                }


def _challenge(scheme: str) -> Response:
    return problem(
        401,
        "the key is missing or wrong. Send the header `Authorization: Bearer KEY`; "
        "`quakecast key` shows the key.",
        {"WWW-Authenticate": f'{scheme} realm="Quakecast"'},
    )


def _is_page_load(scope: Scope) -> bool:
    return scope["method"] in READS and "text/html" in Headers(scope=scope).get("accept", "")


def _offered_key(scope: Scope) -> str:
    scheme, _, credentials = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    # A browser asks its user for a password, then sends it for any site: so never for a write.
    if scheme.lower() == "basic" and scope["method"] in READS:
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return ""
