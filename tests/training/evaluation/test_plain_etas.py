import numpy as np
import pytest
from scipy.optimize import approx_fprime

from app.seismology.times import DAY_US, HOUR_US
from tests.catalogs import APENNINES, START_US, events, simulated
from tests.planted import Seismicity
from training.evaluation.plain_etas import EXCESSES, Likelihood, PlainEtas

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
    assert value == pytest.approx(expected, rel=1e-4)
    slope = approx_fprime(parameters, lambda at: likelihood(at)[0], 1e-7)
    assert gradient == pytest.approx(slope, rel=1e-3)


def test_a_fit_recovers_the_planted_process():
    catalog = simulated(3000)
    fit = PlainEtas.fitted(catalog, mc=1.5, start_us=START_US, end_us=START_US + 3000 * DAY_US)
    # Over eight seeds the errors stayed within two thirds of these.
    assert fit.alpha == pytest.approx(PROCESS.alpha, abs=0.06)
    assert fit.p == pytest.approx(PROCESS.p, abs=0.04)
    assert (fit.k, fit.c_hours) == pytest.approx((K, PROCESS.c_hours), rel=0.2)
    assert 24 * fit.mu_per_hour == pytest.approx(4, rel=0.12)


def test_the_exceedance_counts_aftershocks_of_aftershocks_as_a_simulation_does():
    etas, magnitudes = PlainEtas(1.5, 1e-9, K, 0.1, 1.2, 1.7, 10**-EXCESSES), np.arange(1.5, 6, 0.5)
    (expected,) = etas.exceedance(events(0, 4.0), np.array([1]), 24, magnitudes)

    # All runs at once.
    runs, rng = 20_000, np.random.default_rng(0)
    depth_km = 1000.0 + 100 * np.arange(runs)  # aftershocks stay near it, which tells their run
    mainshocks = events(np.zeros(runs, np.int64), 4.0, depth_km=depth_km)
    later = PROCESS.with_aftershocks(mainshocks, DAY_US, rng).between(1, None)
    reached = [len(np.unique(np.round(later.reaching(m).depth_km, -2))) for m in magnitudes]
    assert np.array(reached) / runs == pytest.approx(expected, abs=0.01)  # three standard errors
