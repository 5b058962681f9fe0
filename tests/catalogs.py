"""Simulated catalogs for tests of the models."""

import numpy as np

from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US
from tests.planted import Seismicity

APENNINES = Area.box(south=41.5, north=43.5, west=12.5, east=14)
START_US = 15_000 * DAY_US  # 2011-01-26


def simulated(days, *, per_day=4, mc=1.5, seed=0, start_us=START_US, **process):
    seismicity = Seismicity(APENNINES, mc, per_day, **process)
    return seismicity.simulate(start_us, start_us + days * DAY_US, np.random.default_rng(seed))


def events(time_us, magnitude, latitude=42.8, longitude=13.1, depth_km=9.0):
    """Events in central Italy; single values stand for all of them."""
    columns = np.atleast_1d(time_us), latitude, longitude, depth_km, magnitude
    return Catalog.of(*np.broadcast_arrays(*columns))
