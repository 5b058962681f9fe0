"""Regions and their bundles."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Discriminator, Field, Tag
from pydantic.config import JsonDict

from app.http.caching import CachedRoute
from app.http.dependencies import Served, body, example
from app.models.bundle import read_bundle
from app.regions import activation, overview
from app.regions.overview import Polygon, RegionAnswer
from app.seismology.area import Area
from app.seismology.boxes import checked_box, checked_polygon, parse_area
from app.seismology.times import to_datetime

MAX_CORNERS = 1000
EXAMPLE: JsonDict = {"area": "34,42,19,29", "mc": 3.0, "display_name": "Greece"}

router = APIRouter(tags=["Regions"])


class Regions(BaseModel):
    regions: list[RegionAnswer]
    now: datetime = Field(description="By the service's clock, which a replay sets.")


class Box(BaseModel, extra="forbid"):
    """It runs eastward from `west`, across the date line if `east` is smaller."""

    south: float
    north: float
    west: float
    east: float


class Outline(Polygon, extra="forbid"):
    """A GeoJSON polygon with no holes. Past the date line, longitudes run over 180."""

    coordinates: list[Annotated[list[tuple[float, float]], Field(max_length=MAX_CORNERS)]] = Field(
        min_length=1, max_length=1
    )


def _shape(area: object) -> str:
    if isinstance(area, dict):
        return "polygon" if "coordinates" in area else "box"
    return "numbers" if isinstance(area, list) else "text"


class Wanted(BaseModel, extra="forbid", json_schema_extra={"examples": [EXAMPLE]}):
    area: (
        Annotated[
            Annotated[str, Tag("text")]
            | Annotated[tuple[float, float, float, float], Tag("numbers")]
            | Annotated[Box, Tag("box")]
            | Annotated[Outline, Tag("polygon")],
            Discriminator(_shape),
        ]
        | None
    ) = Field(None, description="South, north, west and east, or `world`. A new region needs it.")
    mc: float | None = Field(None, description="Left out beside an area, it is found.")
    display_name: str | None = Field(None, description="What sentences call the region.")

    def checked_area(self) -> Area | None:
        match self.area:
            case str():
                return parse_area(self.area)
            case tuple():
                return checked_box(*self.area)
            case Box():
                return checked_box(**vars(self.area))
            case Outline():
                return checked_polygon(self.area.coordinates[0])
        return None


def list_regions(service: Served) -> Regions:
    """Every region."""
    return Regions(regions=overview.describe_all(service), now=to_datetime(service.clock()))


# Every open dashboard polls it.
router.add_api_route("/v1/regions", list_regions, route_class_override=CachedRoute)


@router.get("/v1/regions/{name}")
def get_region(
    service: Served, name: Annotated[str, Path(openapi_examples=example("italy"))]
) -> RegionAnswer:
    """Area, Mc, the state of the data, and the active bundle with its held-out scores."""
    return overview.describe(service, name)


@router.put("/v1/regions/{name}")
def put_region(
    service: Served, name: Annotated[str, Path(openapi_examples=example("greece"))], wanted: Wanted
) -> RegionAnswer:
    """Create a region that the pretrained model serves, or change one. With another area or Mc, a
    region leaves its fitted bundle; a rollback undoes that."""
    activation.add(service, name, wanted.checked_area(), wanted.mc, wanted.display_name)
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
