from itertools import combinations_with_replacement, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.rules.miner import best_short_box, intervals_between, mine_box, mine_class


def brute_force(rows, weights, max_width):
    """The best gain over every interval between any two values of each column."""
    choices = [
        [
            (column >= low) & (column <= high)
            for low, high in combinations_with_replacement(np.unique(column[~np.isnan(column)]), 2)
            if high - low <= max_width
        ]
        for column in rows.T
    ]
    return max([0, *(weights[np.all(box, axis=0)].sum() for box in product(*choices))])


@given(
    seed=st.integers(0, 2**32),
    columns=st.integers(1, 3),
    break_even=st.floats(0.05, 0.95),
    max_width=st.sampled_from([0, 2, np.inf]),
)
def test_the_miner_equals_brute_force(seed, columns, break_even, max_width):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, {1: 60, 2: 12, 3: 5}[columns], (60, columns)).astype(float)
    rows[rng.random(rows.shape) < 0.05] = np.nan
    in_class = rng.random(len(rows)) < rng.random()
    weights = in_class - break_even
    box = mine_box(rows, in_class, break_even=break_even, max_widths=[max_width] * columns)
    gain = weights[box.covers(rows)].sum() if box else 0
    assert gain == pytest.approx(brute_force(rows, weights, max_width), abs=1e-8)
    assert not box or box.gain == pytest.approx(gain)


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_rule_planted_in_100_000_rows_is_recovered(seed):
    rng = np.random.default_rng(seed)
    rows, low = rng.random((100_000, 3)), rng.uniform(0, 0.6, 3)
    inside = ((rows >= low) & (rows <= low + 0.3)).all(axis=1)
    in_class = rng.random(len(rows)) < np.where(inside, 0.8, 0.05)
    box = mine_box(rows, in_class, break_even=0.4)
    assert box.gain >= (in_class - 0.4)[inside].sum() - 1  # within a row of the planted rule
    # A slice of 0.003 holds 27 rows of the box.
    np.testing.assert_allclose(list(box.intervals.values()), np.c_[low, low + 0.3], atol=0.003)


def test_a_class_gets_its_planted_rules_with_disjoint_intervals():
    rows = np.random.default_rng(0).integers(0, 10, (5000, 3)).astype(float)
    planted = [((0, 3), (0, 4), (0, 2)), ((6, 9), (2, 7), (3, 5)), ((1, 4), (7, 9), (6, 9))]
    inside = [
        ((rows >= lows) & (rows <= highs)).all(1) for lows, highs in np.swapaxes(planted, 1, 2)
    ]
    boxes = mine_class(rows, np.any(inside, axis=0), break_even=0.9, disjoint=2)
    assert [tuple(box.intervals.values()) for box in boxes] == planted


def test_rules_mined_from_noise_never_share_the_disjoint_column():
    rng = np.random.default_rng(1)
    rows = rng.integers(0, 20, (400, 3)).astype(float)
    boxes = mine_class(
        rows, rng.random(400) < 0.5, break_even=0.6, disjoint=1, max_widths=[9, 4, 9]
    )
    assert len(boxes) == 3
    assert all(a.intervals[1][1] < b.intervals[1][0] for a, b in pairwise(boxes))


@pytest.mark.parametrize("count", [0, 10])
def test_an_empty_class_has_no_rules(count):
    assert mine_class(np.ones((count, 3)), np.zeros(count, bool), break_even=0.5, disjoint=2) == []


def test_a_short_rule_names_only_the_columns_that_matter():
    rng = np.random.default_rng(2)
    rows = rng.random((20_000, 6))
    in_class = rng.random(len(rows)) < np.where((rows[:, 1] >= 0.5) & (rows[:, 4] >= 0.8), 0.6, 0.1)
    at_least = intervals_between(np.arange(10) / 10, np.array([np.inf]))
    candidates = dict.fromkeys(range(6), at_least)
    box = best_short_box(rows, in_class - 0.3, candidates, max_conditions=3, condition_cost=0.05)
    assert box.intervals == {1: (0.5, np.inf), 4: (0.8, np.inf)}
