"""The process as equations, written once for NumPy in service and for torch in training.

It is a space-time ETAS (Ogata 1998) whose background is smoothed from the region's own past
(Helmstetter, Kagan and Jackson 2006). Each known event is a source of aftershocks and of
background. An event that is yet to come has one family, which stands for all its generations
(Helmstetter and Sornette 2002). One lognormal factor carries the doubt about productivity.

Shapes name W windows, E ages, A ages of productivity, C = 3 sizes of aftershock, K magnitude bins.
"""

import math
from collections.abc import Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.models.process.parameters import Settings
from app.seismology.arrays import Floats
from app.seismology.times import HOUR_US

Array = Any  # of NumPy or of torch
SIZES = 3
LN10 = math.log(10)


class Traits(NamedTuple):
    """What the process reads of each event when it has no network."""

    size: Array
    magnitude: Array
    mc: Array  # above the region's where the record is cut
    depth_km: Array  # 0 if unknown
    crowding: Array  # earlier events nearby
    trust: Array  # in the network, from 0 to 1: with no earlier events it has nothing to go by


class Marks(NamedTuple):
    """What each event contributes. `weights` has the columns that `Columns` names."""

    weights: Array
    width_km: Array  # (events, 2): of its aftershocks, and of its background
    tail: Array  # (events, 2)


class Columns(NamedTuple):
    productivity: slice  # (A, C)
    variance: slice  # (A,)
    background: slice  # (C,)
    normal: int

    @classmethod
    def of(cls, settings: Settings) -> "Columns":
        ages = len(settings.productivity_ages_hours)
        first, second = ages * SIZES, ages * (SIZES + 1)
        third = second + SIZES
        return cls(slice(first), slice(first, second), slice(second, third), third)

    @property
    def corrections(self) -> int:
        """How many numbers the network gives for each event."""
        return self.normal + 4

    def by_column(self, shares: Array) -> Array:
        """What is left of each weight with a share of each of an event's two kernels."""
        aftershocks, background = shares.T
        widths = np.diff([0, self.variance.start, self.background.start, self.normal + 1])
        kinds = np.eye(len(widths), dtype=shares.dtype).repeat(widths, axis=1)
        return np.column_stack([aftershocks, aftershocks**2, background]) @ kinds


class Past(NamedTuple):
    """All that a forecast needs of the events before it."""

    sums: Array  # (W, E, columns) of the events' weights, by age
    observed_hours: Array  # (W, E)
    productivity_ages: Array  # (W or 1, E, A): each age, as observed, among those of productivity
    survival: Array  # (W, K + 1): the share of events that reach each bin, before the taper


class Rates(NamedTuple):
    """What a window is expected to hold."""

    direct: Array  # (W, K) events that come from the background or from known events
    family: Array  # (W, K) mean number of events that each of those brings in the window
    spread: Array  # (W,) standard deviation of the logarithm of the common factor


def hats(positions: ArrayLike, knots: ArrayLike) -> Floats:
    """`(..., knots)`: weights that interpolate linearly, and hold the ends."""
    knots = np.asarray(knots, float)
    places = np.interp(np.asarray(positions, float), knots, np.arange(len(knots)))
    return np.asarray(np.maximum(1 - np.abs(places[..., None] - np.arange(len(knots))), 0))


def productivity_ages(settings: Settings, observed_ages_hours: Floats) -> Floats:
    knots = settings.productivity_ages_hours
    weights = hats(np.log(np.maximum(observed_ages_hours, knots[0])), np.log(knots))
    return np.asarray(weights * (np.array(settings.ages_hours) < knots[-1])[:, None])


