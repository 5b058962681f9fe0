"""The windows that the network learns from."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from app.models.etas import Etas
from app.models.network import network_inputs
from app.models.recalibration import RecalibratedEtas
from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.features import Features, Scales
from app.seismology.times import DAY_US, HOUR_US, YEAR_US
from app.seismology.windows import (
    HORIZONS_HOURS,
    batches,
    hourly_starts,
    largest_magnitudes,
    thresholds_reached,
)
from training.etas import fit_etas
from training.normal import longest_silence_hours

EMPTY_PER_ACTIVE = 2  # empty hours kept for each one with an event
MIN_EMPTY = 8000
MAX_HOURS = 90_000  # of one period; training would not get through more
STRONG = 2.5  # above Mc: an event that is followed by extra windows
STARTS_AFTER_STRONG = 4
DELAY_HOURS = (1 / 120, 3)

EARLIER_US = 10 * YEAR_US
EARLIER_WEIGHT = 0.3
DRIFTED_WEIGHT = 0.5
DRIFT_US = 300 * DAY_US  # how often the drift turns
LOG_STRETCH = (-0.5, 0.5)
STRETCHED_UP_TO = 0.8  # above Mc; larger magnitudes move with this one
SHARE_LISTED = (0.4, 1.0)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Windows, as rows. A weight is 0 where the window would run past its period."""

    context: NDArray[np.float32]
    recent: NDArray[np.float32]
    etas: NDArray[np.float32]
    classes: Ints  # (rows, horizons)
    weights: Floats  # (rows, horizons)
    elapsed: Floats  # the share of its period that has passed at the window's start
    real: Flags  # whether it is a window of the span as it really was


def build_dataset(
    catalog: Catalog,
    etas: Etas,
    scales: Scales,
    mc: float,
    start_us: int,
    end_us: int,
    rng: Generator,
) -> Dataset:
    """The span's windows, and others that teach the network to follow a catalog that drifts.

    Those are the years before the span, and a copy of the span with a simulated drift.
    """

    def windows(
        catalog: Catalog, etas: Etas, scales: Scales, period: tuple[int, int], weight: float
    ) -> Dataset:
        starts_us, weights = _starts(catalog, mc, *period, rng)
        largest = [largest_magnitudes(catalog, starts_us, hours) for hours in HORIZONS_HOURS]
        inside = starts_us[:, None] + np.array(HORIZONS_HOURS) * HOUR_US <= period[1]
        silence_hours = longest_silence_hours(catalog.between(start_us, end_us))
        hazard = RecalibratedEtas(etas, mc=mc, silence_hours=silence_hours)
        return Dataset(
            **_inputs(catalog, hazard, Features(scales), starts_us),
            classes=np.column_stack([thresholds_reached(each, mc) for each in largest]),
            weights=weight * weights[:, None] * inside,
            elapsed=(starts_us - period[0]) / (period[1] - period[0]),
            real=np.full(len(starts_us), weight == 1),
        )

    span = start_us, end_us
    earlier = max(int(catalog.time_us[0]), start_us - EARLIER_US), start_us
    parts = [windows(catalog, etas, scales, span, 1)]
    if np.ptp(earlier) > YEAR_US:
        parts.append(windows(catalog, etas, scales, earlier, EARLIER_WEIGHT))
    copy = _drifted(catalog, mc, rng)
    its_etas = fit_etas(copy, mc=mc, start_us=start_us, end_us=end_us)
    parts.append(windows(copy, its_etas, Scales.of(copy.between(*span)), span, DRIFTED_WEIGHT))
    return Dataset(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _drifted(catalog: Catalog, mc: float, rng: Generator) -> Catalog:
    """As a slowly changing network might have listed it: fewer events, other small magnitudes."""
    knots_us = np.arange(catalog.time_us[0], catalog.time_us[-1] + DRIFT_US, DRIFT_US)
    stretch, listed = (
        np.interp(catalog.time_us, knots_us, rng.uniform(*bounds, len(knots_us)))
        for bounds in (LOG_STRETCH, SHARE_LISTED)
    )
    excess = catalog.magnitude - mc
    magnitude = catalog.magnitude + np.expm1(stretch) * np.minimum(excess, STRETCHED_UP_TO)
    kept = (rng.random(len(catalog)) < listed) | (excess >= STRONG)
    return replace(catalog, magnitude=magnitude)[kept]


def _inputs(
    catalog: Catalog, hazard: RecalibratedEtas, features: Features, starts_us: Ints
) -> dict[str, NDArray[np.float32]]:
    hazard.update(catalog)
    features.update(catalog)
    parts = [network_inputs(*features.at(batch), hazard.at(batch)) for batch in batches(starts_us)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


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
    chance = np.where(active, 1.0, np.minimum(share * np.where(lately_active, 3, 1), 1))
    chance *= min(MAX_HOURS / chance.sum(), 1)
    kept = rng.random(len(hourly)) < chance

    strong_us = catalog.between(start_us, end_us).reaching(mc + STRONG).time_us
    soonest, latest = np.log(DELAY_HOURS)
    delays = np.exp(rng.uniform(soonest, latest, (STARTS_AFTER_STRONG, len(strong_us))))
    extra = (strong_us + (delays * HOUR_US).astype(np.int64)).ravel()

    starts_us = np.append(hourly[kept], extra)
    weights = np.append(1 / chance[kept], np.full(len(extra), 1 / STARTS_AFTER_STRONG))
    order = np.argsort(starts_us, kind="stable")
    return starts_us[order], weights[order]
