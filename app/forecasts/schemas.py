"""The shapes of the answers about a forecast."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.models.rules import FiredRule

MapFormat = Literal["json", "geojson", "csep"]


class Magnitudes(BaseModel):
    """The largest magnitude, given that at least one event reaches Mc."""

    median: float
    p05: float
    p95: float


class Chance(BaseModel):
    """About the events at or above one magnitude."""

    magnitude: float
    probability: float = Field(description="That there is at least one.")
    times_normal: float = Field(description="Their mean number, over that of normal times.")
    expected: float = Field(description="Their mean number.")
    range: tuple[int, int] = Field(description="The 2.5% and 97.5% points of their number.")


class Quake(BaseModel):
    """An earthquake that a forecast speaks of."""

    id: str
    time: datetime
    latitude: float
    longitude: float
    depth_km: float | None
    magnitude: float = Field(description="On the scale of the region's model.")
    reported_magnitude: float | None
    magnitude_type: str | None = Field(description="Of the reported magnitude.")
    place: str = Field(description="The agency's words, or else the way from a town.")
    advisory: str = Field(description="The address of its advisory, from the service's root.")


class Driver(Quake):
    share: float = Field(description="Of the expected events, those of its sequence.")


class Zone(BaseModel):
    """A circle that a forecast is for."""

    latitude: float
    longitude: float
    radius_km: float
    covered: float = Field(description="The share of it that lies in the region, and is forecast.")


class Data(BaseModel):
    """Whether the events behind an answer can be trusted."""

    status: Literal["current", "stale", "short_history"]
    reason: str | None = Field(description="Why the status is not `current`.")
    last_event: datetime | None = Field(description="The last one in the area at or above Mc.")
    origin: str = Field(description="`live`, `simulated` or `replay`.")
    notes: list[str] = Field(description="What else bears on the meaning of the forecast.")
    known_until: datetime | None = Field(
        None, description="Events from then on may not have been reported yet."
    )


class About(BaseModel):
    region: str
    region_name: str = Field(description="As it is shown and read out.")
    model: str
    bundle: str
    start: datetime


class ForecastAnswer(About):
    end: datetime
    hours: int
    circle: Zone | None
    driver: Driver | None = Field(description="The earthquake whose sequence is in progress.")
    magnitude: Magnitudes
    probabilities: list[Chance]
    models: dict[str, float | None] = Field(
        description="Each model's median; in a circle, only `model`'s. The tree's is for 1 hour."
    )
    rules: list[FiredRule] = Field(description="Always about the whole region's next hour.")
    data: Data
    summary: str


class MapAbout(About):
    end: datetime
    hours: int
    magnitude: float
    cell_degrees: float
    total: float = Field(description="The sum over the cells.")
    data: Data


class MapAnswer(MapAbout):
    west: float
    south: float
    expected: list[list[float | None]] = Field(
        description="The mean number of events at or above `magnitude` in each cell. Rows run from "
        "south to north, and columns from west to east. A cell outside the region is null."
    )


class FeaturesAnswer(BaseModel):
    region: str
    bundle: str
    at: datetime
    features: dict[str, float | None] = Field(description="What the rules and the tree read.")
    unknown: dict[str, str] = Field(description="Why each null feature is null.")
    network_inputs: dict[str, float] = Field({}, deprecated=True)
    etas_factors: dict[str, float] = Field({}, deprecated=True)
    data: Data
