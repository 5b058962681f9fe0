"""Every number that bears on a forecast. docs/model.md gives the equations that use them."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

Positive = Annotated[float, Field(gt=0, lt=1e9)]
Bounded = Annotated[float, Field(ge=-20, le=20)]
Exponent = Annotated[float, Field(gt=0, lt=3)]
Share = Annotated[float, Field(ge=0, lt=1)]
Rising = Annotated[tuple[Positive, ...], Field(min_length=2, max_length=64)]


class Frozen(BaseModel, frozen=True, allow_inf_nan=False, extra="forbid"):
    pass


class Settings(Frozen, frozen=True):
    """What is chosen and not fitted."""

    # Earlier events are summed at these ages, from 4 seconds to 32 years.
    ages_hours: Rising = tuple(2.0**k / 60 for k in range(-4, 25))
    # An event's productivity is given at these ages, from a minute on. Past the last it is nil.
    productivity_ages_hours: Rising = tuple(16.0**k / 60 for k in range(6))
    # And for aftershocks this far above Mc. From the last on, none is missed.
    detection_excess: tuple[float, float, float] = (0.0, 1.0, 2.5)
    # Of the background's rate: each corrects the one before it.
    background_memories_hours: tuple[Positive, Positive, Positive, Positive] = (
        87_660.0,
        8766.0,
        1500.0,
        240.0,
    )
    # Before the record begins, this many hours are taken to have been ordinary.
    prior_hours: Positive = 72.0
    prior_events: Positive = 0.3
    prior_hours_if_fitted: Positive = 720.0

    magnitude_step: Annotated[float, Field(ge=0.1, le=1)] = 0.5
    prior_b_value: Exponent = 1.0
    corner_magnitude: Annotated[float, Field(ge=5, le=10)] = 8.9
    # The first memory corrects the Gutenberg-Richter law, and each other the one before it.
    magnitude_memories_hours: tuple[Positive, Positive, Positive] = (175_000.0, 9000.0, 700.0)
    magnitude_prior_events: tuple[Positive, Positive, Positive] = (40.0, 80.0, 100.0)
    magnitude_surprise: tuple[Positive, Positive, Positive] = (0.1, 0.4, 0.3)
    break_hours: Positive = 26_000.0  # after so long with no event, the network is another one
    crowding_exponent: Annotated[float, Field(ge=0, le=1)] = 0.5

    neighbours: Annotated[int, Field(ge=1, le=65_536)] = 2048
    predecessors: Annotated[int, Field(ge=1, le=64)] = 5
    radii_km: Rising = (0.5, 2.0, 8.0, 32.0, 128.0)
    spans_hours: tuple[Positive, Positive, Positive, Positive] = (1.0, 24.0, 720.0, 87_660.0)
    trust_events: Positive = 10.0  # with so many earlier ones, half the correction is made
    largest_correction: Positive = 4.0  # of a logarithm, by the network
    # From about this size on, the network may raise and lower an event's productivity by less.
    cautious_size: Positive = 2.5
    least_corrections: tuple[Positive, Positive] = (0.9, 0.1)
    # Where Mc is low, the network also reads the events this far above it as a catalog of their
    # own. That gives these shares of the productivity at the ages below these hours.
    coarse_up_to_mc: Bounded = 2.5
    coarse_excess: Exponent = 1.5
    coarse_shares: tuple[Share, Share, Share] = (0.0, 0.5, 0.5)
    coarse_hours: Positive = 1.0
    largest_family: Annotated[float, Field(gt=0, le=1e5)] = 20_000.0

    @model_validator(mode="after")
    def _lists_rise(self) -> Self:
        for name in "ages_hours", "productivity_ages_hours", "detection_excess", "radii_km":
            if (np.diff(getattr(self, name)) <= 0).any():
                raise ValueError(f"{name} must rise")
        return self


class Parameters(Frozen, frozen=True):
    """Triples are for small, middling and large aftershocks: see `Settings.detection_excess`.

    An event's size is its magnitude above Mc, measured by how rare it is in its region.
    """

    settings: Settings = Settings()

    productivity: tuple[Positive, Positive, Positive] = (0.019, 0.016, 0.008)
    alpha: tuple[Exponent, Exponent, Exponent] = (0.65, 0.8, 0.93)  # per unit of size, base 10
    alpha_loss: Bounded = 0.23  # by the last age: a sequence's own events take over from its start
    # Added to alpha from `cautious_size` on: mainshocks need not scale as small events do.
    alpha_gain: tuple[Bounded, Bounded, Bounded] = (0.12, 0.05, 0.03)
    alpha_gain_by_mc: tuple[Bounded, Bounded, Bounded] = (0.05, 0.1, 0.15)  # per unit below Mc 3
    c_hours: tuple[Positive, Positive, Positive] = (0.08, 0.06, 0.06)
    p: tuple[Exponent, Exponent, Exponent] = (0.92, 1.0, 1.0)
    half_depth_km: Positive = 72.0  # at which an event triggers half as much

    event_variance: Positive = 1.9  # of one event's productivity, over its square
    shared_variance: Positive = 0.08  # likewise of all sequences together, over a day
    background_variance: Positive = 0.02
    unseen_variance: Positive = 2.0  # of the aftershocks of events that were not observed
    variance_growth: Bounded = 0.35  # as a power of the window's length

    background: tuple[Positive, Positive, Positive] = (0.7, 0.7, 0.7)  # a lone event's share in it
    declustering: Exponent = 1.0
    # Against each shorter memory, the longer counts for some events and a share of the shorter's
    # own; for fewer, the more the shorter surprises it by falling or by rising.
    memory_events: tuple[Positive, Positive, Positive] = (40.0, 60.0, 60.0)
    memory_shares: tuple[Positive, Positive, Positive] = (0.1, 0.5, 2.0)
    surprise: tuple[Positive, Positive] = (0.5, 0.2)
    map_memory_hours: Positive = 8766.0
    map_memory_decay: Exponent = 0.5
    uniform_share: Positive = 0.015
    uniform_events: Positive = 6.0

    width_km: Positive = 2.5  # of the aftershocks of an M4, where Mc is 3
    width_growth: Bounded = 0.4  # per magnitude
    width_by_mc: Bounded = 0.4  # catalogs of larger events are located less well
    tail: Positive = 0.8  # q - 1
    background_width_km: Positive = 8.0
    background_width_by_mc: Bounded = 0.5
    background_tail: Positive = 0.6

    family_productivity: Positive = 0.03  # of the events that are yet to come
    family_alpha: Annotated[float, Field(gt=0, le=1)] = 0.7
    family_c_hours: Positive = 0.03
    family_p: Exponent = 1.0

    def values(self) -> dict[str, Any]:
        """What is fitted, by name."""
        return {name: np.array(value) for name, value in self if name != "settings"}

    def described(self) -> list[tuple[str, str]]:
        """The main parameters as labels and values, for people."""

        def listed(values: tuple[float, ...]) -> str:
            return ", ".join(f"{value:.3g}" for value in values)

        return [
            ("Aftershock sizes, above Mc", listed(self.settings.detection_excess)),
            ("Productivity k, at each size", listed(self.productivity)),
            ("Its exponent alpha, base 10", listed(self.alpha)),
            ("Added to alpha for mainshocks", listed(self.alpha_gain)),
            ("Omori c, hours", listed(self.c_hours)),
            ("Omori p", listed(self.p)),
            ("Depth that halves triggering, km", f"{self.half_depth_km:.3g}"),
            ("Kernel width d of an M4 at Mc 3, km", f"{self.width_km:.3g}"),
            ("Its growth gamma, per magnitude", f"{self.width_growth:.3g}"),
            ("Kernel exponent q", f"{1 + self.tail:.3g}"),
            ("Background smoothing at Mc 3, km", f"{self.background_width_km:.3g}"),
        ]


def from_temporal_etas(k: float, c_hours: float, p: float, alpha: float) -> Parameters:
    """Large aftershocks as in `k * exp(alpha * (m - Mc)) * (t + c) ** -p`; the rest is generic."""
    generic = Parameters()
    fitted = {"productivity": k, "c_hours": c_hours, "p": p, "alpha": alpha / math.log(10)}
    fitted |= {"alpha_gain": 0, "alpha_gain_by_mc": 0}
    changed = {name: (*getattr(generic, name)[:2], value) for name, value in fitted.items()}

    return Parameters.model_validate(dict(generic) | changed)
