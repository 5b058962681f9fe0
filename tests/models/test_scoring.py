import math

import numpy as np
import pytest

from app.models.distribution import Distribution
from app.models.scoring import score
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


def test_a_rare_event_with_b_of_one_has_its_median_at_log_2_above_mc():
    distribution = Distribution(2.0, 1e-6 * 10**-STEPS)
    assert distribution.quantile(0.5) == pytest.approx(2 + math.log10(2))
    assert distribution.probability(3.2) == pytest.approx(1e-6 * 10**-1.2)
    assert distribution.probability(8.0) == pytest.approx(1e-12)
