"""The linear model of one node of an M5P tree."""

import numpy as np

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.compiled import compiled

RIDGE = 1e-8
COLLINEAR = 1.5  # a standardised coefficient past this marks its feature as collinear


@compiled
def linear_model(table: Floats, allowed: Flags) -> tuple[Floats, float]:
    """Ridge regression with backward elimination by Akaike's criterion.

    `table` is `(rows, features + 1)` with the target last. The result is a coefficient for each
    feature with the intercept last, and the sum of squared errors.
    """
    rows, target = len(table), len(allowed)
    columns = np.append(np.flatnonzero(allowed), target)
    scores, means, spreads = _standardised(table, columns)
    gram = scores @ scores.T
    used = (spreads[:-1] > 0) & (spreads[-1] > 0)

    weights = _weights(gram, used)
    while used.any() and np.abs(weights).max() > COLLINEAR:
        used[np.abs(weights).argmax()] = False
        weights = _weights(gram, used)

    error = full_error = _squared_error(scores, weights)
    freedom = rows - used.sum() - 1
    akaike = freedom + 2.0 * (used.sum() + 1)
    while used.any():
        used[np.where(used, np.abs(weights), np.inf).argmin()] = False
        fewer = _weights(gram, used)
        fewer_error = _squared_error(scores, fewer)
        fewer_akaike = fewer_error / full_error * freedom + 2 * (used.sum() + 1)
        if not fewer_akaike < akaike:
            break
        weights, error, akaike = fewer, fewer_error, fewer_akaike

    model = np.zeros(target + 1)
    model[target] = means[-1]
    for i in np.flatnonzero(weights):
        model[columns[i]] = weights[i] * spreads[-1] / spreads[i]
        model[target] -= model[columns[i]] * means[i]
    return model, error * spreads[-1] ** 2


@compiled
def _standardised(table: Floats, columns: Ints) -> tuple[Floats, Floats, Floats]:
    """Standard scores `(columns, rows)`, means and sample deviations; zeros where constant."""
    rows = len(table)
    scores = np.empty((len(columns), rows))
    means, spreads = np.empty(len(columns)), np.empty(len(columns))
    for row in range(rows):
        for i, column in enumerate(columns):
            scores[i, row] = table[row, column] - table[0, column]  # exactly 0 if constant
    for i, column in enumerate(columns):
        series = scores[i]
        shift = series.mean()
        series -= shift
        means[i] = table[0, column] + shift
        spreads[i] = np.sqrt(series @ series / max(rows - 1, 1))
        if spreads[i] > 0:
            series /= spreads[i]
    return scores, means, spreads


@compiled
def _weights(gram: Floats, used: Flags) -> Floats:
    """Standardised coefficients of the `used` features."""
    kept, weights = np.flatnonzero(used), np.zeros(len(used))
    if len(kept):
        system = gram[kept][:, kept] + RIDGE * np.eye(len(kept))
        weights[kept] = np.linalg.solve(system, gram[-1][kept])
    return weights


@compiled
def _squared_error(scores: Floats, weights: Floats) -> float:
    residuals = scores[-1].copy()
    for i in np.flatnonzero(weights):
        for row in range(len(residuals)):
            residuals[row] -= weights[i] * scores[i, row]
    return float(residuals @ residuals)
