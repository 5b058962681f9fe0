"""Catalogs from a plain ETAS process with known parameters, apart from the one that is served."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from app.seismology.area import Area
from app.seismology.arrays import Floats
from app.seismology.catalog import Catalog
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.times import DAY_US, HOUR_US

MAGNITUDE_SPAN = 5.0  # above Mc


@dataclass(frozen=True)
class Seismicity:
    """An ETAS process (Ogata 1988). With `productivity` 0 it is a Poisson process.

    An event of magnitude m has `productivity * exp(alpha * (m - mc))` direct aftershocks on
    average, at delays t whose density falls as `(t + c_hours) ** -p`.
    """

    area: Area
    mc: float
    background_per_day: float
    productivity: float = 0.2
    alpha: float = 1.7
    c_hours: float = 0.1
    p: float = 1.2
    b_value: float = 1.0

    def simulate(self, start_us: int, end_us: int, rng: Generator) -> Catalog:
        """A catalog of `[start_us, end_us)`, with magnitudes in steps of 0.1."""
        count = rng.poisson(self.background_per_day * (end_us - start_us) / DAY_US)
        times = rng.integers(start_us, end_us, count)
        depths = np.round(rng.gamma(4, 2.5, count), 1)
        latitude, longitude = self._epicentres(count, rng)
        background = Catalog.of(times, latitude, longitude, depths, self._magnitudes(count, rng))
        return self.with_aftershocks(background, end_us, rng)

    def with_aftershocks(self, parents: Catalog, end_us: int, rng: Generator) -> Catalog:
        """`parents`, and every generation of their aftershocks up to `end_us`."""
        catalog = parents
        while len(parents):
            parents = self._children(parents, end_us, rng)
            catalog += parents
        return catalog

    def _children(self, parents: Catalog, end_us: int, rng: Generator) -> Catalog:
        expected = self.productivity * np.exp(self.alpha * (parents.magnitude - self.mc))
        of = parents[np.repeat(np.arange(len(parents)), rng.poisson(expected))]
        delay_us = self.c_hours * HOUR_US * rng.pareto(self.p - 1, len(of))
        times = of.time_us + np.ceil(np.minimum(delay_us, end_us - of.time_us)).astype(np.int64)
        spread_degrees = (1 + 10 ** (of.magnitude / 2 - 2.2)) / KM_PER_DEGREE
        latitude = np.round(rng.normal(of.latitude, spread_degrees).clip(-90, 90), 4)
        longitude = _wrapped(rng.normal(of.longitude, spread_degrees))
        depths = np.round(np.abs(rng.normal(of.depth_km, 1.5)), 1)
        children = Catalog.of(times, latitude, longitude, depths, self._magnitudes(len(of), rng))
        return children.between(None, end_us)

    def _epicentres(self, count: int, rng: Generator) -> Floats:
        """Latitudes and longitudes, `(2, count)`, spread evenly over the area."""
        west, south, east, north = self.area.bounds
        found = np.empty((2, 0))
        while found.shape[1] < count:
            latitude = np.round(rng.uniform(south, north, count), 4)
            tried = np.array([latitude, _wrapped(rng.uniform(west, east, count))])
            found = np.hstack([found, tried[:, self.area.contains(*tried)]])
        return found[:, :count]

    def _magnitudes(self, count: int, rng: Generator) -> Floats:
        excess = rng.exponential(1 / (self.b_value * math.log(10)), count) % MAGNITUDE_SPAN
        return np.round(self.mc + np.floor(10 * excess) / 10, 2)


def _wrapped(longitude: Floats) -> Floats:
    return np.round((longitude + 180) % 360 - 180, 4)