class Equations:
    """`xp` is the array library, and `values` holds `Parameters.values` as its arrays."""

    def __init__(self, settings: Settings, values: Mapping[str, Array], xp: Any = np) -> None:
        self.settings, self.xp = settings, xp
        self.columns = Columns.of(settings)
        self.v = SimpleNamespace(**values)
        self.ages = self.array(settings.ages_hours)
        self.ages_us = np.round(HOUR_US * np.array(settings.ages_hours)).astype(np.int64)
        self.memories = xp.exp(-self.ages[:, None] / self.array(settings.background_memories_hours))
        self.map_memory = (1 + self.ages / self.v.map_memory_hours) ** -self.v.map_memory_decay

    def array(self, values: ArrayLike) -> Array:
        return self.xp.asarray(np.asarray(values), dtype=self.v.tail.dtype)

    def marks(self, traits: Traits, correction: Array) -> Marks:
        """`correction` is the network's, added to logarithms: zero for plain ETAS."""
        xp, v, columns, events = self.xp, self.v, self.columns, len(traits.size)
        limit = self.settings.largest_correction
        correction = limit * xp.tanh(correction / limit) * traits.trust[:, None]
        ages = self.array(np.linspace(0, 1, len(self.settings.productivity_ages_hours)))
        alpha = v.alpha - v.alpha_loss * ages[:, None]
        shallow = -xp.log1p((traits.depth_km / v.half_depth_km) ** 2)
        logs = xp.log(v.productivity) + shallow[:, None, None]
        logs = logs + LN10 * alpha * traits.size[:, None, None]
        beyond = (traits.size - self.settings.cautious_size).clip(0)
        gain = v.alpha_gain + v.alpha_gain_by_mc * (3 - traits.mc).clip(-1.5, 1.25)[:, None]
        logs = logs + LN10 * (gain * beyond[:, None])[:, None]
        # Large events are too few to learn boldly from, and too low a forecast is the worse error.
        change, ratio = (
            correction[:, columns.productivity],
            traits.size[:, None] / self.settings.cautious_size,
        )
        least_up, least_down = self.settings.least_corrections
        bound = xp.where(change > 0, least_up, least_down) + limit / (1 + ratio**4)
        logs = logs + (bound * xp.tanh(change / bound)).reshape(logs.shape)
        variance = xp.log(v.event_variance) + 2 * logs[:, :, 1] + correction[:, columns.variance]
        crowding = xp.log1p(traits.crowding)[:, None]
        background = xp.log(v.background) - v.declustering * crowding
        background = background + correction[:, columns.background]
        normal = -self.settings.crowding_exponent * crowding
        parts = [logs.reshape(events, columns.variance.start), variance, background, normal]

        widths = [
            self.aftershock_width_km(traits.magnitude, traits.mc),
            v.background_width_km * xp.exp(v.background_width_by_mc * (traits.mc - 3)),
        ]
        return Marks(
            weights=xp.exp(xp.concatenate(parts, axis=1)),
            width_km=xp.stack(widths, axis=1) * xp.exp(correction[:, -4:-2]),
            tail=xp.stack([v.tail, v.background_tail]) * xp.exp(correction[:, -2:] / 3),
        )

    def aftershock_width_km(self, magnitude: Array, mc: Array) -> Array:
        v = self.v
        return v.width_km * self.xp.exp(v.width_growth * (magnitude - 4) + v.width_by_mc * (mc - 3))

    def omori(self, age_hours: Array, hours: Array, c_hours: Array, p: Array) -> Array:
        """The integral of `(t + c) ** -p` over `hours` from an age (Utsu 1961)."""
        power, begin = 1 - p + 1e-9, age_hours + c_hours
        return begin**power * self.xp.expm1(power * self.xp.log1p(hours / begin)) / power

    def decay(self, lead_hours: Array, hours: Array) -> Array:
        """`(W, E, C)`: aftershocks per unit of productivity, in windows that start after a lead."""
        ages = lead_hours[:, None, None] + self.ages[:, None]
        return self.omori(ages, hours[:, None, None], self.v.c_hours, self.v.p)

    def productivity(self, past: Past) -> Array:
        """`(W, E, C)`."""
        sums = past.sums[..., self.columns.productivity]
        by_age = sums.reshape(*sums.shape[:2], -1, SIZES)
        return (past.productivity_ages[..., None] * by_age).sum(axis=2)

    def by_age(self, observed_hours: Floats) -> Floats:
        """Share the time observed up to each age, `(W, E)`, between ages as events are shared."""
        spans = np.diff(self.settings.ages_hours, prepend=0)
        older = observed_hours**2 / spans / 2
        older[:, :-1] += (observed_hours - older)[:, 1:]
        return np.asarray(older)

    def long_run(self, sums: Array, observed_hours: Array, per_hour: float | None) -> Array:
        """`(W, n)`: the sums `(W, E, n)` per observed hour, in the longest memory.

        The time before the record is taken to have been ordinary, at `per_hour` if that is known.
        """
        settings, memory = self.settings, self.memories[:, 0]
        hours = settings.prior_hours if per_hour is None else settings.prior_hours_if_fitted
        events = settings.prior_events if per_hour is None else per_hour * hours
        return (memory @ sums + events) / (observed_hours @ memory + hours)[:, None]

    def background(self, past: Past, per_hour: float | None = None) -> Array:
        """`(W, C)` events an hour. It follows a network that changes, and not chance."""
        xp, v, sums = self.xp, self.v, past.sums[..., self.columns.background]
        rate = self.long_run(sums, past.observed_hours, per_hour)
        seen, hours = self.memories.T @ sums, past.observed_hours @ self.memories
        for shorter in range(1, self.memories.shape[1]):
            events, expected = seen[:, shorter], rate * hours[:, shorter, None]
            deviation = 2 * (xp.sqrt(events + 1) - xp.sqrt(expected + 1))
            surprise = xp.where(deviation < 0, v.surprise[0], v.surprise[1]) * deviation**2
            prior = v.memory_events[shorter - 1] / (1 + surprise)
            prior = prior + v.memory_shares[shorter - 1] * expected
            rate = rate * (events + prior) / (expected + prior)
        return rate

    def background_map(self, past: Past) -> tuple[Array, Array]:
        """`(W, C)` each: the weight of the background's map, and the part that is spread evenly."""
        smoothed = self.map_memory @ past.sums[..., self.columns.background]
        even = self.v.uniform_share * smoothed + self.v.uniform_events
        return smoothed + even, even

    def background_share(self, part: Past, whole: Past, size: Array) -> Array:
        """`(W, C)`: how much of the background lies in a part that has `size` of the whole area."""
        weight, even = self.background_map(whole)
        smoothed = self.map_memory @ part.sums[..., self.columns.background]
        return (smoothed + even * size) / weight

    def bins(self, survival: Array, mc: float) -> Array:
        """`(W, C, K)`: turns counts of each size into events in each magnitude bin."""
        reaching = self.tapered(survival, mc)
        excess = self.settings.magnitude_step * np.arange(survival.shape[1] - 1)
        sizes = self.array(hats(excess, self.settings.detection_excess).T)
        return sizes * (reaching[:, :-1] - reaching[:, 1:])[:, None]

    def tapered(self, survival: Array, mc: float) -> Array:
        """With the taper of Kagan and Schoenberg (2001)."""
        magnitudes = mc + self.settings.magnitude_step * np.arange(survival.shape[1])
        moments = 10 ** (1.5 * (magnitudes - self.settings.corner_magnitude))
        return survival * self.array(np.exp(-np.minimum(moments - moments[0], 25)))

    def rates(
        self, past: Past, mc: float, background_per_hour: Array, lead_hours: Array, hours: Array
    ) -> Rates:
        """Of windows that start `lead_hours` after the last moment that is known."""
        xp, v, bins = self.xp, self.v, self.bins(past.survival, mc)
        productivity, decay = self.productivity(past), self.decay(lead_hours, hours)
        triggered = (productivity * decay).sum(axis=1)
        steady = background_per_hour * hours[:, None]
        direct = ((triggered + steady)[..., None] * bins).sum(axis=1)
        family = self.family(past.survival, hours)

        own = (past.productivity_ages * past.sums[..., self.columns.variance]).sum(axis=2)
        total = triggered[:, 1] + steady[:, 1]
        variance = (own * (decay[..., 1] / total[:, None]) ** 2).sum(axis=1)
        growth = (hours / 24) ** v.variance_growth
        variance = variance + growth * v.shared_variance * (triggered[:, 1] / total) ** 2
        counted = 1 + past.sums[..., self.columns.normal].sum(axis=1)
        doubt = growth * v.background_variance + 2 / counted
        variance = variance + doubt * (steady[:, 1] / total) ** 2

        if lead_hours.any():
            # The unseen events of the lead have aftershocks too. With them, the window expects
            # what lead and window together do, less what the lead does.
            lead = (productivity * self.decay(0 * lead_hours, lead_hours)).sum(axis=1)
            unseen = ((lead + background_per_hour * lead_hours[:, None])[..., None] * bins).sum(
                axis=1
            )
            both = self.family(past.survival, lead_hours + hours)
            added = direct * (both - family) + unseen * (
                both - self.family(past.survival, lead_hours)
            )
            gain = added.sum(axis=1) / (direct * (1 + family)).sum(axis=1)
            direct = direct * (1 + gain[:, None])
            variance = variance + v.unseen_variance * (gain / (1 + gain)) ** 2
        return Rates(direct, family, xp.sqrt(xp.log1p(variance)))

    def family(self, survival: Array, hours: Array) -> Array:
        """`(W, K)`. As Omori's law counts time, an event has on average 1 / e of a window left."""
        xp, v = self.xp, self.v
        reach = self.omori(0, hours / math.e, v.family_c_hours, v.family_p)
        rarity = -(xp.log(survival[:, :-1]) + xp.log(survival[:, 1:])) / 2
        family = v.family_productivity * reach[:, None] * xp.exp(v.family_alpha * rarity)
        return family / (1 + family / self.settings.largest_family)

    def chance_of_any(self, rates: Rates, counted: Array, nodes: int = 9) -> Array:
        """`(W, n)`: that a window holds an event which counts.

        `counted` is `(W or 1, K, n)`: the chance that an event of each bin counts. With `1 - z` as
        that chance, this is one less the count's generating function at z.
        """
        xp, direct = self.xp, rates.direct[..., None]
        share = (direct * counted).sum(axis=1) / direct.sum(axis=1)
        by_family = -xp.expm1(-rates.family[..., None] * share[:, None])
        families = (direct * (counted + (1 - counted) * by_family)).sum(axis=1)
        points, weights = (xp.asarray(each) for each in normal_nodes(nodes))
        spread = rates.spread[:, None]
        factors = xp.exp(spread * points - spread**2 / 2)
        chances = (-xp.expm1(-factors[..., None] * families[:, None]) * weights[:, None]).sum(
            axis=1
        )
        return chances * (1 - 1e-12)  # so that rounding never passes 1

    def expected(self, rates: Rates, counted: Array) -> Array:
        """`(W, n)`: the mean number of events that count."""
        family = (rates.direct * rates.family).sum(axis=1) / rates.direct.sum(axis=1)
        return (rates.direct[..., None] * counted).sum(axis=1) * (1 + family)[:, None]


@cache
def normal_nodes(count: int) -> tuple[Floats, Floats]:
    """The trapezoid rule for a standard normal variable."""
    points = np.linspace(-4, 4, count)
    density = np.exp(-(points**2) / 2)
    return points, density / density.sum()
