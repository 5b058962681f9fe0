"""Errors as problem documents (RFC 9457). Only this module maps causes to status codes."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.errors import Conflict, InvalidInput, NotFound, QuakecastError, TooLarge, Unavailable

MEDIA_TYPE = "application/problem+json"
STATUSES = {TooLarge: 413, InvalidInput: 422, NotFound: 404, Conflict: 409, Unavailable: 503}
MAX_CAUSES = 5

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def documented(description: str) -> dict[str, Any]:
    """A problem response in OpenAPI."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {"description": description, "content": content}


RESPONSES: dict[int | str, dict[str, Any]] = {
    404: documented("There is no such region, event or other thing; `detail` says which."),
    422: documented("A parameter or the body is not acceptable; `detail` names it and says why."),
    429: documented("Too many requests of this kind are open. Try again."),
    "4XX": documented("The request cannot be served; `detail` names the cause."),
    503: documented("The database is down, full or locked, or the service is busy. Try again."),
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable)
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(QuakecastError)
    async def ours(_: Request, error: QuakecastError) -> Response:
        status = next(code for kind, code in STATUSES.items() if isinstance(error, kind))
        if status != 503:
            return problem(status, str(error))
        log.warning("%s", error)
        return problem(status, str(error), {"Retry-After": "1"})

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        causes = [_cause(entry) for entry in error.errors()[:MAX_CAUSES]]
        more = len(error.errors()) - len(causes)
        return problem(422, "; ".join(causes) + (f"; and {more} more" if more else ""))

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, RecursionError):
            return problem(422, "the body is nested too deeply")
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, error: ClientDisconnect) -> Response:
        return problem(400, "the connection closed before the body was complete")

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> Response:
        return problem(500, "the service failed on this request; its log has the cause")


def _cause(error: Mapping[str, Any]) -> str:
    """Such as `[3].latitude: Input should be less than or equal to 90 (got 95)`."""
    path = error["loc"][1:] or error["loc"]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    given = error.get("input")
    shown = isinstance(given, str | int | float) and error["type"] != "json_invalid"
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message, shown = "there is no such field; /docs lists those that there are", False
    if error["type"] == "model_attributes_type" and isinstance(given, bytes):
        message = "send it with the header `Content-Type: application/json`"
    return f"{field.lstrip('.')}: {message}" + (f" (got {given!r:.60})" if shown else "")
