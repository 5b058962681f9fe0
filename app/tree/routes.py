"""The model tree."""

from fastapi import APIRouter

from app.http.caching import CachedRoute
from app.http.dependencies import At, KnownAt, RegionName, Served, us
from app.tree import explanation

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)


@router.get("/v1/tree")
def get_tree(
    service: Served, region: RegionName = None, at: At = None, known_at: KnownAt = None
) -> explanation.TreeAnswer:
    """The whole model tree, and the path and equation behind its magnitude for the next hour."""
    return explanation.explain(service, region, us(at), us(known_at))
