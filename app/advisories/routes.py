"""An earthquake's advisory."""

from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Request, Response

from app.advisories import advising, layouts
from app.advisories.schemas import Advisory, Format
from app.forecasts.languages import LanguageCode, language_of
from app.forecasts.routes import Model
from app.http.caching import CachedRoute
from app.http.dependencies import At, EventId, KnownAt, Served, us

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)

Radius = Annotated[float | None, Query(ge=advising.RADII_KM[0], le=advising.RADII_KM[1])]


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
        # A relative address holds behind any proxy, but a slash in the id would lead it astray.
        events = f"{request.scope.get('root_path', '')}/v1/events" if "/" in id else ".."
        link = f"{events}/{quote(larger.id, safe='')}/advisory?{urlencode(query)}"
    export = layouts.laid_out(advice, format, words, link)
    return Response(export.content, media_type=export.media_type)
