"""The baseline in time: plain ETAS (Ogata 1988), by maximum likelihood.

Events at or above Mc come at `mu + k * sum of exp(alpha * (m - Mc)) * (t + c) ** -p` an hour, with
the magnitudes of the fitted period. It shares no code with the served process. Omori's law is
written as a sum of exponentials, so the likelihood takes time linear in the number of events.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, gammaln

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.compiled import compiled
from app.seismology.times import HOUR_US

LOG_STEP = 0.75
RATES_PER_HOUR = np.exp(np.arange(math.log(1e-9), math.log(1e4), LOG_STEP))

# Parameters travel as (log mu, log k, log c, p, alpha). The prior matters only to small catalogs.
BOUNDS = ((-15, 12), (-14, 3), (-7, 3), (0.5, 2.5), (0, 2.6))
PRIOR_SPREAD = np.array([3, 3, 2, 0.3, 1])
EXCESSES = np.arange(0, 8.5, 0.5)  # magnitudes above Mc, at which the distribution is kept
PRIOR_EVENTS = 60  # how much Gutenberg-Richter with b = 1 weighs in each step of it
SIZE_STEP = 0.05
TIME_STEPS = 600


@dataclass(frozen=True, eq=False)
class PlainEtas:
    mc: float
    mu_per_hour: float
    k: float
    c_hours: float
    p: float
    alpha: float
    share_reaching: Floats  # of the events, at each of EXCESSES

    @classmethod
    def fitted(cls, catalog: Catalog, *, mc: float, start_us: int, end_us: int) -> Self:
        """Fit to the events of `[start, end)`. Earlier ones trigger, but are not counted."""
        likelihood = Likelihood(catalog, mc=mc, start_us=start_us, end_us=end_us)
        excess = catalog.between(start_us, end_us).magnitude - mc
        background = 0.3 * len(excess) * HOUR_US / (end_us - start_us)
        prior = np.array([*np.log([background, 0.02, 0.05]), 1.08, 1.3])

        def loss(parameters: Floats) -> tuple[float, Floats]:
            value, gradient = likelihood(parameters)
            distance = (parameters - prior) / PRIOR_SPREAD
            return float(distance @ distance) / 2 - value, distance / PRIOR_SPREAD - gradient

        options = {"ftol": 1e-11, "maxcor": 20}
        found = minimize(loss, prior, jac=True, bounds=BOUNDS, options=options).x
        counts = (excess[:, None] >= EXCESSES - MAGNITUDE_TOLERANCE).sum(axis=0)
        steps = (counts[1:] + PRIOR_EVENTS * 10 ** -np.diff(EXCESSES)) / (
            counts[:-1] + PRIOR_EVENTS
        )
        mu, k, c = np.exp(found[:3])
        return cls(mc, mu, k, c, found[3], found[4], np.append(1, steps.cumprod()))

    def exceedance(
        self, catalog: Catalog, starts_us: Ints, hours: int, magnitudes: Floats
    ) -> Floats:
        """P(largest magnitude >= each), `(starts, magnitudes)`, for starts in rising order."""
        background, triggered = self._terms(hours, magnitudes - self.mc)
        weights = np.exp(self.alpha * (catalog.magnitude - self.mc))
        sums = _decayed_sums(catalog.time_us, weights, starts_us, RATES_PER_HOUR)
        return np.asarray(-np.expm1(-background - sums @ triggered.T))

    def _terms(self, hours: int, excesses: Floats) -> tuple[Floats, Floats]:
        """What the background, and each decayed sum, add to -log P(no event reaches a magnitude).

        An event of the window counts if it, or any of its descendants in the window, reaches the
        magnitude. `reach` is that chance, for the time left; `exposure` is `reach` convolved with
        each exponential of the kernel.
        """
        kernel = self.k * _omori_weights(self.c_hours, self.p)
        edges = np.arange(0, excesses.max() + 2 * SIZE_STEP, SIZE_STEP)
        shares = np.exp(np.interp(edges, EXCESSES, np.log(self.share_reaching)))
        mass_below = -np.diff(shares) * (excesses[:, None] > edges[:-1] + SIZE_STEP / 2)
        productivity = np.exp(self.alpha * edges[:-1])
        exposure, background = np.zeros((len(excesses), len(kernel))), np.zeros(len(excesses))
        for step in np.diff(np.geomspace(1e-4, hours, TIME_STEPS), prepend=0):
            spared = np.exp(-(exposure @ kernel)[:, None] * productivity)
            reach = 1 - (mass_below * spared).sum(axis=1)
            lost = -np.expm1(-RATES_PER_HOUR * step)
            exposure = exposure * (1 - lost) + reach[:, None] * lost / RATES_PER_HOUR
            background += reach * step
        return self.mu_per_hour * background, exposure * kernel


class Likelihood:
    """The point-process log likelihood of a catalog. What no parameter changes is kept."""

    def __init__(self, catalog: Catalog, *, mc: float, start_us: int, end_us: int) -> None:
        catalog = catalog.between(None, end_us)
        times = (catalog.time_us - start_us) / HOUR_US
        self._hours = (end_us - start_us) / HOUR_US
        self._excess, self._counted = catalog.magnitude - mc, times >= 0
        self._kept = _decay(np.diff(times, prepend=times[0]))
        # Each event's integral of each exponential over the span.
        self._exposure = _decay(np.maximum(-times, 0))
        self._exposure -= _decay(self._hours - times)
        self._exposure /= RATES_PER_HOUR

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        mu, k, c = np.exp(parameters[:3])
        p, alpha = parameters[3:]
        kernel, weights = k * _omori_weights(c, p), np.exp(alpha * self._excess)
        value, by_mu, by_sums = _log_rates(
            self._kept, weights, self._excess, self._counted, mu, kernel
        )
        exposed = np.array([weights, weights * self._excess]) @ self._exposure
        by_kernel, by_alpha = (by_sums - exposed) * kernel
        gradient = [
            mu * (by_mu - self._hours),
            by_kernel.sum(),
            -c * by_kernel @ RATES_PER_HOUR,
            by_kernel @ (np.log(RATES_PER_HOUR) - digamma(p)),
            by_alpha.sum(),
        ]
        return value - mu * self._hours - exposed[0] @ kernel, np.array(gradient)


def _omori_weights(c_hours: float, p: float) -> Floats:
    """Weights that sum `exp(-RATES_PER_HOUR * t)` to `(t + c) ** -p`, by its Laplace transform."""
    logs = p * np.log(RATES_PER_HOUR) - RATES_PER_HOUR * c_hours - gammaln(p)
    return np.asarray(LOG_STEP * np.exp(logs))


def _decay(hours: Floats) -> Floats:
    exponents = np.outer(hours, -RATES_PER_HOUR)
    np.exp(exponents.clip(min=-60, out=exponents), out=exponents)  # in place: it is large
    return exponents


@compiled
def _decayed_sums(time_us: Ints, weights: Floats, starts_us: Ints, rates: Floats) -> Floats:
    sums, state, row = np.zeros((len(starts_us), len(rates))), np.zeros(len(rates)), 0
    for at, start_us in enumerate(starts_us):
        while row < len(time_us) and time_us[row] < start_us:
            hours = (time_us[row] - time_us[max(row - 1, 0)]) / HOUR_US
            state, row = state * np.exp(-hours * rates) + weights[row], row + 1
        if row:
            sums[at] = state * np.exp((time_us[row - 1] - start_us) / HOUR_US * rates)
    return sums


@compiled
def _log_rates(
    kept: Floats, weights: Floats, excess: Floats, counted: Flags, mu: float, kernel: Floats
) -> tuple[float, float, Floats]:
    """The summed log rate at counted events, with the sums over them that its gradient needs."""
    sums, by_sums = np.zeros((2, len(kernel))), np.zeros((2, len(kernel)))
    value = by_mu = 0.0
    for event, weight in enumerate(weights):
        rate = mu
        for k in range(len(kernel)):
            sums[0, k] *= kept[event, k]
            sums[1, k] *= kept[event, k]
            rate += sums[0, k] * kernel[k]
        inverse = counted[event] / rate
        value += counted[event] * math.log(rate)
        by_mu += inverse
        for k in range(len(kernel)):
            by_sums[0, k] += sums[0, k] * inverse
            by_sums[1, k] += sums[1, k] * inverse
            sums[0, k] += weight
            sums[1, k] += weight * excess[event]
    return value, by_mu, by_sums
