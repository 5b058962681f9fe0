"""Catalog files coming in, and the undoing of an import."""

import tempfile
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from app.events import imports
from app.formats.options import MissingOptions, ReadOptions
from app.formats.reader import read_events
from app.http.dependencies import Limit, Served, body

EXAMPLE_FILE = (
    "time,latitude,longitude,depth_km,magnitude\n2024-05-01T12:30:00Z,42.8,13.1,8.5,1.8\n"
)
MAX_ID = 2**62

router = APIRouter(tags=["Events"])


class Imports(BaseModel):
    imports: list[imports.PastImport]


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


@router.get("/v1/imports")
def list_imports(
    service: Served,
    limit: Limit = 100,
    before: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Only lower ids.")] = None,
) -> Imports:
    """The imports that changed anything, the newest first."""
    return Imports(imports=imports.past_imports(service, limit, before))


@router.delete("/v1/imports/{id}")
def undo_import(service: Served, id: Annotated[int, Path(ge=1, le=MAX_ID)]) -> imports.Undoing:
    """Put events back as they were before an import. Those revised since then stay as they are."""
    return imports.undo(service, id)
