"""What a bundle says about itself: where it applies, what it learned from, how well it did."""

from typing import Self

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from app.errors import InvalidInput
from app.models.counting import Counting
from app.models.profile import Profile
from app.models.scoring import Count, Scores
from app.seismology.area import Area


class Span(BaseModel, frozen=True):
    """The period that was fitted on. Nothing at or after `end` was seen."""

    start: AwareDatetime
    end: AwareDatetime
    events: int
    reason: str


class HeadlineError(BaseModel, frozen=True):
    """How far a headline magnitude was from the largest one, in windows that had an event."""

    mean_absolute: float
    root_mean_squared: float


class Evaluation(BaseModel, frozen=True):
    """Forecasts issued on every hour of a period, against what happened."""

    start: AwareDatetime
    end: AwareDatetime
    hours: int
    scores: Scores
    headline_errors: dict[str, HeadlineError]
    after_mainshock: dict[str, list[Count]] = Field(
        description="Windows that start within 3 hours of an event of Mc + 4; empty if none did"
    )


class LearningCurve(BaseModel, frozen=True):
    """A model's loss after each round of training."""

    training: list[float]
    validation: list[float]


class Manifest(BaseModel, frozen=True, allow_inf_nan=False):
    """A pretrained bundle serves any region, so it has none of the fields that describe one."""

    default_model: str
    credit: str = ""
    seed: int = 0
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
