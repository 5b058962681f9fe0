import numpy as np
import pytest

from app.seismology.decay import RATES_PER_HOUR, TAPER_HOURS, DecayedSums, omori_weights
from app.seismology.times import HOUR_US


@pytest.mark.parametrize(("c_hours", "p"), [(0.003, 0.9), (0.05, 1.1), (1.0, 1.5)])
def test_the_exponentials_add_up_to_omoris_law(c_hours, p):
    hours = np.geomspace(1e-4, 8766, 200)
    summed = np.exp(-np.outer(hours, RATES_PER_HOUR)) @ omori_weights(c_hours, p)
    # The grid's slow end leaves out 0.15% at a year for the flattest decay.
    assert summed == pytest.approx((hours + c_hours) ** -p * np.exp(-hours / TAPER_HOURS), rel=2e-3)


def test_decayed_sums_equal_the_sum_over_earlier_events_in_any_order_of_asking():
    rng = np.random.default_rng(1)
    time_us = np.sort(rng.integers(0, 500 * HOUR_US, 700))
    weights, rates = rng.random((700, 2)), np.array([1.0, 0.01])
    sums = DecayedSums(rates, [0, 0])
    sums.update(time_us, 0, weights)
    starts_us = rng.permutation([*rng.integers(-HOUR_US, 600 * HOUR_US, 50), *time_us[126:130]])

    ages = (starts_us[:, None, None] - time_us[:, None]) / HOUR_US
    kept = np.exp(-np.abs(ages) * rates) * (ages > 0)
    assert sums.at(starts_us) == pytest.approx(np.einsum("ew,ser->swr", weights, kept), abs=1e-9)


def test_before_any_event_the_sums_are_those_of_the_steady_inflow():
    assert DecayedSums(np.array([0.5]), [3.0]).at(np.array([0])).item() == 6
