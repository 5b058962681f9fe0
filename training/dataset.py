"""The windows that the network learns from."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from app.predictors.etas import Etas, EtasHazard
from app.predictors.network import network_inputs
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.features import Features, Scales
from app.seismology.times import HOUR_US
from app.seismology.windows import (
    HORIZONS_HOURS,
    batches,
    hourly_starts,
    largest_magnitudes,
    thresholds_reached,
)

EMPTY_PER_ACTIVE = 2  # empty hours kept for each one with an event
MIN_EMPTY = 8000
STRONG = 2.5  # above Mc: an event that is followed by extra windows
STARTS_AFTER_STRONG = 4
DELAY_HOURS = (1 / 120, 3)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in order of time. A weight is 0 where the window would run past the span."""

    starts_us: Ints
    inputs: dict[str, NDArray[np.float32]]
    classes: Ints  # (rows, horizons)
    weights: Floats  # (rows, horizons)


def build_dataset(
    catalog: Catalog,
    etas: Etas,
    scales: Scales,
    *,
    mc: float,
    start_us: int,
    end_us: int,
    rng: Generator,
) -> Dataset:
    starts_us, weights = _starts(catalog, mc, start_us, end_us, rng)
    features, hazard = Features(scales), EtasHazard(etas, mc=mc)
    features.update(catalog)
    hazard.update(catalog)
    parts = [network_inputs(*features.at(batch), hazard.at(batch)) for batch in batches(starts_us)]
    largest = [largest_magnitudes(catalog, starts_us, hours) for hours in HORIZONS_HOURS]
    inside = starts_us[:, None] + np.array(HORIZONS_HOURS) * HOUR_US <= end_us
    return Dataset(
        starts_us=starts_us,
        inputs={name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        classes=np.column_stack([thresholds_reached(magnitudes, mc) for magnitudes in largest]),
        weights=weights[:, None] * inside,
    )


def _starts(
    catalog: Catalog, mc: float, start_us: int, end_us: int, rng: Generator
) -> tuple[Ints, Floats]:
    """A start at some minute of every hour, and more in the minutes after strong events.

    Most empty hours are left out, and the rest weigh more to make up for it. The extra starts
    depend only on the past. So neither biases the probabilities that are learned.
    """
    hourly = hourly_starts(start_us, end_us - HOUR_US)
    hourly += rng.integers(HOUR_US, size=len(hourly))
    active = ~np.isnan(largest_magnitudes(catalog, hourly, 1))
    lately_active = ~np.isnan(largest_magnitudes(catalog, hourly - 2 * HOUR_US, 2))
    share = max(EMPTY_PER_ACTIVE * active.sum(), MIN_EMPTY) / max((~active).sum(), 1)
    chance = np.where(active, 1, np.minimum(share * np.where(lately_active, 3, 1), 1))
    kept = rng.random(len(hourly)) < chance

    strong_us = catalog.between(start_us, end_us).reaching(mc + STRONG).time_us
    delays = np.exp(rng.uniform(*np.log(DELAY_HOURS), (STARTS_AFTER_STRONG, len(strong_us))))
    extra = (strong_us + (delays * HOUR_US).astype(np.int64)).ravel()

    starts_us = np.append(hourly[kept], extra)
    weights = np.append(1 / chance[kept], np.full(len(extra), 1 / STARTS_AFTER_STRONG))
    order = np.argsort(starts_us, kind="stable")
    return starts_us[order], weights[order]
