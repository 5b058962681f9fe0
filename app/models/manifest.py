"""What a bundle says about itself: where it applies, what it learned from, how well it did."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import AwareDatetime, BaseModel, Field, model_validator

from app.models.counting import Counting, Outline
from app.models.distribution import Distribution
from app.models.profile import Profile
from app.models.scoring import Count, Scores
from app.seismology.area import Area
from app.seismology.windows import HORIZONS_HOURS, STEPS, horizon_index

ModelName = Literal["lstm", "etas"]
MODELS: tuple[ModelName, ...] = ("lstm", "etas")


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
    """A member's gain over ETAS by epoch, in nats per active hour, simulated drift included."""

    training: list[float]
    validation: list[float]


class Manifest(BaseModel, frozen=True, allow_inf_nan=False):
    outline: Outline
    mc: float = Field(ge=-5, le=10)
    bin_width: float = Field(gt=0, le=1)
    b_value: float
    largest_magnitude: float
    span: Span
    profile: Profile
    credit: str
    seed: int
    default_model: ModelName
    normal_hazard: tuple[tuple[float, ...], ...] = Field(description="By horizon and threshold")
    longest_silence_hours: float = Field(gt=0, description="A longer one is not believed")
    history_days: float = Field(ge=0, description="With less history, forecasts are less sure")
    correction_shares: tuple[float, ...] = Field(
        description="By horizon, how much of the network's correction validation supported"
    )
    learning_curves: tuple[LearningCurve, ...]
    held_out: Evaluation | None = Field(
        description="The last part of the span, forecast by the same recipe fitted without it"
    )

    @model_validator(mode="after")
    def _normal_is_whole(self) -> Self:
        hazard = np.array(self.normal_hazard)
        if hazard.shape != (len(HORIZONS_HOURS), len(STEPS)) or not (hazard > 0).all():
            raise ValueError("normal_hazard needs a positive value per horizon and threshold")
        return self

    @cached_property
    def area(self) -> Area:
        return Area(self.outline)

    @cached_property
    def counting(self) -> Counting:
        return Counting(
            outline=self.outline,
            mc=self.mc,
            bin_width=self.bin_width,
            magnitude_type=self.profile.magnitude_type,
            conversion=self.profile.conversion,
        )

    def normal(self, hours: int) -> Distribution:
        """The largest magnitude of any window of the fitted span, knowing nothing else."""
        return Distribution(self.mc, np.array(self.normal_hazard[horizon_index(hours)]))
