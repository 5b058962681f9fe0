import numpy as np
import pytest

from benchmarks.peers.weka import DEBIAN_JAR, weka_m5p
from benchmarks.tree import NAMES, friedman
from training.tree.fitting import fit_tree

ROWS, TARGETS = friedman(2_000)
RNG = np.random.default_rng(5)
LEVELS = RNG.integers(0, 5, (2_000, 4)).astype(float)
DATA_SETS = {
    "continuous": (ROWS, TARGETS),
    "tied features": (ROWS.round(1), TARGETS),
    "tied targets": (ROWS, TARGETS.round()),
    "tied features and targets": (LEVELS, 3 + (LEVELS.prod(1) + RNG.integers(0, 3, 2_000)) / 10),
    "steps without noise": (LEVELS, np.where(LEVELS[:, 0] > 1, 3.3, 1.1) + (LEVELS[:, 1] > 2)),
    "values a hair apart": (ROWS.round(1) + ROWS[::-1] / 1e6, TARGETS),
    "missing values": (np.where(RNG.random(ROWS.shape) < 0.1, np.nan, ROWS), TARGETS),
    "collinear and constant": (np.c_[ROWS[:, :5], ROWS[:, :2].sum(1), np.ones(2_000)], TARGETS),
}


@pytest.mark.skipif(not DEBIAN_JAR.exists(), reason="Debian's weka package is not installed")
@pytest.mark.parametrize(("name", "min_rows"), [*((n, 4) for n in DATA_SETS), ("continuous", 40)])
def test_predictions_equal_wekas_on_seen_and_unseen_rows(name, min_rows):
    rows, targets = DATA_SETS[name]
    tree = fit_tree(rows[:1_500], targets[:1_500], NAMES[: rows.shape[1]], min_rows)
    expected, _ = weka_m5p(rows[:1_500], targets[:1_500], rows, min_rows)
    assert len(tree.leaves) > 1
    assert tree.predict(rows) == pytest.approx(expected, abs=1e-6)


def test_a_plane_is_one_leaf_with_its_equation():
    tree = fit_tree(ROWS[:, :3], 1 + ROWS[:, :3] @ [2, -3, 0], "abc")
    assert len(tree.leaves) == 1
    assert tree.predict(np.array([[10.0, 5, 99]])) == pytest.approx([6], abs=1e-6)


def test_a_clipped_tree_keeps_inputs_and_prediction_to_the_fitted_ranges():
    rows = ROWS[:, :2]
    targets = rows[:, 0] - rows[:, 1]
    tree = fit_tree(rows, targets, "ab", clip=True)
    expected = [rows[:, 0].max() - 0.5, targets.min()]
    assert tree.predict(np.array([[99, 0.5], [-99, 99]])) == pytest.approx(expected)
    assert tree.explain([99, 0.5]).values == {"a": rows[:, 0].max(), "b": 0.5}


def test_a_planted_step_is_the_first_split():
    tree = fit_tree(ROWS, 5 * (ROWS[:, 7] > 0.4) + ROWS[:, 0], NAMES)
    assert (tree.root.feature, tree.root.threshold) == ("h", pytest.approx(0.4, abs=0.005))
    assert sum(leaf.rows for leaf in tree.leaves) == len(ROWS)


@pytest.mark.parametrize("count", [1, 3, 50])
def test_a_constant_target_is_predicted_as_it_is(count):
    tree = fit_tree(ROWS[:count], np.full(count, 3.1), NAMES)
    assert tree.predict(ROWS[-2:]).tolist() == [3.1, 3.1]


def test_a_feature_that_is_never_known_changes_nothing():
    padded = np.c_[ROWS[:, :4], np.full(len(ROWS), np.nan)]
    assert fit_tree(padded, TARGETS, "abcde").root == fit_tree(ROWS[:, :4], TARGETS, "abcd").root


def test_fitting_leaves_its_input_alone():
    rows, targets = ROWS.copy(), TARGETS.copy()
    fit_tree(rows, targets, NAMES)
    assert (rows == ROWS).all()
    assert (targets == TARGETS).all()


@pytest.mark.parametrize(
    ("rows", "targets"),
    [(ROWS[:0], TARGETS[:0]), (ROWS[:, :3], TARGETS), (ROWS[:2], np.array([1, np.nan]))],
)
def test_unusable_tables_are_refused(rows, targets):
    with pytest.raises(ValueError, match="a tree needs rows"):
        fit_tree(rows, targets, NAMES)
