"""Stretches with no event, which past some length are holes in the record."""

import numpy as np

from app.seismology.arrays import Ints
from app.seismology.catalog import Catalog


def silences_us(catalog: Catalog, times_us: Ints, end_us: int) -> Ints:
    """The length of the silence that each time lies in. The last one runs to `end_us`."""
    edges_us = np.concatenate([[times_us.min()], catalog.time_us, [end_us]])
    following = catalog.time_us.searchsorted(times_us)
    return np.asarray(edges_us[following + 1] - edges_us[following])
