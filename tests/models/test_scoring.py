import math

import numpy as np
import pytest

from app.models.scoring import count_score, mean_gain, score, verdict
from app.seismology.times import HOUR_US
from app.seismology.windows import STEPS

STARTS_US = np.arange(400) * HOUR_US
LARGEST = np.tile([np.nan, np.nan, np.nan, 2.1], 100)


def forecast(chance_of_mc):
    return np.outer(np.resize(chance_of_mc, 400), STEPS == 0)


def test_gains_match_a_hand_calculation():
    models = {"etas": forecast([0.25]), "lstm": forecast([0.1, 0.1, 0.1, 0.7])}
    scores = score(STARTS_US, LARGEST, models, mc=2.0)
    lstm = scores.models["lstm"]
    assert (scores.windows, scores.active_windows) == (400, 100)
    assert scores.models["etas"].gain_over_constant.value == pytest.approx(0)
    expected = 3 * math.log(0.9 / 0.75) + math.log(0.7 / 0.25)
    assert lstm.gain_over_etas.value == pytest.approx(expected)
    assert 0 < lstm.gain_over_etas.low <= expected <= lstm.gain_over_etas.high
    assert (lstm.counts[0].forecast, lstm.counts[0].observed) == (pytest.approx(100), 100)
    assert [(row.observed, row.cases) for row in lstm.reliability] == [(0, 300), (1, 100)]
    assert lstm.large_gain_over_etas is None


def test_too_few_events_give_no_scores():
    assert score(STARTS_US[:8], LARGEST[:8], {"etas": forecast([0.2])[:8]}, mc=2.0).models == {}


def test_counts_cover_every_column_and_a_model_needs_no_etas_beside_it():
    wide = np.pad(forecast([0.25]), ((0, 0), (0, 2)))
    only = score(STARTS_US, np.where(STARTS_US, LARGEST, 7.6), {"own": wide}, mc=2.0).models["own"]
    assert (only.counts[-1].magnitude, only.counts[-1].observed) == (7.5, 1)
    assert only.gain_over_etas is None


def test_windows_that_overlap_are_not_taken_for_independent_ones():
    models = {"etas": forecast([0.25])}
    assert score(STARTS_US, LARGEST, models, mc=2.0, hours=24).models
    assert not score(STARTS_US, LARGEST, models, mc=2.0, hours=168).models


def test_the_count_score_matches_a_hand_calculation():
    low, high = np.array([0.0, 1.0]), np.array([3.0, 3.0])
    found = count_score(np.array([1.0, 2.5]), low, high, np.array([3, 7]), magnitude=4)
    assert (found.expected, found.observed, found.range_held) == (3.5, 10, 0.5)
    assert found.interval_score == pytest.approx((math.log(4) + 41 * math.log(2)) / 2)


@pytest.mark.parametrize(
    ("weeks", "mean", "said"),
    [(1, 0.3, None), (7, 0.3, None), (9, 0.3, "better"), (9, -0.3, "worse")],
)
def test_a_clear_gain_gets_its_verdict_only_after_eight_weeks(weeks, mean, said):
    differences = np.random.default_rng(0).normal(mean, 1, weeks * 168)
    found = mean_gain(np.arange(weeks * 168) * HOUR_US, differences)
    assert (found.low * found.high > 0, found.verdict) == (True, said)


def test_a_gain_from_one_sequence_gives_no_verdict():
    assert verdict(np.array([500.0, *[0.1] * 50])) is None


def test_equal_models_looked_at_every_week_for_three_years_seldom_get_a_verdict():
    """Weekly sums with heavy tails, as sequences give them."""
    histories = np.random.default_rng(0).standard_t(3, (300, 156))
    misled = [any(verdict(sums[:week]) for week in range(1, 157)) for sums in histories]
    assert np.mean(misled) <= 0.05


def test_a_certainty_that_rounding_took_past_one_is_still_counted():
    scores = score(STARTS_US, LARGEST, {"etas": forecast([0.1, 0.1, 0.1, 1 + 1e-15])}, mc=2.0)
    assert [row.cases for row in scores.models["etas"].reliability] == [300, 100]
