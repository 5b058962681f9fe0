import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.seismology.decay import RATES_PER_HOUR, TAPER_HOURS, DecayedSums, omori_weights
from app.seismology.splicing import ALL_NEW, Unchanged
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
    sums.update(time_us, ALL_NEW, weights)
    starts_us = rng.permutation([*rng.integers(-HOUR_US, 600 * HOUR_US, 50), *time_us])

    ages = (starts_us[:, None, None] - time_us[:, None]) / HOUR_US
    kept = np.exp(-np.abs(ages) * rates) * (ages > 0)
    assert sums.at(starts_us) == pytest.approx(np.einsum("ew,ser->swr", weights, kept), abs=1e-9)


def test_before_any_event_the_sums_are_those_of_the_steady_inflow():
    assert DecayedSums(np.array([0.5]), [3.0]).at(np.array([0])).item() == 6


@given(st.integers(0, 2**32), st.sampled_from([1, 5, 400]))
def test_after_any_series_of_splices_the_sums_equal_a_rebuild_to_the_last_bit(seed, longest):
    rng, rates = np.random.default_rng(seed), np.array([1.0, 0.001])
    time_us = np.sort(rng.integers(-700, 700, 2000)) * HOUR_US  # many share their moment
    weights, present = rng.random((2000, 2)), np.zeros(2000, bool)
    sums, rebuilt = DecayedSums(rates, [1, 2]), DecayedSums(rates, [1, 2])
    for step in range(60):
        first = rng.integers(2000) if step else 0
        end = first + rng.integers(1, longest + 1) if step else 2000
        present[first:end] = rng.random(2000)[first:end] < rng.choice([0, 0.6, 1])
        unchanged = Unchanged(present[:first].sum(), present[end:].sum())
        sums.update(time_us[present], unchanged, weights[first:end][present[first:end]])
        rebuilt.update(time_us[present], ALL_NEW, weights[present])
        np.testing.assert_array_equal(sums.at(time_us[::25]), rebuilt.at(time_us[::25]))
