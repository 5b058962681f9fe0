"""The model tree."""

from fastapi import APIRouter

from app.api.caching import CachedRoute
from app.api.dependencies import At, KnownAt, RegionName, Served, us
from app.services import tree

router = APIRouter(tags=["Forecasts"], route_class=CachedRoute)


@router.get("/v1/tree")
def get_tree(
    service: Served, region: RegionName = None, at: At = None, known_at: KnownAt = None
) -> tree.TreeAnswer:
    """The whole model tree, and the path and equation behind its magnitude for the next hour."""
    return tree.explain(service, region, us(at), us(known_at))
