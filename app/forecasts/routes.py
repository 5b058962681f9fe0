"""The forecast, and the features behind it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.forecasts import answers
from app.http.caching import CachedRoute
from app.http.dependencies import At, KnownAt, RegionName, Served, as_json, us

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)

Hours = Annotated[int, Query(ge=1, le=answers.MAX_HOURS)]


@router.get("/v1/forecast", response_model=answers.ForecastAnswer)
def get_forecast(
    service: Served,
    region: RegionName = None,
    at: At = None,
    hours: Hours = 1,
    model: Annotated[str | None, Query(description="Default: the bundle's choice.")] = None,
    known_at: KnownAt = None,
) -> Response:
    """How large the largest earthquake of the coming hours may be."""
    return as_json(answers.forecast(service, region, us(at), hours, model, us(known_at)))


@router.get("/v1/features")
def get_features(
    service: Served, region: RegionName = None, at: At = None, known_at: KnownAt = None
) -> answers.FeaturesAnswer:
    """What the models saw. An unknown value is null."""
    return answers.features(service, region, us(at), us(known_at))
