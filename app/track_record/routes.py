"""The forecasts on record, what followed them, and their scores."""

from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.forecasts.outlook import MAX_HOURS
from app.http.caching import CachedRoute
from app.http.dependencies import Cursor, End, KnownAt, Limit, RegionName, Served, Start, Time, us
from app.http.paging import DEFAULT_PAGE
from app.track_record import forecast_log, outcomes, scoreboard
from app.track_record.records import MarkedRecord, Trigger
from app.track_record.store import Selection

router = APIRouter(tags=["Track record"])

AnyRegion = Annotated[str | None, Query(description="Default: every region.")]
RecordId = Annotated[int, Path(ge=0, lt=2**63)]


class RecordPage(BaseModel):
    forecasts: list[MarkedRecord]
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")


def _selection(
    service: Served,
    region: AnyRegion = None,
    start: Start = None,
    end: End = None,
    trigger: Annotated[
        Trigger | Literal["all"] | None,
        Query(description="With neither this nor `hours`: the records for a region's next hour."),
    ] = None,
    hours: Annotated[
        int | None, Query(ge=1, le=MAX_HOURS, description="The window's length.")
    ] = None,
    order: Literal["oldest", "newest"] = "oldest",
) -> Selection:
    selection = forecast_log.select(service, region, us(start), us(end), trigger, hours)
    return selection._replace(newest_first=order == "newest")


Selected = Annotated[Selection, Depends(_selection)]


@router.get("/v1/forecasts", response_model=RecordPage)
def list_forecasts(
    service: Served, selection: Selected, limit: Limit = DEFAULT_PAGE, cursor: Cursor = None
) -> Response:
    """Forecasts as they were issued, by the start of their window, up to 1,000 in a page."""
    documents, following = forecast_log.page(service, selection, cursor, limit)
    page = {"forecasts": list(map(orjson.Fragment, documents)), "next": following}
    return Response(orjson.dumps(page), media_type="application/json")


@router.get(
    "/v1/forecasts/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}}},
)
def export_forecasts(
    service: Served,
    selection: Selected,
    model: Annotated[str | None, Query(description="Default: the one that was served.")] = None,
) -> StreamingResponse:
    """Every forecast that `GET /v1/forecasts` would list, as CSV."""
    headers = {"Content-Disposition": 'attachment; filename="forecasts.csv"'}
    return StreamingResponse(forecast_log.csv(service, selection, model), 200, headers, "text/csv")


def get_timeline(
    service: Served, region: RegionName = None, start: Start = None, end: End = None
) -> forecast_log.Timeline:
    """The main figures of a region's issued forecasts, in columns for plotting."""
    return forecast_log.timeline(service, region, us(start), us(end))


router.add_api_route("/v1/forecasts/timeline", get_timeline, route_class_override=CachedRoute)


@router.get("/v1/forecasts/{id}", response_model=MarkedRecord)
def get_issued_forecast(service: Served, id: RecordId) -> Response:
    """One forecast, as it was issued."""
    return Response(forecast_log.document(service, id), media_type="application/json")


@router.get("/v1/forecasts/{id}/outcome")
def get_outcome(service: Served, id: RecordId) -> outcomes.Outcome:
    """What followed a forecast, by the events as they stand now."""
    return outcomes.outcome(service, id)


def get_scores(
    service: Served,
    region: AnyRegion = None,
    start: Start = None,
    end: End = None,
    trigger: Annotated[
        scoreboard.NextHour, Query(description="Which records for the next hour to score.")
    ] = "hourly",
    at: Annotated[
        Time | None, Query(description="Use no later event. Default: `end`, or now.")
    ] = None,
    known_at: KnownAt = None,
    superseded: Annotated[
        bool, Query(description="Also score the records whose event proved wrong.")
    ] = False,
) -> scoreboard.Scoreboards:
    """Each model against its baselines, by length of window, and each rule's hits and misses."""
    query = scoreboard.Query(us(start), us(end), trigger, us(at), us(known_at), superseded)
    return scoreboard.scoreboards(service, region, query)


# Every open dashboard asks for the scores at the same moment: when a forecast has been issued.
router.add_api_route("/v1/scores", get_scores, route_class_override=CachedRoute)
