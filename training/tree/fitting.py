"""M5P model trees (Quinlan 1992; Wang and Witten 1997), fitted to predict as Weka's do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.models.tree import Leaf, ModelTree, Node, Split
from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.compiled import compiled
from training.tree.regression import linear_model

PURE = 0.05  # of the targets' deviation: a node that varies less is not split
EXACT = 1e-5  # of the targets' deviation: a linear model this good needs no subtree
SMOOTHING = 15  # the weight, in rows, of a parent's model against its child's
GAP = 1e-10  # closer values are tied, as in Weka 3.6; Weka 3.9 uses 1e-6
LEAD = 1e-6  # by which a feature's gain must beat that of an earlier one


class _Subtree(NamedTuple):
    """A node after pruning. `error` (summed squares) and `parameters` cover all of its leaves."""

    rows: int
    model: Floats
    error: float
    parameters: int
    tested: Flags
    split: "tuple[int, float, _Subtree, _Subtree] | None" = None


def fit_tree(
    rows: Floats, targets: Floats, names: Sequence[str], min_rows: int = 4, *, clip: bool = False
) -> ModelTree:
    """Grow, prune and smooth a tree on `(rows, features)`.

    A node with fewer than `min_rows` rows is not split (Weka's `-M`). A missing value counts as
    the mean of its feature's known values, or as 0 if none is known. Weka's trees extrapolate;
    with `clip`, inputs and predictions stay within the ranges fitted on.
    """
    if rows.shape != (len(targets), len(names)) or not rows.size or not np.isfinite(targets).all():
        raise ValueError("a tree needs rows with a value for each name, and a finite target each")
    known = np.isfinite(rows)
    means = rows.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    table = np.ascontiguousarray(np.column_stack([np.where(known, rows, means), targets]), float)
    order = np.argsort(table.T[:-1].copy())
    spread = float(targets.std())

    def grow(table: Floats, order: Ints) -> _Subtree:
        count = len(table)
        feature, threshold = (
            _best_split(table, order, PURE * spread) if count >= min_rows else (-1, 0)
        )
        if feature < 0:
            tested = np.zeros(len(names), bool)
            return _Subtree(count, *linear_model(table, tested), 1, tested)
        cut, order_left, order_right = _partition(table, order, feature, threshold)
        left, right = grow(table[:cut], order_left), grow(table[cut:], order_right)
        tested = left.tested | right.tested
        tested[feature] = True
        model, error = linear_model(table, tested)
        parameters = int(np.count_nonzero(model[:-1])) + 1
        below = left.error + right.error, left.parameters + right.parameters + 1
        expected = _expected_error(count, error, parameters)
        if expected <= _expected_error(count, *below) or expected < EXACT * spread:
            return _Subtree(count, model, error, parameters, tested)
        return _Subtree(count, model, *below, tested, (feature, threshold, left, right))

    root = _smoothed(grow(table, order), names, np.zeros(len(names) + 1), 1.0)
    ranges = zip(table.min(axis=0), table.max(axis=0), strict=True) if clip else ()
    return ModelTree(features=tuple(names), means=tuple(means), ranges=tuple(ranges), root=root)


def _expected_error(rows: int, error: float, parameters: int) -> float:
    """Training RMSE, raised for the number of parameters that bought it."""
    penalty = (rows + 2 * parameters) / (rows - parameters) if rows > parameters else 10
    return math.sqrt(error / rows) * penalty


def _smoothed(node: _Subtree, names: Sequence[str], above: Floats, weight: float) -> Node:
    """Fold the ancestors' models into each leaf: they add `above`, and leave `weight` to share."""
    if node.split is None:
        *slopes, intercept = (above + weight * node.model).tolist()
        coefficients = {name: slope for name, slope in zip(names, slopes, strict=True) if slope}
        return Leaf(intercept=intercept, coefficients=coefficients, rows=node.rows)

    def branch(child: _Subtree) -> Node:
        share = weight * SMOOTHING / (child.rows + SMOOTHING)
        return _smoothed(child, names, above + share * node.model, weight - share)

    feature, threshold, left, right = node.split
    return Split(
        feature=names[feature], threshold=threshold, left=branch(left), right=branch(right)
    )


@compiled
def _best_split(table: Floats, order: Ints, least_spread: float) -> tuple[int, float]:
    """The feature and threshold that most lower the variance's fifth root; -1 if there is none.

    `order[feature]` sorts the rows by that feature. Each side keeps over a fifth of the rows.
    """
    rows = len(table)
    targets = table[:, -1].copy()
    feature, threshold, best_gain = -1, 0.0, -np.inf
    if targets.std() < least_spread:
        return feature, threshold
    total, total_squares = targets.sum(), (targets * targets).sum()
    whole = _impurity(rows, total, total_squares)
    margin = max(1, rows // 5)
    for candidate, ranked in enumerate(order):
        left = squares = cut = 0.0
        gain = -np.inf
        for count in range(1, rows - margin):
            target = targets[ranked[count - 1]]
            left += target
            squares += target * target
            if count <= margin:
                continue
            low, high = table[ranked[count - 1], candidate], table[ranked[count], candidate]
            if high - low < GAP:
                continue
            remaining = _impurity(count, left, squares)
            remaining += _impurity(rows - count, total - left, total_squares - squares)
            if (whole - remaining) / rows > gain:
                gain, cut = (whole - remaining) / rows, (low + high) / 2
        if gain > best_gain + LEAD:
            feature, threshold, best_gain = candidate, cut, gain
    return feature, threshold


@compiled
def _impurity(rows: int, total: float, squares: float) -> float:
    return float(rows * (abs(squares - total * total / rows) / rows) ** 0.2)


@compiled
def _partition(
    table: Floats, order: Ints, feature: int, threshold: float
) -> tuple[int, Ints, Ints]:
    """Move the left rows to the front of `table`; give their number and each side's `order`."""
    goes_left = table[:, feature] <= threshold
    cut = int(goes_left.sum())
    places = np.empty(len(table), np.int64)
    before = table.copy()
    lefts = 0
    for row in range(len(table)):
        places[row] = lefts if goes_left[row] else cut + row - lefts
        lefts += goes_left[row]
        for column in range(table.shape[1]):
            table[places[row], column] = before[row, column]
    left = np.empty((len(order), cut), np.int64)
    right = np.empty((len(order), len(table) - cut), np.int64)
    for column, ranked in enumerate(order):
        lefts = 0
        for rank, row in enumerate(ranked):
            if places[row] < cut:
                left[column, lefts] = places[row]
                lefts += 1
            else:
                right[column, rank - lefts] = places[row] - cut
    return cut, left, right
