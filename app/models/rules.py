"""Quantitative association rules: intervals of indicators, and the magnitudes that followed."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.models import rule_text
from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.indicators import MAGNITUDES, NAMES

Kind = Literal["next_hour", "next_event", "descriptive"]
MagnitudeClass = Literal["small", "medium", "large"]
Provenance = Literal["region", "other_regions"]


class Condition(BaseModel):
    """An indicator lies from `low` to `high`, both included. A null end is open."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    indicator: str
    low: float | None = None
    high: float | None = None

    @field_validator("indicator")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in NAMES:
            raise ValueError(f"{name!r} is not an indicator")
        return name

    def holds(self, value: Floats | float) -> Flags | bool:
        """An unknown value, NaN, meets no condition."""
        low = float("-inf") if self.low is None else self.low - MAGNITUDE_TOLERANCE
        high = float("inf") if self.high is None else self.high + MAGNITUDE_TOLERANCE
        return (value >= low) & (value <= high)

    def shifted(self, by: float) -> Self:
        if self.indicator not in MAGNITUDES:
            return self
        return self.model_copy(update={"low": _plus(self.low, by), "high": _plus(self.high, by)})


class Tally(BaseModel):
    """How a rule fared over a period."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    hits: int
    misses: int
    confidence: float | None = Field(description="Share of hits; null with no hit or miss.")
    base_rate: float | None = Field(description="How often the class follows, rule or no rule.")
    lift: float | None = Field(description="Confidence over base rate.")
    support: float | None = Field(description="Share of the class that the rule caught.")

    @staticmethod
    def of_trials(met: Flags, in_class: Flags) -> "Tally":
        hits, covered, total = (int(flags.sum()) for flags in (met & in_class, met, in_class))
        return Tally.of_counts(hits, covered, total, len(met))

    @staticmethod
    def of_counts(hits: int, covered: int, total: int, trials: int) -> "Tally":
        """Of the trials, `covered` met the conditions, `total` were in the class, `hits` both."""
        return Tally(
            hits=hits,
            misses=covered - hits,
            confidence=hits / covered if covered else None,
            base_rate=total / trials if trials else None,
            lift=hits * trials / (covered * total) if covered and total else None,
            support=hits / total if total else None,
        )


class Statement(BaseModel):
    """If all conditions hold, a magnitude in the class follows."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str
    kind: Kind
    text: str
    conditions: tuple[Condition, ...] = Field(min_length=1)
    magnitude_class: MagnitudeClass
    magnitude_from: float
    magnitude_below: float | None = Field(description="Null when the class has no upper end.")


class Rule(Tally, Statement):
    """A statement with its record in a later period than the one that it was mined on."""

    episodes: int = Field(description="Separate sequences among the hits and misses.")
    confidence_interval: tuple[float, float] = Field(description="95%, allowing for sequences.")
    qualifies: bool = Field(description="Whether it may fire. A descriptive rule never does.")
    record_from: Provenance = Field("region", description="Where its record was counted.")

    def matches(self, values: Mapping[str, float]) -> bool:
        return all(condition.holds(values[condition.indicator]) for condition in self.conditions)

    def shifted(self, by: float) -> Self:
        """The same rule for magnitudes that are `by` larger.

        A pretrained rule counts magnitudes from Mc, so shifting it by a region's Mc fits it there.
        """
        update = {
            "conditions": tuple(condition.shifted(by) for condition in self.conditions),
            "magnitude_from": _plus(self.magnitude_from, by),
            "magnitude_below": _plus(self.magnitude_below, by),
        }
        return self.model_copy(update=update).reworded()

    def reworded(self) -> Self:
        """With `text` written afresh from the other fields."""
        return self.model_copy(update={"text": rule_text.statement(self)})


class FiredRule(Rule):
    values: dict[str, float] = Field(description="The indicators that met its conditions.")
    line: str = Field(description="Those readings, and the rule's record, in words.")
    strongest: bool = Field(
        description="Whether it has the highest confidence of those that fire for its class. The "
        "others also cover calmer hours, so they understate the present one."
    )

    @classmethod
    def of(cls, rule: Rule, indicators: Mapping[str, float], *, strongest: bool = True) -> Self:
        values = {c.indicator: indicators[c.indicator] for c in rule.conditions}
        line = rule_text.with_readings(rule, values)
        return cls(**vars(rule), values=values, line=line, strongest=strongest)


def _plus(magnitude: float | None, by: float) -> float | None:
    return None if magnitude is None else round(magnitude + by, 6)


def in_class(magnitudes: Floats, magnitude_from: float, magnitude_below: float | None) -> Flags:
    """NaN, which stands for no event, is in no class."""
    magnitudes = magnitudes + MAGNITUDE_TOLERANCE
    below = float("inf") if magnitude_below is None else magnitude_below
    return (magnitudes >= magnitude_from) & (magnitudes < below)


def fired(rules: Iterable[Rule], values: Mapping[str, float]) -> list[FiredRule]:
    """The rules that qualify and whose conditions these indicator values meet.

    The strongest of each class come first, from the largest class down.
    """
    matching = [rule for rule in rules if rule.qualifies and rule.matches(values)]
    matching.sort(key=lambda rule: (-rule.magnitude_from, -(rule.confidence or 0)))
    strongest = {(rule.kind, rule.magnitude_class): rule.id for rule in reversed(matching)}.values()
    firing = [FiredRule.of(rule, values, strongest=rule.id in strongest) for rule in matching]
    return sorted(firing, key=lambda rule: not rule.strongest)
