"""Events as a file to download."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from app.events.exports import exported
from app.events.routes import Selected
from app.formats.options import Format
from app.http.dependencies import Served

router = APIRouter(tags=["Events"])

_FILES = {
    Format.CSV: ("events.csv", "text/csv"),
    Format.GEOJSON: ("events.geojson", "application/geo+json"),
    Format.QUAKEML: ("events.xml", "application/xml"),
    Format.TEXT: ("events.txt", "text/plain"),
}


@router.get(
    "/v1/events/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for _, media_type in _FILES.values()}}},
)
def export_events(
    service: Served,
    selection: Selected,
    format: Annotated[Format, Query(description="`text` is FDSN text.")] = Format.CSV,
) -> StreamingResponse:
    """Every event that `GET /v1/events` would list, in one file."""
    name, media_type = _FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(exported(service, selection, format), 200, headers, media_type)
