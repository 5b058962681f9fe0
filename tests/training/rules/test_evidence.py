import numpy as np
import pytest
from scipy.stats import binomtest

from training.rules.evidence import chance_of, confidence_interval, number_episodes


def test_independent_trials_get_about_wilsons_interval():
    hit = np.arange(400) < 100
    wilson = binomtest(100, 400).proportion_ci(method="wilson")
    assert confidence_interval(hit, np.arange(400)) == pytest.approx(wilson, abs=0.001)


def test_one_sequence_counts_as_one_trial_however_long():
    one = confidence_interval(np.ones(1, bool), np.zeros(1, int))
    assert confidence_interval(np.ones(500, bool), np.zeros(500, int)) == one


@pytest.mark.parametrize("episodes", [3, 10, 40])
def test_the_interval_covers_the_truth_when_sequences_differ(episodes):
    rng, covered, naive = np.random.default_rng(episodes), [], []
    for _ in range(300):
        episode = np.repeat(
            np.arange(episodes), np.ceil(rng.lognormal(2.5, 1.2, episodes)).astype(int)
        )
        hit = rng.random(len(episode)) < rng.beta(0.9, 2.1, episodes)[episode]  # 0.3 on average
        for results, groups in ((covered, episode), (naive, np.arange(len(hit)))):
            low, high = confidence_interval(hit, groups)
            results.append(low <= 0.3 <= high)
    assert np.mean(covered) >= 0.92  # 95%, less two standard errors
    assert np.mean(naive) < 0.6


def test_an_episode_ends_after_a_gap():
    time_us = np.array([0, 1, 4, 8, 9])
    assert number_episodes(time_us, time_us + 1, 3).tolist() == [0, 0, 0, 1, 1]


def test_chance_is_binomial_in_the_distinct_outcomes():
    hit = np.arange(20) < 6
    expected = binomtest(6, 20, 0.1, alternative="greater").pvalue
    assert chance_of(hit, np.arange(20), 0.1) == pytest.approx(expected)
    assert chance_of(hit.repeat(9), np.arange(20).repeat(9), 0.1) == pytest.approx(expected)
