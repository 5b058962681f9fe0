"""What a bundle says about itself: where it applies, what it learned from, how well it did."""

from datetime import datetime
from typing import Self

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from app.errors import InvalidInput
from app.models.counting import Counting
from app.models.evaluation import Evaluation
from app.models.profile import Profile
from app.seismology.area import Area


class Span(BaseModel, frozen=True):
    """The period that was fitted on. Nothing at or after `end` was seen."""

    start: AwareDatetime
    end: AwareDatetime
    events: int
    reason: str


class Pretraining(BaseModel, frozen=True):
    """What the models had read before any fit for this region."""

    until: AwareDatetime
    catalogs: tuple[str, ...]
    credit: str


class LearningCurve(BaseModel, frozen=True):
    """A model's loss after each round of training."""

    training: list[float]
    validation: list[float]


class Manifest(BaseModel, frozen=True, allow_inf_nan=False):
    """A pretrained bundle serves any region, so it has none of the fields that describe one."""

    default_model: str
    credit: str = ""
    seed: int = 0
    pretraining: Pretraining | None = None
    learning_curves: dict[str, LearningCurve] = Field({}, description="By model")

    counting: Counting | None = None
    span: Span | None = None
    profile: Profile | None = None
    normal_per_day: float | None = Field(
        None, gt=0, description="The background rate at Mc, which stands in for a short history"
    )
    b_value: float | None = None
    largest_magnitude: float | None = None
    held_out: Evaluation | None = Field(
        None, description="The last part of the span, forecast by the same recipe fitted without it"
    )

    @model_validator(mode="after")
    def _has_a_whole_region_or_none(self) -> Self:
        if (self.counting is None) != (self.span is None):
            raise ValueError("counting and span go together")
        return self

    def seen_in_pretraining(self, start: datetime) -> str | None:
        """A caution for scores of a period that begins at `start`, if one is due."""
        if not self.pretraining or start >= self.pretraining.until:
            return None
        return (
            f"Pretraining read events up to {self.pretraining.until:%Y-%m-%d}. If this region's "
            "were among them, scores before then flatter the models."
        )

    @property
    def area(self) -> Area:
        return self.fitted_for.area

    @property
    def mc(self) -> float:
        return self.fitted_for.mc

    @property
    def fitted_for(self) -> Counting:
        """The events that a fitted bundle counts."""
        if self.counting is None:
            raise InvalidInput("a pretrained bundle has no area and no Mc of its own.")
        return self.counting
