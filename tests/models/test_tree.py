import json
import math

import numpy as np
import pytest
from pydantic import ValidationError

from app.models.tree import ModelTree

LEAF = {"intercept": 2.0, "coefficients": {"a": -0.5, "b": 0.25}, "rows": 9}
FLAT = {"intercept": 7.0, "coefficients": {}, "rows": 4}
ROOT = {"feature": "a", "threshold": 1.0, "left": LEAF, "right": FLAT}
TREE = {"features": ["a", "b"], "means": [0.5, 8.0], "root": ROOT}


def test_a_value_on_the_threshold_goes_left():
    tree = ModelTree(**TREE)
    assert tree.predict(np.array([[1, 4], [1.001, 4]])).tolist() == [2.5, 7]


@pytest.mark.parametrize("unknown", [math.nan, math.inf])
def test_a_missing_value_counts_as_the_training_mean_and_is_named(unknown):
    answer = ModelTree(**TREE).explain([unknown, 4])
    assert (answer.values, answer.missing) == ({"a": 0.5, "b": 4}, ["a"])
    assert [split.feature for split in answer.path] == ["a"]
    assert answer.leaf.equation() == "2 - 0.5 * a + 0.25 * b"
    assert answer.prediction == 2.75


def test_a_tree_survives_json():
    tree = ModelTree(**TREE)
    assert ModelTree.model_validate_json(tree.model_dump_json()) == tree


@pytest.mark.parametrize(
    "damage",
    [
        {"means": [0.5]},
        {"means": [0.5, math.nan]},
        {"features": ["a", "a"]},
        {"ranges": [(0, 1), (0, 1)]},
        {"ranges": [(0, 1), (0, 1), (2, 1)]},
        {"root": ROOT | {"feature": "c"}},
        {"root": ROOT | {"threshold": math.nan}},
        {"root": ROOT | {"left": 0}},
        {"root": LEAF | {"coefficients": {"c": 1}}},
        {"root": LEAF | {"intercept": math.inf}},
    ],
)
def test_a_malformed_tree_is_refused(damage):
    with pytest.raises(ValidationError):
        ModelTree.model_validate_json(json.dumps(TREE | damage))


def test_a_cycle_and_endless_nesting_are_refused():
    loop = dict(ROOT)
    loop["left"] = loop
    with pytest.raises(ValidationError, match="ecursion"):
        ModelTree(**TREE | {"root": loop})
    deep = ROOT
    for _ in range(300):
        deep = ROOT | {"left": deep}
    with pytest.raises(ValidationError, match="ecursion"):
        ModelTree.model_validate_json(json.dumps(TREE | {"root": deep}))


def test_a_shifted_tree_gives_shifted_answers_to_shifted_magnitudes():
    leaves = [
        {"intercept": m, "coefficients": {"largest_1h": 0.3, "events_1h": 0.1}, "rows": 1}
        for m in (0.2, 0.9)
    ]
    root = {"feature": "largest_1h", "threshold": 1, "left": leaves[0], "right": leaves[1]}
    ranges = (0, 3), (0, 50), (0, 2)
    tree = ModelTree(features=("largest_1h", "events_1h"), means=(0.5, 2), ranges=ranges, root=root)
    rows = np.array([[0.5, 1], [2, 1], [np.nan, 0], [9, 0], [9, 40]])
    shifted = tree.shifted(4.5).predict(rows + np.array([4.5, 0]))
    assert shifted == pytest.approx(tree.predict(rows) + 4.5)
