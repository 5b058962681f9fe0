"""Catalogs drawn from a forecast. They have its counts, chances and map, but for sampling error.

A direct event comes from a known event's aftershocks or from the background, and brings one
family, which brings nothing more. So no sequence can run away.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from app.errors import TooLarge
from app.models.process.equations import Equations, Rates
from app.models.process.kernels import MIXTURES, SIGMAS_KM
from app.models.process.sources import Sources
from app.seismology.area import Area
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.times import HOUR_US
from app.seismology.windows import Window

MAX_SIMULATED_EVENTS = 1_000_000  # expected, over all the catalogs of one request
TRIAL_EVENTS = 4096


@dataclass(frozen=True, eq=False)
class Origins:
    """Where direct events come from."""

    sources: Sources
    counts: Floats  # (sizes, 2 * sources + 1): each one's aftershocks and background; then the even
    bins: Floats  # (sizes, bins)
    survival: Floats
    area: Area
    mc: float
    decimals: int


def simulate(
    equations: Equations,
    origins: Origins,
    rates: Rates,
    counted: Floats,
    window: Window,
    count: int,
    magnitude: float,
    rng: Generator,
) -> tuple[Ints, Catalog]:
    """`counted` is `(1, bins, 1)`: the share of each bin that reaches `magnitude`."""
    if (expected := count * equations.expected(rates, counted).item()) > MAX_SIMULATED_EVENTS:
        raise TooLarge(
            f"count: {count:,} catalogs would hold about {expected:,.0f} events, and the limit is "
            f"{MAX_SIMULATED_EVENTS:,}. Ask for fewer catalogs, fewer hours or a larger magnitude."
        )
    draw, v = _Draw(equations, origins, window, rng), equations.v
    direct, reaching = rates.direct[0], counted[0, :, 0]
    listed = direct * reaching

    # A family is drawn as if it had the whole window, and loses what falls after the end.
    whole = equations.omori(0, window.hours, v.family_c_hours, v.family_p)
    left = window.hours - draw.direct(_choices(direct, TRIAL_EVENTS, rng))[1]
    kept = equations.omori(0, left, v.family_c_hours, v.family_p).mean() / whole
    family = rates.family[0] * listed.sum() / direct.sum() / kept

    # A direct event below `magnitude` is drawn only if its family has a member that reaches it.
    hidden = (direct - listed) * -np.expm1(-family)
    spread = rates.spread.item()
    factors = np.exp(spread * rng.standard_normal(count).clip(-4, 4) - spread**2 / 2)
    catalogs = np.repeat(np.arange(count), rng.poisson(factors * (listed + hidden).sum()))
    is_hidden, bins = np.divmod(
        _choices(np.append(listed, hidden), len(catalogs), rng), len(direct)
    )
    first = is_hidden * -np.log1p(rng.random(len(bins)) * np.expm1(-family[bins]))
    members = is_hidden + rng.poisson(np.maximum(family[bins] - first, 0))
    if len(bins) + members.sum() > 8 * MAX_SIMULATED_EVENTS:
        raise TooLarge("this seed draws too many events; ask for fewer catalogs or another seed.")

    source, hours = draw.direct(bins)
    places = draw.places(source)
    parent = np.repeat(np.arange(len(bins)), members)
    later = hours[parent] + _omori_times(
        0, window.hours, v.family_c_hours, v.family_p, rng.random(len(parent))
    )
    parent, later = parent[later < window.hours], later[later < window.hours]
    parent_magnitude = origins.mc + equations.settings.magnitude_step * (bins[parent] + 0.5)
    nearby = draw.near(places[:, parent], parent_magnitude)

    (shown,) = np.nonzero(is_hidden == 0)
    rows = np.append(shown, parent)
    all_bins = np.append(bins[shown], _choices(listed, len(parent), rng))
    latitude, longitude = _degrees(np.hstack([places[:, shown], nearby]))
    elapsed_us = (np.append(hours[shown], later) * HOUR_US).astype(np.int64)
    time_us = np.minimum(window.start_us + elapsed_us, window.end_us - 1)
    depth_km = np.append(origins.sources.depth_km, np.nan)[source[rows] // 2]
    magnitudes = draw.magnitudes(all_bins, reaching, magnitude)
    order = np.lexsort([time_us, catalogs[rows]])
    return catalogs[rows][order], Catalog(time_us, latitude, longitude, depth_km, magnitudes)[order]


@dataclass(frozen=True, eq=False)
class _Draw:
    """Places are `(5, events)`: a Gaussian's latitude, longitude and width, and two deviations."""

    equations: Equations
    origins: Origins
    window: Window
    rng: Generator

    def direct(self, bins: Ints) -> tuple[Ints, Floats]:
        """For an event in each bin: its column of `Origins.counts`, and its time in hours."""
        origins, v, rng = self.origins, self.equations.v, self.rng
        sizes = _choices_by_row((origins.bins * origins.counts.sum(axis=1)[:, None]).T, bins, rng)
        source = _choices_by_row(origins.counts, sizes, rng)
        hours = rng.random(len(bins))
        triggered = (source % 2 == 0) & (source < 2 * len(origins.sources))
        age = (self.window.start_us - origins.sources.time_us[source[triggered] // 2]) / HOUR_US
        decay = v.c_hours[sizes[triggered]], v.p[sizes[triggered]]
        hours[triggered] = _omori_times(age, self.window.hours, *decay, hours[triggered])
        hours[~triggered] *= self.window.hours
        return source, hours

    def places(self, source: Ints) -> Floats:
        """Drawn again until they lie in the region."""
        sources, area, rng = self.origins.sources, self.origins.area, self.rng
        places, wanted = np.zeros((5, len(source))), np.arange(len(source))
        while len(wanted):
            is_even = source[wanted] == 2 * len(sources)
            even, own = wanted[is_even], wanted[~is_even]
            places[:2, even] = area.placed(*rng.random((2, len(even))))
            events = source[own] // 2
            scales = _choices_by_row(MIXTURES, sources.kernels.ravel()[source[own]], rng)
            places[:3, own] = sources.latitude[events], sources.longitude[events], SIGMAS_KM[scales]
            places[3:, own] = rng.standard_normal((2, len(own)))
            wanted = wanted[~area.contains(*_degrees(places[:, wanted]))]
        return places

    def near(self, parents: Floats, magnitude: Floats) -> Floats:
        """A step from each parent that leaves the Gaussian it was drawn from as it is.

        So families cluster, and the map stays exact (Cotter, Roberts, Stuart and White 2013).
        """
        width_km = self.equations.aftershock_width_km(magnitude, self.origins.mc)
        step = width_km / np.hypot(width_km, parents[2])
        moved = parents.copy()
        moved[3:] = np.sqrt(1 - step**2) * parents[3:] + step * self.rng.standard_normal(
            (2, len(step))
        )
        return np.where(self.origins.area.contains(*_degrees(moved)), moved, parents)

    def magnitudes(self, bins: Ints, reaching: Floats, least: float) -> Floats:
        origins = self.origins
        ratio = origins.survival[bins + 1] / origins.survival[bins]
        above = (1 - self.rng.random(len(bins))) * reaching[bins]
        into = np.log(ratio + (1 - ratio) * above) / np.log(ratio)
        exact = origins.mc + self.equations.settings.magnitude_step * (bins + into)
        scale = 10**origins.decimals
        return np.asarray((least + np.floor((exact - least).clip(0) * scale) / scale).round(6))


def _degrees(places: Floats) -> tuple[Floats, Floats]:
    latitude, longitude, sigma_km, north, east = places
    degrees = sigma_km / KM_PER_DEGREE
    longitude = longitude + east * degrees / np.cos(np.radians(latitude.clip(-89, 89)))
    return (latitude + north * degrees).round(5), ((longitude + 180) % 360 - 180).round(5)


def _omori_times(age: Floats | float, hours: float, c: Floats, p: Floats, shares: Floats) -> Floats:
    """When those shares of the aftershocks of a window have come."""
    power, begin = 1 - p + 1e-9, age + c
    growth = np.expm1(power * np.log1p(hours / begin))
    return np.asarray(begin * np.expm1(np.log1p(shares * growth) / power))


def _choices(weights: Floats, count: int, rng: Generator) -> Ints:
    return _choices_by_row(weights[None], np.zeros(count, np.int64), rng)


def _choices_by_row(weights: Floats, rows: Ints, rng: Generator) -> Ints:
    """A column for each of the rows, with a chance in proportion to its weight in that row."""
    totals = weights.cumsum(axis=1)
    ladder = (totals / totals[:, -1:] + np.arange(len(weights))[:, None]).ravel()
    found = ladder.searchsorted(rows + rng.random(len(rows)), "right") - rows * weights.shape[1]
    return np.asarray(found.clip(0, weights.shape[1] - 1))
