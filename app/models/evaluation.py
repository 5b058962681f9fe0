"""How a bundle's forecasts fared over a period, as a manifest and `evaluate` report it."""

from pydantic import AwareDatetime, BaseModel, Field

from app.models.scoring import Count, CountScore, Gain, Scores

PLAIN_ETAS = "plain_etas"  # a baseline that is fitted on the events before the period


class HeadlineError(BaseModel, frozen=True):
    """How far a headline magnitude was from the largest one, in windows that had an event."""

    mean_absolute: float
    root_mean_squared: float


class Margin(BaseModel, frozen=True):
    """A model's forecasts of the largest magnitude, beside plain ETAS's."""

    ratio: float | None = Field(
        description="Its gain over a constant, as a multiple of plain ETAS's. Null unless plain "
        "ETAS clearly beat the constant."
    )
    gain: Gain
    large_gain: Gain | None = Field(description="Counting only Mc + 1.5 and above")


class PlaceScore(BaseModel, frozen=True):
    """The log share of a window's map that lay in the cell of an event, in nats per event."""

    magnitude: float = Field(description="The events, and the maps, are of this and above.")
    events: int
    cell_degrees: float
    over_even_map: dict[str, Gain]
    over_plain_etas: dict[str, Gain]


class Evaluation(BaseModel, frozen=True):
    """Forecasts issued on every hour of a period, against what happened."""

    start: AwareDatetime
    end: AwareDatetime
    hours: int
    unobserved_windows: int = Field(0, description="Left out, as they fell in gaps of the record")
    scores: Scores
    over_plain_etas: dict[str, Margin] = {}
    places: list[PlaceScore] = []
    event_counts: dict[str, list[CountScore]] = Field(
        {}, description="In windows that do not overlap. Ranges are judged on a sample of them."
    )
    headline_errors: dict[str, HeadlineError]
    after_mainshock: dict[str, list[Count]] = Field(
        description="Windows that start within 3 hours of an event of Mc + 4; empty if none did"
    )
