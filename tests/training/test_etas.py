import numpy as np
import pytest
from scipy.optimize import approx_fprime

from app.models.distribution import probability_of
from app.models.etas import Etas, EtasHazard, Triggering
from app.seismology.simulation import Seismicity
from app.seismology.times import DAY_US, HOUR_US
from app.seismology.windows import STEPS
from tests.catalogs import APENNINES, START_US, events, simulated
from training.etas import Likelihood, fit_etas

PROCESS = Seismicity(APENNINES, 1.5, background_per_day=4)
K = PROCESS.productivity * (PROCESS.p - 1) * PROCESS.c_hours ** (PROCESS.p - 1)


def test_the_likelihood_equals_the_sum_over_all_pairs_and_the_gradient_its_slope():
    catalog, start_us, end_us = simulated(40), START_US + 5 * DAY_US, START_US + 40 * DAY_US
    mu, k, c, p, alpha = 0.1, 0.03, 0.05, 1.15, 1.4
    times, span = (catalog.time_us - start_us) / HOUR_US, (end_us - start_us) / HOUR_US
    weights = k * np.exp(alpha * (catalog.magnitude - 1.5))
    rates = mu + np.tril((np.abs(times[:, None] - times) + c) ** -p, -1) @ weights
    integrals = ((np.maximum(-times, 0) + c) ** (1 - p) - (span - times + c) ** (1 - p)) / (p - 1)
    expected = np.log(rates[times >= 0]).sum() - mu * span - weights @ integrals

    likelihood = Likelihood(catalog, mc=1.5, start_us=start_us, end_us=end_us)
    parameters = np.array([*np.log([mu, k, c]), p, alpha])
    value, gradient = likelihood(parameters)
    assert value == pytest.approx(expected, rel=1e-4)  # the taper hardly acts in 40 days
    slope = approx_fprime(parameters, lambda at: likelihood(at)[0], 1e-7)
    assert gradient == pytest.approx(slope, rel=1e-3)


def test_a_fit_recovers_the_planted_process():
    catalog = simulated(3000)
    fit = fit_etas(catalog, mc=1.5, start_us=START_US, end_us=START_US + 3000 * DAY_US).fits[0]
    # Over eight seeds the errors stayed within two thirds of these.
    assert fit.alpha == pytest.approx(PROCESS.alpha, abs=0.06)
    assert fit.p == pytest.approx(PROCESS.p, abs=0.04)
    assert (fit.k, fit.c_hours) == pytest.approx((K, PROCESS.c_hours), rel=0.2)
    assert 24 * fit.mu_per_hour == pytest.approx(4, rel=0.12)


def test_the_exceedance_counts_aftershocks_of_aftershocks_as_a_simulation_does():
    fit = Triggering(
        mu_per_hour=1e-9, k=K, c_hours=0.1, p=1.2, alpha=1.7, typical_weight_per_hour=0
    )
    hazard = EtasHazard(Etas(fits=(fit,) * 3, share_reaching=tuple(10**-STEPS)), mc=1.5)
    hazard.update(events(0, 4.0))
    expected = probability_of(hazard.at(np.array([1]))[0, 3])  # 24 hours

    # All runs at once.
    runs, rng = 20_000, np.random.default_rng(0)
    depth_km = 1000.0 + 100 * np.arange(runs)  # aftershocks stay near it, which tells their run
    mainshocks = events(np.zeros(runs, np.int64), 4.0, depth_km=depth_km)
    later = PROCESS.with_aftershocks(mainshocks, DAY_US, rng).between(1, None)
    reached = [len(np.unique(np.round(later.reaching(1.5 + s).depth_km, -2))) for s in STEPS]
    assert np.array(reached) / runs == pytest.approx(expected, abs=0.01)  # three standard errors
