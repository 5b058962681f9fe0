"""ETAS by maximum likelihood with weak priors, in time linear in the number of events."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma

from app.models.etas import Etas, Triggering
from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.decay import GRID_PER_HOUR, RATES_PER_HOUR, omori_weights, typical_inflow
from app.seismology.times import HOUR_US
from app.seismology.windows import STEP, counts_reaching, thresholds_reached

# Parameters travel as (log mu, log k, log c, p, alpha).
BOUNDS = ((-15, 12), (-14, 3), (-7, 3), (0.5, 2.5), (0, 2.6))
FIRST_SPREAD = np.array([1, 3, 2, 0.2, 1])
LATER_SPREAD = np.array([0.3, 2, 1, 0.1, 0.2])
# The later fits: how many thresholds an event must reach to count, and the prior's alpha. It
# nears b * ln(10), the value at which large and small sequences look alike.
LATER_FITS = ((4, 2.0), (6, 2.2))
PRIOR_EVENTS = 60  # how much Gutenberg-Richter with b = 1 weighs in each step of the shares


def fit_etas(catalog: Catalog, *, mc: float, start_us: int, end_us: int) -> Etas:
    """Fit to the events of `[start, end)`. Earlier ones trigger, but are not counted.

    Each fit is the prior of the next, so that a few large events cannot carry it far.
    """
    likelihood = Likelihood(catalog, mc=mc, start_us=start_us, end_us=end_us)
    fitted = catalog.between(start_us, end_us)
    shares = _shares_reaching(fitted.magnitude, mc)
    background = 0.3 * len(fitted) * HOUR_US / (end_us - start_us)
    prior = np.array([*np.log([background, 0.02, 0.05]), 1.08, 1.3])
    found = [_maximise(likelihood, 1, shares, prior, FIRST_SPREAD)]
    for reached, alpha in LATER_FITS:
        prior = found[-1] + (alpha - found[-1][4]) * np.array([0, -1, 0, 0, 1])
        found.append(_maximise(likelihood, reached, shares, prior, LATER_SPREAD))

    def triggering(parameters: Floats) -> Triggering:
        mu, k, c, p, alpha = *np.exp(parameters[:3]), *parameters[3:]
        (inflow,) = typical_inflow(fitted.time_us, np.exp(alpha * (fitted.magnitude[:, None] - mc)))
        return Triggering(
            mu_per_hour=mu, k=k, c_hours=c, p=p, alpha=alpha, typical_weight_per_hour=inflow
        )

    return Etas(fits=tuple(map(triggering, found)), share_reaching=tuple(shares))


class Likelihood:
    """The point-process log likelihood of a catalog. What no parameter changes is kept."""

    def __init__(self, catalog: Catalog, *, mc: float, start_us: int, end_us: int) -> None:
        catalog = catalog.between(None, end_us)
        times = (catalog.time_us - start_us) / HOUR_US
        self._hours = (end_us - start_us) / HOUR_US
        self._excess = catalog.magnitude - mc
        self._reached = thresholds_reached(catalog.magnitude, mc) * (times >= 0)
        self._kept = _decay(np.diff(times, prepend=times[0]))
        # Each event's integral of each exponential over the span.
        self._exposure = _decay(np.maximum(-times, 0))
        self._exposure -= _decay(self._hours - times)
        self._exposure /= RATES_PER_HOUR

    def __call__(
        self, parameters: Floats, reached: int = 1, share: float = 1.0
    ) -> tuple[float, Floats]:
        """Value and gradient, counting the `share` of events that reach `reached` thresholds."""
        mu, k, c = np.exp(parameters[:3]) * [share, share, 1]
        p, alpha = parameters[3:]
        kernel = k * omori_weights(c, p)
        weights = np.exp(alpha * self._excess)
        value, by_mu, by_sums = _log_rates(
            self._kept, weights, self._excess, self._reached >= reached, mu, kernel
        )
        exposed = np.array([weights, weights * self._excess]) @ self._exposure
        by_kernel, by_alpha = (by_sums - exposed) * kernel
        gradient = [
            mu * (by_mu - self._hours),
            by_kernel.sum(),
            -c * by_kernel @ GRID_PER_HOUR,
            by_kernel @ (np.log(GRID_PER_HOUR) - digamma(p)),
            by_alpha.sum(),
        ]
        return value - mu * self._hours - exposed[0] @ kernel, np.array(gradient)


def _decay(hours: Floats) -> Floats:
    exponents = np.outer(hours, -RATES_PER_HOUR)
    np.exp(exponents.clip(min=-60, out=exponents), out=exponents)  # in place: it is large
    return exponents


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


def _maximise(
    likelihood: Likelihood, reached: int, shares: Floats, prior: Floats, spread: Floats
) -> Floats:
    def loss(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(parameters, reached, shares[reached - 1])
        distance = (parameters - prior) / spread
        return float(distance @ distance) / 2 - value, distance / spread - gradient

    options = {"ftol": 1e-11, "maxcor": 20}
    return np.asarray(minimize(loss, prior, jac=True, bounds=BOUNDS, options=options).x)


def _shares_reaching(magnitudes: Floats, mc: float) -> Floats:
    """The observed share of events at each threshold, passing into a power law as they thin out."""
    counts = counts_reaching(magnitudes, mc)
    steps = (counts[1:] + PRIOR_EVENTS * 10**-STEP) / (counts[:-1] + PRIOR_EVENTS)
    return np.append(1, steps.cumprod())
