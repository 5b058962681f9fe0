"""A forecast: one process over one window, and its views as chances, counts, maps and catalogs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.errors import InvalidInput
from app.models.process import kernels, maps
from app.models.process.ages import contributions, sums_by_age
from app.models.process.counts import count_quantiles
from app.models.process.equations import Equations, Past, Rates
from app.models.process.simulation import Origins, simulate
from app.models.process.sources import Sources
from app.seismology.area import Area, Circle
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.distances import positions_km, rupture_km
from app.seismology.grid import Grid
from app.seismology.times import DAY_US, HOUR_US
from app.seismology.windows import Window

DRIVER_DAYS = 120  # an older event drives no forecast
DRIVER_SHARE = 0.3  # of the events expected from Mc + 1 up
DRIVER_EXCESS = 2.0  # a smaller event drives only a swarm: twice that share, and many events
SWARM_EVENTS = 20


class Driver(NamedTuple):
    """The event that leads the sequence which most of a forecast comes from."""

    time_us: int
    latitude: float
    longitude: float
    depth_km: float
    magnitude: float
    share: float


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The events before a moment. In a circle, `past` holds only what they bring to it."""

    equations: Equations
    area: Area
    mc: float
    bin_width: float
    normal_per_hour: float | None
    sources: Sources
    moment_us: int
    past: Past
    circle: Circle | None = None
    covered: float = 1.0
    shares: Floats | None = None  # (events, 2) of each kernel, in the circle
    region: "Knowledge | None" = None

    def within(self, circle: Circle) -> "Knowledge":
        if self.region:
            return self.region.within(circle)
        if not (covered := self.area.share_of(circle)):
            raise InvalidInput(
                f"the circle of {circle.radius_km:g} km around {circle.latitude:g}, "
                f"{circle.longitude:g} lies wholly outside the region"
            )
        sources, columns = self.sources, self.equations.columns
        whole = kernels.shares_in_circle(circle, sources.position_km, sources.kernels)
        # Of a circle partly outside, a far source reaches the covered share, and a near one all.
        shares = np.minimum(whole * (covered / sources.inside + (1 - covered) * whole), 1)
        weights = columns.by_column(shares.astype(np.float32))
        weights *= sources.weights
        no_blocks, moments_us = np.empty((0, 2, 0)), np.array([self.moment_us])
        sums = sums_by_age(sources.time_us, weights, no_blocks, self.equations.ages_us, moments_us)
        past = self.past._replace(sums=sums)
        return replace(self, past=past, circle=circle, covered=covered, shares=shares, region=self)

    @cached_property
    def background_per_hour(self) -> Floats:
        """`(1, sizes)`."""
        if not self.region:
            return np.asarray(self.equations.background(self.past, self.normal_per_hour))
        return self.region.background_per_hour * self._background_share

    @cached_property
    def normal(self) -> float:
        """Events an hour in the long run, with sequences counted for less than they held."""
        if self.region:
            return self.region.normal * float(self._background_share[0, 1])
        sums = self.past.sums[..., self.equations.columns.normal, None]
        rates = self.equations.long_run(sums, self.past.observed_hours, self.normal_per_hour)
        return float(rates[0, 0])

    @cached_property
    def _background_share(self) -> Floats:
        assert self.region
        assert self.circle
        size = min(self.covered * self.circle.km2 / self.area.km2, 1)
        return np.asarray(self.equations.background_share(self.past, self.region.past, size))

    def contributions(self, columns: slice, factors: Floats, first: int = 0) -> Floats:
        """Of each event from `first` on, to the region; `factors` is `(ages, those columns)`."""
        events = self.sources.time_us[first:], self.sources.weights[first:]
        moment = self.equations.ages_us, self.moment_us
        return contributions(*events, *moment, columns.start or 0, np.ascontiguousarray(factors))


def bins_reaching(
    equations: Equations, survival: Floats, mc: float, magnitudes: ArrayLike
) -> Floats:
    """`(windows, bins, magnitudes)`: the share of each bin that reaches each magnitude."""
    places = (np.atleast_1d(magnitudes) - mc) / equations.settings.magnitude_step
    into = (places.round(5) - np.arange(survival.shape[1] - 1)[:, None]).clip(0, 1)
    if not (into % 1).any():
        return np.asarray(1 - into[None])
    tapered = equations.tapered(survival, mc)
    ratio = (tapered[:, 1:] / tapered[:, :-1])[..., None]
    return np.asarray((ratio**into - ratio) / (1 - ratio))


