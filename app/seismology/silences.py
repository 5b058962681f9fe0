"""Stretches with no event, which past some length are holes in the record."""

import numpy as np

from app.seismology.arrays import Flags, Ints
from app.seismology.catalog import Catalog
from app.seismology.times import HOUR_US


def unobserved(catalog: Catalog, starts_us: Ints, end_us: int, believable_us: float) -> Flags:
    """Whether the hour from each start is empty, within a silence longer than `believable_us`.

    Such hours are not scored: that would reward forecasting a broken feed. The silence after the
    last event runs to `end_us`.
    """
    edges_us = np.concatenate([[starts_us.min(initial=end_us)], catalog.time_us, [end_us]])
    following = catalog.time_us.searchsorted(starts_us)
    is_empty = following == catalog.time_us.searchsorted(starts_us + HOUR_US)
    return np.asarray(is_empty & (edges_us[following + 1] - edges_us[following] > believable_us))
