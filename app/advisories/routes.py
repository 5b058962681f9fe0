"""An earthquake's advisory."""

from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Request, Response

from app.advisories import advising, layouts
from app.advisories.schemas import Advisory, Format
from app.forecasts.languages import LanguageCode, language_of
from app.forecasts.routes import Model, Radius
from app.http.caching import CachedRoute
from app.http.dependencies import At, EventId, KnownAt, Served, us

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)


@router.get(
    "/v1/events/{id:path}/advisory",
    response_model=Advisory,
    responses={200: {"content": {"text/plain": {}, "text/html": {}}}},
)
def get_advisory(
    service: Served,
    request: Request,
    id: EventId,
    region: Annotated[str | None, Query(description="Default: the smallest around it.")] = None,
    at: At = None,
    known_at: KnownAt = None,
    radius_km: Radius = None,
    model: Model = None,
    format: Annotated[Format, Query(description="`usgs` is USGS's forecast.json.")] = "json",
    language: LanguageCode = "en",
) -> Response:
    """What to expect in an earthquake's aftershock zone, from an hour to a year ahead.

    With `radius_km`, the zone is that circle around the epicentre.
    """
    words = language_of(language)
    advice = advising.advise(service, id, region, us(at), us(known_at), radius_km, model, words)
    link = None
    if larger := advice.advisory.taken_over_by or advice.advisory.aftershock_of:
        query = {name: value for name, value in request.query_params.items() if name != "radius_km"}
        # Relative, so that it holds behind a proxy; each slash of the id is a step further down.
        steps = request.scope["raw_path"].partition(b"/v1/events/")[2].count(b"/")
        link = f"{'../' * steps}{quote(larger.id, safe='')}/advisory?{urlencode(query)}"
    export = layouts.laid_out(advice, format, words, link)
    return Response(export.content, media_type=export.media_type)