@dataclass(frozen=True, eq=False)
class Forecast:
    """Of the events at or above Mc in a window, in a region or in a circle's part of it."""

    knowledge: Knowledge
    window: Window

    @property
    def area(self) -> Area:
        return self.knowledge.area

    @property
    def circle(self) -> Circle | None:
        return self.knowledge.circle

    @property
    def covered(self) -> float:
        """The share of the circle that lies in the region."""
        return self.knowledge.covered

    @property
    def mc(self) -> float:
        return self.knowledge.mc

    def within(self, circle: Circle) -> "Forecast":
        return Forecast(self.knowledge.within(circle), self.window)

    def over(self, hours: int, after_hours: float = 0) -> "Forecast":
        """Another window, from the same knowledge."""
        start_us = self.window.start_us + round(after_hours * HOUR_US)
        return Forecast(self.knowledge, Window(start_us, hours))

    def probabilities(self, magnitudes: ArrayLike) -> Floats:
        """That the largest event reaches each magnitude."""
        return np.asarray(self._equations.chance_of_any(self._rates, self._counted(magnitudes))[0])

    def expected(self, magnitudes: ArrayLike) -> Floats:
        return np.asarray(self._equations.expected(self._rates, self._counted(magnitudes))[0])

    def count_quantiles(self, magnitudes: ArrayLike, levels: ArrayLike = (0.025, 0.975)) -> Ints:
        """`(magnitudes, levels)`."""
        counted = self._counted(magnitudes)[0]
        found = count_quantiles(self._equations, self._rates, counted, np.asarray(levels, float))
        return np.asarray(found)

    def times_normal(self, magnitudes: ArrayLike) -> Floats:
        """The expected count over that of an ordinary window of the same length and place."""
        shares = self._bins.sum(axis=0) @ self._counted(magnitudes)[0]
        return np.asarray(
            self.expected(magnitudes) / (self.knowledge.normal * self.window.hours * shares)
        )

    def largest(self, levels: ArrayLike) -> Floats:
        """Quantiles of the largest magnitude, given that an event reaches Mc."""
        magnitudes, logs = self._largest
        return np.asarray(np.interp(-np.log1p(-np.asarray(levels, float)), logs, magnitudes))

    def driver(self) -> Driver | None:
        """None unless one sequence stands out."""
        known, sources = self.knowledge, self.knowledge.sources
        first = int(sources.time_us.searchsorted(known.moment_us - DRIVER_DAYS * DAY_US))
        sizes = self._sizes(self.mc + 1)
        by_age = self._equations.productivity(known.past) * self._equations.decay(*self._hours)
        total = (by_age.sum(axis=1) + known.background_per_hour * self.window.hours)[0] @ sizes
        parts = self._triggered(sizes, first) / total
        if known.shares is not None:
            parts *= known.shares[first:, 0]
        if parts.sum() < DRIVER_SHARE:
            return None
        recent, top = sources[first:], int(parts.argmax())
        # Two rupture lengths, and more than epicentres scatter.
        radius_km = 2 * rupture_km(recent.magnitude[top]) + 10 * max(self.mc, 3)
        zone = Circle(recent.latitude[top], recent.longitude[top], radius_km)
        (rows,) = np.nonzero(zone.distances_km(recent.position_km) <= radius_km)
        days = (known.moment_us - recent.time_us[rows]) / DAY_US
        lead = rows[np.argmax(recent.magnitude[rows] - np.log10(1 + days) / 2)]
        share, magnitude = float(parts[rows].sum()), float(recent.magnitude[lead])
        is_swarm = share >= 2 * DRIVER_SHARE and (days < 7).sum() >= SWARM_EVENTS
        if share < DRIVER_SHARE or not (is_swarm or magnitude >= min(self.mc + DRIVER_EXCESS, 6)):
            return None
        place = float(recent.latitude[lead]), float(recent.longitude[lead])
        depth_km = float(recent.depth_km[lead])
        return Driver(int(recent.time_us[lead]), *place, depth_km, magnitude, share)

    def map(self, grid: Grid, magnitudes: ArrayLike) -> Floats:
        """`(magnitudes, rows, columns)`: the events expected in each cell of the whole region."""
        whole = self._whole
        sizes = np.array([whole._sizes(magnitude) for magnitude in np.atleast_1d(magnitudes)])
        if len(sizes) > sizes.shape[1]:
            layers = [whole._map(grid, unit) for unit in np.eye(sizes.shape[1])]
            shapes = np.tensordot(sizes, layers, 1)
        else:
            shapes = np.array([whole._map(grid, each) for each in sizes])
        return np.asarray(
            shapes * (whole.expected(magnitudes) / shapes.sum(axis=(1, 2)))[:, None, None]
        )

    def background_map(self, grid: Grid) -> Floats:
        """`(rows, columns)`: the background's events at or above Mc, with their families."""
        whole = self._whole
        return whole._map(grid, whole._sizes(self.mc), triggered=False)

    def close_up(self, grid: Grid) -> Floats:
        """`(rows, columns)` at Mc for a small part of the region, from the sources in that part."""
        sources, whole = self.knowledge.sources, self._whole
        counts, even = whole._sources(whole._sizes(self.mc))
        near = grid.area.contains(sources.latitude, sources.longitude)
        places = sources.latitude[near], sources.longitude[near]
        cells = maps.spread(grid, *places, sources.kernels[near], (counts / sources.inside)[near])
        return np.asarray(cells + even * grid.row_km2[:, None] / self.area.km2)

    def density(self, latitude: float, longitude: float) -> float:
        """The share of the region's events per square kilometre, at a place inside it."""
        sources, whole = self.knowledge.sources, self._whole
        counts, even = whole._sources(whole._sizes(self.mc))
        offsets = sources.position_km - positions_km(np.array([latitude]), np.array([longitude]))
        near = kernels.densities(sources.kernels, np.linalg.norm(offsets, axis=1)[:, None])
        total = (counts * near / sources.inside).sum() + even / self.area.km2
        return float(total / (counts.sum() + even))

    def simulate(self, count: int, seed: int, magnitude: float) -> tuple[Ints, Catalog]:
        """Catalogs of the whole region from `magnitude` up: each event's catalog; the events."""
        whole, known = self._whole, self.knowledge
        by_size = [whole._sources(unit) for unit in np.eye(len(whole._bins))]
        origins = Origins(
            sources=known.sources,
            counts=np.array([np.append(counts.ravel(), even) for counts, even in by_size]),
            bins=whole._bins,
            survival=self._equations.tapered(known.past.survival, self.mc)[0],
            area=self.area,
            mc=self.mc,
            decimals=1 if known.bin_width >= 0.1 else 2,
        )
        drawing = self.window, count, magnitude, np.random.default_rng(seed)
        return simulate(self._equations, origins, whole._rates, self._counted(magnitude), *drawing)

    @property
    def _equations(self) -> Equations:
        return self.knowledge.equations

    @cached_property
    def _whole(self) -> "Forecast":
        return Forecast(self.knowledge.region or self.knowledge, self.window)

    @cached_property
    def _hours(self) -> tuple[Floats, Floats]:
        """From the last moment that is known to the window's start, and from there to its end."""
        lead_hours = (self.window.start_us - self.knowledge.moment_us) / HOUR_US
        return np.array([lead_hours]), np.array([float(self.window.hours)])

    @cached_property
    def _rates(self) -> Rates:
        known = self.knowledge
        return self._equations.rates(known.past, self.mc, known.background_per_hour, *self._hours)

    @cached_property
    def _bins(self) -> Floats:
        """`(sizes, bins)`."""
        return np.asarray(self._equations.bins(self.knowledge.past.survival, self.mc)[0])

    @cached_property
    def _largest(self) -> tuple[Floats, Floats]:
        step = self._equations.settings.magnitude_step / 4
        magnitudes = self.mc + step * np.arange(4 * self._bins.shape[1])
        chances = np.maximum(self.probabilities(magnitudes), 1e-300)
        return magnitudes, math.log(chances[0]) - np.log(chances)

    def _counted(self, magnitudes: ArrayLike) -> Floats:
        return bins_reaching(self._equations, self.knowledge.past.survival, self.mc, magnitudes)

    def _sizes(self, magnitude: float) -> Floats:
        """How many events from a magnitude up go with one unit of each size, families included."""
        (direct,), (family,), counted = *self._rates[:2], self._counted(magnitude)[0, :, 0]
        return np.asarray(self._bins @ (counted + family * (direct @ counted) / direct.sum()))

    def _triggered(self, sizes: Floats, first: int = 0) -> Floats:
        known = self.knowledge
        (decay,) = self._equations.decay(*self._hours)
        factors = known.past.productivity_ages[0, :, :, None] * (decay * sizes)[:, None]
        columns = self._equations.columns.productivity
        return known.contributions(columns, factors.reshape(len(factors), -1), first)

    def _sources(self, sizes: Floats) -> tuple[Floats, float]:
        """Each event's aftershocks and background in the window, and the even background."""
        known, equations = self.knowledge, self._equations
        whole, even = equations.background_map(known.past)
        scale = (known.background_per_hour * self.window.hours * sizes / whole)[0]
        steady = known.contributions(
            equations.columns.background, equations.map_memory[:, None] * scale
        )
        return np.column_stack([self._triggered(sizes), steady]), float(even[0] @ scale)

    def _map(self, grid: Grid, sizes: Floats, *, triggered: bool = True) -> Floats:
        sources, (counts, even) = self.knowledge.sources, self._sources(sizes)
        counts[:, 0] *= triggered
        places = sources.latitude, sources.longitude
        cells = maps.spread(grid, *places, sources.kernels, counts / sources.inside)
        room = grid.covered * grid.row_km2[:, None]
        return np.asarray(cells * counts.sum() / (cells.sum() or 1) + even * room / room.sum())
