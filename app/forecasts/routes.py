"""The forecast, as chances, a map and simulated catalogs; and the features behind it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from app.forecasts import answers, exports
from app.forecasts.outlook import MAX_HOURS, RADII_KM, circle_of, outlook
from app.forecasts.schemas import FeaturesAnswer, ForecastAnswer, MapAnswer, MapFormat
from app.http.caching import CachedRoute
from app.http.dependencies import At, KnownAt, RegionName, Served, as_json, us

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)

Hours = Annotated[int, Query(ge=1, le=MAX_HOURS, description="The length of the window.")]
Model = Annotated[str | None, Query(description="`lstm` or `etas`. Default: the bundle's choice.")]
Magnitude = Annotated[float | None, Query(description="Count from this one up. Default: Mc.")]
Centre = Annotated[float | None, Query(description="Of the centre of a circle.")]
Radius = Annotated[float | None, Query(ge=RADII_KM[0], le=RADII_KM[1])]


@router.get("/v1/forecast", response_model=ForecastAnswer)
def get_forecast(
    service: Served,
    region: RegionName = None,
    at: At = None,
    hours: Hours = 1,
    model: Model = None,
    known_at: KnownAt = None,
    latitude: Centre = None,
    longitude: Centre = None,
    radius_km: Radius = None,
) -> Response:
    """How large the coming earthquakes may be, and how many: in a region, or in a circle of it."""
    circle = circle_of(latitude, longitude, radius_km)
    return as_json(answers.forecast(service, region, us(at), hours, model, us(known_at), circle))


@router.get(
    "/v1/forecast/map",
    response_model=MapAnswer,
    responses={200: {"content": {"application/geo+json": {}, "text/plain": {}}}},
)
def get_forecast_map(
    service: Served,
    region: RegionName = None,
    at: At = None,
    hours: Hours = 1,
    model: Model = None,
    known_at: KnownAt = None,
    magnitude: Magnitude = None,
    cell_degrees: Annotated[float | None, Query(description="Default: to suit the region.")] = None,
    format: Annotated[MapFormat, Query(description="`csep` is a gridded forecast.")] = "json",
) -> Response:
    """Where the coming earthquakes may be: their mean number in each cell."""
    seen = outlook(service, region, us(at), us(known_at))
    return _sent(exports.forecast_map(seen, hours, model, magnitude, cell_degrees, format))


@router.get(
    "/v1/forecast/catalogs", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
)
def get_forecast_catalogs(
    service: Served,
    region: RegionName = None,
    at: At = None,
    hours: Hours = 1,
    model: Model = None,
    known_at: KnownAt = None,
    magnitude: Magnitude = None,
    count: Annotated[int, Query(ge=1, le=exports.MAX_CATALOGS)] = 100,
    seed: Annotated[int, Query(ge=0, description="The same seed gives the same catalogs.")] = 0,
) -> Response:
    """Simulated catalogs of the window, in CSEP's layout. None of their events is real."""
    seen = outlook(service, region, us(at), us(known_at))
    return _sent(exports.catalogs(seen, hours, model, magnitude, count, seed))


@router.get("/v1/features")
def get_features(
    service: Served, region: RegionName = None, at: At = None, known_at: KnownAt = None
) -> FeaturesAnswer:
    """What the rules and the tree saw. An unknown value is null."""
    return answers.features(service, region, us(at), us(known_at))


def _sent(export: exports.Export) -> Response:
    if isinstance(export.content, bytes):
        return Response(export.content, media_type=export.media_type)
    return StreamingResponse(export.content, media_type=export.media_type)
