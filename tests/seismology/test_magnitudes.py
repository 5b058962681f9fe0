import math

import numpy as np
import pytest

from app.seismology.magnitudes import (
    b_positive,
    b_value,
    bin_width,
    completeness,
    maximum_curvature,
    rolling_b_value,
    round_completeness,
)


def gutenberg_richter(count, *, mc=2.0, b=1.0, width=0.1, seed=0):
    excess = np.random.default_rng(seed).exponential(1 / (b * math.log(10)), count)
    return np.round(mc + width * np.floor(excess / width), 3)


@pytest.mark.parametrize("width", [0.5, 0.2, 0.1, 0.05, 0.01, 0.001])
def test_bin_width_is_found_also_after_float32(width):
    magnitudes = gutenberg_richter(500, width=width).astype(np.float32).astype(float)
    assert bin_width(magnitudes) == width


def test_a_few_finer_magnitudes_do_not_change_the_bin_width():
    assert bin_width(np.append(gutenberg_richter(500), [2.37, 4.41])) == 0.1


@pytest.mark.parametrize("estimate", [b_value, b_positive])
@pytest.mark.parametrize("width", [0.5, 0.1, 0.01])
def test_the_planted_slope_is_recovered_and_its_error_is_the_scatter(estimate, width):
    samples = gutenberg_richter(400_000, b=1.2, width=width).reshape(200, -1)
    slopes, errors = np.array([estimate(sample, 2.0, width) for sample in samples]).T
    assert slopes.mean() == pytest.approx(1.2, abs=0.015)  # over three standard errors
    # The scatter of 200 is known to 5%, and Shi and Bolt's error runs high for coarse bins.
    assert errors.mean() == pytest.approx(slopes.std(), rel=0.3 if width == 0.5 else 0.15)


def test_b_without_a_bin_width_is_the_formula_of_aki():
    slope, _ = b_value(np.array([2.9, 3.0, 3.5, 4.0]), 3.0, 0.0)
    assert slope == pytest.approx(math.log10(math.e) / 0.5)


def test_an_mc_between_bins_moves_up_to_the_next():
    magnitudes = gutenberg_richter(500)
    assert b_value(magnitudes, 2.03, 0.1) == b_value(magnitudes, 2.1, 0.1)


def test_b_positive_withstands_spells_of_missed_events():
    magnitudes = gutenberg_richter(100_000)
    # Every other stretch of 100 events loses those below M2.5.
    detected = magnitudes[(np.arange(len(magnitudes)) // 100 % 2 == 0) | (magnitudes >= 2.5)]
    assert b_value(detected, 2.0, 0.1)[0] < 0.85
    assert b_positive(detected, 2.0, 0.1)[0] == pytest.approx(1.0, abs=0.03)


@pytest.mark.parametrize("magnitudes", [[], [2.4], [2.0, 2.0, 2.0], [1.0, 1.5]])
def test_b_is_unknown_without_a_spread_of_complete_events(magnitudes):
    assert np.isnan(b_value(np.array(magnitudes, float), 2.0, 0.1)).all()
    assert np.isnan(b_positive(np.array(magnitudes, float), 2.0, 0.1)).all()


def test_rolling_b_includes_the_current_event():
    magnitudes = gutenberg_richter(60)
    slopes = rolling_b_value(magnitudes, 50, 2.0, 0.1)
    assert np.isnan(slopes[:49]).all()
    assert slopes[59] == b_value(magnitudes[10:], 2.0, 0.1)[0]


@pytest.mark.parametrize("width", [0.1, 0.01])
@pytest.mark.parametrize("count", [100, 10_000])
def test_mc_of_a_cut_catalog_is_the_cut(width, count):
    assert completeness(gutenberg_richter(count, mc=2.5, width=width)) == 2.5


def test_mc_of_a_catalog_that_rolls_off_lies_above_the_roll_off():
    magnitudes = gutenberg_richter(500_000, mc=0.0)
    detected = magnitudes > np.random.default_rng(1).normal(1.5, 0.15, len(magnitudes))
    # 98% of M1.8 are detected, and 99.96% of M2.0.
    assert 1.8 <= completeness(magnitudes[detected]) <= 2.0


def test_mc_of_no_events_is_unknown():
    assert math.isnan(completeness(np.zeros(0)))
    assert math.isnan(maximum_curvature(np.zeros(0)))


@pytest.mark.parametrize(
    ("peak", "thin_below", "events", "expected"),
    [
        (4.5, True, 5000, 4.5),  # maximum curvature says 4.7
        (1.7, True, 5000, 2.0),
        (2.7, False, 5000, 2.7),  # cut there, so 2.5 is not complete
        (2.8, False, 5000, 3.0),
        (2.8, False, 150, 2.8),  # too few to give up a third
    ],
)
def test_mc_is_round_where_the_catalog_allows(peak, thin_below, events, expected):
    steps = np.floor(-10 * np.log10(np.arange(1, events + 1) / events))  # b = 1, with no noise
    below = np.repeat([-1, -2, -3], events // 20 * thin_below)
    assert round_completeness(np.round(peak + np.append(steps, below) / 10, 1)) == expected
