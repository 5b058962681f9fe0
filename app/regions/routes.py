"""Regions and their bundles."""

from typing import Annotated

from fastapi import APIRouter, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from app.http.dependencies import Served, body, example
from app.models.bundle import read_bundle
from app.regions import activation, overview
from app.regions.overview import RegionAnswer

router = APIRouter(tags=["Regions"])


class Regions(BaseModel):
    regions: list[RegionAnswer]


@router.get("/v1/regions")
def list_regions(service: Served) -> Regions:
    """Every region that has a bundle."""
    return Regions(regions=overview.describe_all(service))


@router.get("/v1/regions/{name}")
def get_region(
    service: Served, name: Annotated[str, Path(openapi_examples=example("italy"))]
) -> RegionAnswer:
    """Area, Mc, the state of the data, and the active bundle with its held-out scores."""
    return overview.describe(service, name)


@router.put(
    "/v1/regions/{name}/bundle",
    openapi_extra=body("application/octet-stream", schema={"type": "string", "format": "binary"}),
)
async def activate_bundle(request: Request, service: Served, name: str) -> RegionAnswer:
    """Check a bundle and make it the region's. If it is refused, the old one keeps serving."""
    bundle = await run_in_threadpool(read_bundle, await request.body())
    await run_in_threadpool(activation.activate, service, name, bundle)
    return await run_in_threadpool(overview.describe, service, name)


@router.post("/v1/regions/{name}/rollback")
def roll_back_bundle(service: Served, name: str) -> RegionAnswer:
    """Return to the bundle that the active one replaced."""
    activation.roll_back(service, name)
    return overview.describe(service, name)


@router.delete("/v1/regions/{name}", status_code=204)
def remove_region(service: Served, name: str) -> None:
    """Stop serving a region, and end its feeds. Its events and issued forecasts stay on record."""
    activation.remove(service, name)
