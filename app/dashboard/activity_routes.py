"""What a map or a timeline of a region needs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.dashboard import activity
from app.http.caching import CachedRoute
from app.http.dependencies import At, Limit, RegionName, Served, as_json, us
from app.http.paging import DEFAULT_PAGE
from app.regions import registry

router = APIRouter(tags=["Regions"], route_class=CachedRoute)


@router.get("/v1/activity", response_model=activity.Activity)
def get_activity(
    service: Served,
    region: RegionName = None,
    at: At = None,
    days: Annotated[int, Query(ge=1, le=366, description="How far back from `at`.")] = 7,
    limit: Limit = DEFAULT_PAGE,
) -> Response:
    """Recent counted events and the b-value, as columns for plotting. Of more than `limit`
    events, the largest are kept: those of the whole period, and those of each part of it."""
    return as_json(activity.activity(service, region, us(at), days, limit))


@router.get("/v1/land", response_model=activity.Land)
def get_land(service: Served, region: RegionName = None) -> Response:
    """The land in and around a region. Shorelines: GSHHG (Wessel and Smith 1996)."""
    return as_json(activity.land_around(registry.find(service, region).area))
