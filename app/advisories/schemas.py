"""The shape of an advisory."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.forecasts.schemas import About, Chance, Data, Quake, Zone

Format = Literal["json", "text", "usgs", "html"]


class Observed(BaseModel):
    magnitude: float
    count: int = Field(description="Events at or above it in the zone, since the earthquake.")


class Horizon(BaseModel):
    label: str = Field(description="`hour`, `day`, `week`, `month` or `year`.")
    hours: int
    end: datetime
    probabilities: list[Chance] = Field(description="For each whole magnitude from Mc up.")
    larger: Chance = Field(description="For the earthquake's own magnitude, or at most 9.5.")

    def row(self, magnitude: float) -> Chance:
        return next(row for row in self.probabilities if row.magnitude == magnitude)


class Day(BaseModel):
    day: int = Field(description="Day 0 is the 24 hours from `start`.")
    probability: float


class Decay(BaseModel):
    """The chance of an event of `magnitude` or more on each later day, as expected now."""

    magnitude: float
    normal: float = Field(description="That chance on a normal day.")
    days: list[Day]


class Figures(About):
    issued_at: datetime = Field(description="Give it as `known_at` to have this advisory again.")
    event: Quake
    zone: Zone
    taken_over_by: Quake | None = Field(description="A later, larger event of the sequence.")
    aftershock_of: Quake | None = Field(description="An earlier, larger event of the sequence.")
    observed: list[Observed]
    largest_aftershock: Quake | None = Field(description="The largest later event in the zone.")
    windows: list[Horizon]
    decay: Decay
    data: Data


class Advisory(Figures):
    cautions: list[str] = Field(description="Those of `sentences` that limit the rest.")
    sentences: list[str]
