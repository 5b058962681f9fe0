"""What a subscription watches: a chance in a window and a place, or a rule."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from app.forecasts.outlook import MAX_HOURS, RADII_KM, circle_of
from app.models.rules import Rule, Statement
from app.seismology.area import Circle

CLASSES = ("any", "small", "medium", "large")


class Condition(BaseModel, extra="forbid", allow_inf_nan=False, frozen=True):
    """Either `magnitude` and `probability`, for any window and circle, or `rule`."""

    magnitude: float | None = Field(None, le=10, description="P(M >= this)...")
    probability: float | None = Field(None, gt=0, lt=1, description="...rises above this.")
    hours: int | None = Field(None, ge=1, le=MAX_HOURS, description="The window. Default: 1.")
    latitude: float | None = Field(None, ge=-90, le=90, description="Default: the whole region.")
    longitude: float | None = Field(None, ge=-180, le=180)
    radius_km: float | None = Field(None, ge=RADII_KM[0], le=RADII_KM[1])
    rule: str | None = Field(
        None,
        description="A rule's id; or `small`, `medium`, `large` or `any` for any such "
        "next-hour rule, which still means the same after a refit.",
    )

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = [value is not None for value in (self.magnitude, self.probability, self.rule)]
        if given not in ([True, True, False], [False, False, True]):
            raise ValueError("give either magnitude and probability, or rule")
        if len({value is None for value in (self.latitude, self.longitude, self.radius_km)}) > 1:
            raise ValueError("a circle needs all of latitude, longitude and radius_km")
        if self.rule is not None and self.question != (1, None):
            raise ValueError("a rule is about the whole region, and takes neither hours nor circle")
        return self

    @property
    def question(self) -> tuple[int, Circle | None]:
        """The hours and the circle of the forecast that it watches."""
        return self.hours or 1, circle_of(self.latitude, self.longitude, self.radius_km)

    def names(self, rule: Rule, subscribed: Mapping[str, Any] | None) -> bool:
        """An id stands for the rule that had it on subscribing, whatever its id is now."""
        if self.rule in CLASSES:
            return rule.kind == "next_hour" and self.rule in ("any", rule.magnitude_class)
        return subscribed is not None and _meaning(statement(rule)) == _meaning(subscribed)


def statement(rule: Rule) -> dict[str, Any]:
    return rule.model_dump(mode="json", include=set(Statement.model_fields))


def _meaning(rule: Mapping[str, Any]) -> tuple[Any, ...]:
    intervals = {(each["indicator"], each["low"], each["high"]) for each in rule["conditions"]}
    return rule["kind"], intervals, rule["magnitude_from"], rule["magnitude_below"]
