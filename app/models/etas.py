"""ETAS (Ogata 1988): every event raises the rate of later ones, by Omori's law.

A network misses small events after a large one, so no single fit suits every magnitude. There
are three. In each, every event triggers, but they are fitted to ever larger events; the forecast
passes from one to the next as the magnitude rises.
"""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from app.models.distribution import by_bin, from_bin_on
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.decay import RATES_PER_HOUR, DecayedSums, omori_weights
from app.seismology.splicing import ALL_NEW, Unchanged
from app.seismology.windows import HORIZONS_HOURS, STEP, STEPS, interpolation_weights

IN_CHARGE_AT = (0.0, 2.0, 3.0)  # the magnitude above Mc at which each fit alone decides
SIZES = np.arange(0, STEPS[-1], 0.1)  # magnitudes above Mc at which unborn events are placed
MOMENTS = np.union1d(np.geomspace(1e-4, max(HORIZONS_HOURS), 400), HORIZONS_HOURS)  # hours

Positive = Annotated[float, Field(gt=0, lt=1e6)]


class Triggering(BaseModel, frozen=True):
    """Events at or above Mc per hour: `mu + k * sum of exp(alpha * (m - Mc)) * (t + c) ** -p`."""

    mu_per_hour: Positive
    k: Positive
    c_hours: Positive
    p: float = Field(gt=0, le=3)
    alpha: float = Field(ge=0, le=3)
    typical_weight_per_hour: float = Field(ge=0, lt=1e12)

    def hazard_terms(self, share_reaching: Floats) -> Floats:
        """`(1 + rates, horizons, thresholds)`: the background's hazard, then each decayed sum's.

        An event of the window counts if it, or any of its descendants in the window, reaches the
        threshold. `reach` is that chance, for the time left; `exposure` is `reach` convolved with
        each exponential of the kernel.
        """
        kernel = self.k * omori_weights(self.c_hours, self.p)
        shares = np.exp(np.interp(np.append(SIZES, STEPS[-1]), STEPS, np.log(share_reaching)))
        mass_below = -np.diff(shares) * (STEPS[:, None] > SIZES + STEP / 10)
        productivity = np.exp(self.alpha * SIZES)
        exposure, background = np.zeros((len(STEPS), len(kernel))), np.zeros(len(STEPS))
        terms = []
        for moment, step in zip(MOMENTS, np.diff(MOMENTS, prepend=0), strict=True):
            spared = np.exp(-(exposure @ kernel)[:, None] * productivity)
            reach = 1 - (mass_below * spared).sum(axis=1)
            lost = -np.expm1(-RATES_PER_HOUR * step)
            exposure = exposure * (1 - lost) + reach[:, None] * lost / RATES_PER_HOUR
            background = background + reach * step
            if moment in HORIZONS_HOURS:
                terms.append(np.vstack([self.mu_per_hour * background, (exposure * kernel).T]))
        return np.stack(terms, axis=1)


class Etas(BaseModel, frozen=True):
    fits: tuple[Triggering, Triggering, Triggering]
    share_reaching: tuple[Positive, ...] = Field(description="Of the events, at each threshold")

    @model_validator(mode="after")
    def _shares_fall(self) -> Self:
        shares = self.share_reaching
        if len(shares) != len(STEPS) or shares[0] != 1 or (np.diff(shares) >= 0).any():
            raise ValueError(f"share_reaching must fall from 1 over {len(STEPS)} thresholds")
        return self

    @cached_property
    def terms(self) -> tuple[Floats, Floats]:
        """The background's hazard, and that of each fit's decayed sums: the model is linear."""
        terms = np.array([fit.hazard_terms(np.array(self.share_reaching)) for fit in self.fits])
        blended = from_bin_on(by_bin(terms) * interpolation_weights(IN_CHARGE_AT)[:, None, None])
        return blended[:, 0].sum(axis=0), np.ascontiguousarray(blended[:, 1:])


class EtasHazard:
    """What ETAS expects at any time, for a catalog that is already cut to an area and to Mc."""

    def __init__(self, etas: Etas, *, mc: float) -> None:
        self._mc, self._alphas = mc, np.array([fit.alpha for fit in etas.fits])
        self._background, self._triggered = etas.terms
        self._sums = DecayedSums(RATES_PER_HOUR, [fit.typical_weight_per_hour for fit in etas.fits])

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        excess = catalog.magnitude[unchanged.changed(len(catalog)), None] - self._mc
        self._sums.update(catalog.time_us, unchanged, np.exp(excess * self._alphas))

    def at(self, starts_us: Ints) -> Floats:
        """`-log P(no event reaches the threshold)`, `(starts, horizons, thresholds)`."""
        return self._background + np.tensordot(self._sums.at(starts_us), self._triggered)

    def next_hour(self, starts_us: Ints) -> Floats:
        """The first horizon alone, for `(groups, starts)`. No group's result depends on another."""
        sums = self._sums.at(starts_us.ravel()).reshape(*starts_us.shape, -1)
        return np.asarray(self._background[0] + sums @ np.concatenate(self._triggered[:, :, 0]))
