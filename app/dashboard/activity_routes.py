"""What a map or a timeline of a region needs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.dashboard import activity, basemap
from app.http.caching import CachedRoute
from app.http.dependencies import At, Limit, RegionName, Served, as_json, us
from app.http.paging import DEFAULT_PAGE
from app.regions import registry

router = APIRouter(tags=["Regions"], route_class=CachedRoute)

Latitude = Annotated[float, Query(ge=-90, le=90)]
Longitude = Annotated[float, Query(ge=-540, le=540, description="May run past the date line.")]


@router.get("/v1/activity", response_model=activity.Activity)
def get_activity(
    service: Served,
    region: RegionName = None,
    at: At = None,
    days: Annotated[int, Query(ge=1, le=366, description="How far back from `at`.")] = 7,
    limit: Limit = DEFAULT_PAGE,
) -> Response:
    """Recent counted events and the b-value, as columns for plotting. Of more than `limit`
    events, the largest and the latest are listed, and the others are counted in `unlisted`."""
    return as_json(activity.activity(service, region, us(at), days, limit))


@router.get("/v1/land", response_model=basemap.Land)
def get_land(service: Served, region: RegionName = None) -> Response:
    """The land in and around a region. Shorelines: GSHHG (Wessel and Smith 1996)."""
    return as_json(basemap.land_around(registry.find(service, region).area))


@router.get("/v1/basemap", response_model=basemap.Basemap)
def get_basemap(west: Longitude, south: Latitude, east: Longitude, north: Latitude) -> Response:
    """Land, lakes and borders (GSHHG) and towns (GeoNames), as detailed as a map of the box."""
    return as_json(basemap.basemap((west, south, east, north)))


@router.get("/v1/place")
def get_place(
    service: Served,
    q: Annotated[str, Query(max_length=100, description="A town, or `LATITUDE, LONGITUDE`.")],
    region: RegionName = None,
) -> basemap.Place:
    """Where a town of the region is, or which town a pair of coordinates is near."""
    return basemap.place(q, registry.find(service, region).area)
