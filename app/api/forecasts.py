"""The forecast, and the features behind it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.caching import CachedRoute
from app.api.dependencies import At, KnownAt, RegionName, Served, as_json, us
from app.predictors.manifest import ModelName
from app.seismology.windows import HORIZONS_HOURS
from app.services import forecasts

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)

Hours = Annotated[int, Query(json_schema_extra={"enum": list(HORIZONS_HOURS)})]


@router.get("/v1/forecast", response_model=forecasts.ForecastAnswer)
def get_forecast(
    service: Served,
    region: RegionName = None,
    at: At = None,
    hours: Hours = 1,
    model: Annotated[ModelName | None, Query(description="Default: the bundle's choice.")] = None,
    known_at: KnownAt = None,
) -> Response:
    """How large the largest earthquake of the coming hours may be."""
    return as_json(forecasts.forecast(service, region, us(at), hours, model, us(known_at)))


@router.get("/v1/features")
def get_features(
    service: Served, region: RegionName = None, at: At = None, known_at: KnownAt = None
) -> forecasts.FeaturesAnswer:
    """What the models saw. An unknown value is null."""
    return forecasts.features(service, region, us(at), us(known_at))
