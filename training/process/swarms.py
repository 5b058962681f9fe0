"""Simulated swarms. The catalogs at hand hold no volcano in unrest, and the network must know one.

A swarm has no mainshock. Its rate wanders for some days to some months, and then it dies away.
"""

import numpy as np
from numpy.random import Generator

from app.seismology.catalog import Catalog
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.times import DAY_US, HOUR_US

DAYS = (4, 120)
EVENTS_PER_DAY = (15, 400)
RADIUS_KM = (0.5, 10)
DAILY_WANDER = 0.3  # of the logarithm of the rate
MAX_EVENTS = 5000


def with_swarm(catalog: Catalog, mc: float, rng: Generator) -> tuple[Catalog, int]:
    """The catalog with a swarm at one of its later events and nothing long after; and its start."""
    days, per_day, radius_km = (
        np.exp(rng.uniform(*np.log(span))) for span in (DAYS, EVENTS_PER_DAY, RADIUS_KM)
    )
    site = catalog[rng.integers(len(catalog) // 2, len(catalog), 1)]
    start_us, elapsed_days = int(site.time_us[0]), np.arange(int(24 * (days + 20))) / 24
    wander = rng.normal(0, DAILY_WANDER / np.sqrt(24), len(elapsed_days)).cumsum()
    rate = np.exp(wander - wander.mean()) / (1 + np.maximum(elapsed_days - days, 0))
    rate *= min(per_day / 24, MAX_EVENTS / rate.sum())
    hours = np.repeat(np.arange(len(rate)), rng.poisson(rate))
    north, east = rng.normal(0, radius_km / KM_PER_DEGREE, (2, len(hours)))
    swarm = Catalog.of(
        start_us + HOUR_US * (hours + rng.random(len(hours))),
        site.latitude + north,
        site.longitude + east / np.cos(np.radians(site.latitude)),
        0 * site.depth_km + rng.uniform(2, 12) + rng.normal(0, 1, len(hours)),
        mc
        + np.floor(10 * rng.exponential(1 / (rng.uniform(0.7, 1.4) * np.log(10)), len(hours))) / 10,
    )
    history = catalog.between(start_us - int(rng.choice([0, 0, 30, 3000])) * DAY_US, start_us)
    return history[-MAX_EVENTS:] + swarm, start_us
