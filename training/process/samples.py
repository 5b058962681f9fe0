"""Catalogs to learn from: as they are, and at other thresholds and in smaller areas."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from app.seismology import magnitudes
from app.seismology.area import Area, Circle
from app.seismology.catalog import Catalog
from app.seismology.distances import positions_km
from app.seismology.times import YEAR_US, to_us
from training.process.swarms import with_swarm
from training.span import choose_span

YEARS = 30  # of each catalog: earlier networks were too unlike today's
MIN_EVENTS = 300
MAX_EVENTS = 16_000
RAISED = (-0.2, 0.0, 0.0, 0.0, 0.2, 0.5, 0.5, 1.0, 1.5)  # thresholds, above the catalog's own Mc
SWARM_SHARE, SWARM_MC = 0.2, 3.2  # of the samples up to this Mc
SCATTERED_SHARE = 0.08
ROUNDINGS_DEGREES = (0.1, 0.01, 0.001)


@dataclass(frozen=True, eq=False)
class Sample:
    """`[start, end)` is learned from; earlier events serve as history."""

    name: str
    catalog: Catalog
    area: Area
    mc: float
    bin_width: float
    start_us: int
    end_us: int


def samples_of(catalogs: Mapping[str, Catalog]) -> list[Sample]:
    """One complete and steady stretch of each catalog that is large enough."""
    samples = []
    for name, catalog in _recent(catalogs).items():
        mc = _completeness(catalog[len(catalog) // 2 :])
        if len(counted := catalog.reaching(mc)) >= MIN_EVENTS:
            span = choose_span(counted, end_us=int(counted.time_us[-1]) + 1)
            samples.append(_sample(name, counted, mc, to_us(span.start)))
    return samples


def variations(catalogs: Mapping[str, Catalog], rng: Generator) -> Iterator[Sample]:
    """Endless samples. Some lack depths, history or clusters; a few end in a simulated swarm."""
    recent = _recent(catalogs)
    names, sizes = list(recent), np.sqrt([len(catalog) for catalog in recent.values()])
    while True:
        name = names[rng.choice(len(names), p=sizes / sizes.sum())]
        catalog = recent[name]
        if rng.random() < 0.5:
            catalog = _around_an_event(catalog, rng)
        end = int(rng.integers(len(catalog) // 2, len(catalog) * 4 // 3))
        catalog = catalog[:end]
        mc = round(_completeness(catalog[-MAX_EVENTS // 4 :]) + rng.choice(RAISED), 1)
        mc = max(mc, _completeness(catalog[-MAX_EVENTS // 4 :], least=True))
        catalog = catalog.reaching(mc)[-MAX_EVENTS:]
        if len(catalog) < MIN_EVENTS:
            continue
        if rng.random() < 0.1:
            catalog = catalog[int(catalog.magnitude[: -MIN_EVENTS // 2].argmax()) :]
        if rng.random() < 0.25:
            catalog = replace(catalog, depth_km=np.nan * catalog.depth_km)
        if rng.random() < SCATTERED_SHARE:
            catalog = _scattered(catalog, rng)
        start_us = int(catalog.time_us[0])
        if mc <= SWARM_MC and rng.random() < SWARM_SHARE:
            catalog, start_us = with_swarm(catalog, mc, rng)
        yield _sample(name, catalog, mc, start_us)


def unrounded(catalog: Catalog, rng: Generator) -> Catalog:
    """Epicentres spread over their rounding. Equal ones would teach kernels of no width."""
    places = np.stack([catalog.latitude, catalog.longitude])
    step = np.zeros(len(catalog))
    for degrees in ROUNDINGS_DEGREES[::-1]:
        is_round = (np.abs(places / degrees - np.round(places / degrees)) < 1e-6).all(axis=0)
        step[is_round] = degrees
    latitude, longitude = places + step * rng.uniform(-0.5, 0.5, places.shape)
    return replace(catalog, latitude=latitude, longitude=longitude)


def _recent(catalogs: Mapping[str, Catalog]) -> dict[str, Catalog]:
    recent = {
        name: catalog.between(int(catalog.time_us[-1]) - YEARS * YEAR_US, None)
        for name, catalog in catalogs.items()
        if len(catalog)
    }
    return {name: catalog for name, catalog in recent.items() if len(catalog) >= 2 * MIN_EVENTS}


def _completeness(catalog: Catalog, *, least: bool = False) -> float:
    """With `least`, the lowest threshold that the catalog holds events for."""
    found = catalog.magnitude.min() if least else magnitudes.completeness(catalog.magnitude)
    return float(np.ceil(10 * found - 1e-6) / 10)


def _around_an_event(catalog: Catalog, rng: Generator) -> Catalog:
    centre, position_km = rng.integers(len(catalog)), positions_km(*catalog.columns[1:3])
    circle = Circle(catalog.latitude[centre], catalog.longitude[centre], 0)
    distances_km = circle.distances_km(position_km)
    radius_km = max(np.quantile(distances_km, 10 ** rng.uniform(-1.3, -0.3)), 30)
    return catalog[distances_km <= radius_km]


def _scattered(catalog: Catalog, rng: Generator) -> Catalog:
    """With random times, and maybe places: a region where events do not trigger others.

    Its large events are left out, so that nothing is learned of mainshocks from it.
    """
    catalog = catalog[catalog.magnitude < catalog.magnitude.min() + 3]
    time_us = rng.integers(catalog.time_us[0], catalog.time_us[-1], len(catalog))
    places = np.stack([catalog.latitude, catalog.longitude])
    places += rng.choice([0, 0.05, 0.3]) * rng.standard_normal(places.shape)
    return Catalog.of(
        time_us, places[0].clip(-90, 90), places[1], catalog.depth_km, catalog.magnitude
    )


def _sample(name: str, catalog: Catalog, mc: float, start_us: int) -> Sample:
    area = Area.around(catalog.latitude, catalog.longitude)
    width = magnitudes.bin_width(catalog.magnitude)
    return Sample(name, catalog, area, mc, width, start_us, int(catalog.time_us[-1]) + 1)
