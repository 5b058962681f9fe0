"""Martínez-Álvarez and others, "Computational Intelligence Techniques for Predicting Earthquakes".

Each mainshock has the attributes `dt` (years since the previous one), `db` (the change of the
b-value that it caused) and `Mp` (the previous magnitude). The target is its own magnitude.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.errors import InvalidInput
from app.models.tree import ModelTree
from app.seismology.area import Area
from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.declustering import gardner_knopoff
from app.seismology.magnitudes import rolling_b_value
from app.seismology.times import YEAR_US
from training.rules.miner import Box, mine_class
from training.tree.fitting import fit_tree

PUBLISHED = {
    **{"rows": 873, "correlation": 0.67, "mae": 0.26, "rmse": 0.35},
    **{"large_confidence": 0.808, "large_support": 0.264, "large_lift": 13.3},
    **{"medium_confidence": 0.76, "medium_support": 0.25, "medium_lift": 1.9},
    **{"small_confidence": 0.857, "small_support": 0.097, "small_lift": 1.7},
}
ATTRIBUTES = ("dt", "db", "Mp")
CLASSES = ("small", "medium", "large")
B_WINDOW = 50
FOLDS = 10
MIN_ROWS = 3 * FOLDS
BREAK_EVEN = 0.7  # the least confident published rule has 70.6%
MAX_WIDTHS = (0.33, 0.1, 0.5)  # the widest published dt and db; for Mp, the small class's width


class PaperRule(NamedTuple):
    box: Box
    hits: int
    covered: int
    confidence: float
    support: float  # the share of its class that it covers
    lift: float


@dataclass(frozen=True)
class Run:
    """The paper's methods on one table. `predicted` comes from trees that had not seen the row."""

    rows: Floats
    magnitudes: Floats
    members: dict[str, Flags]
    rules: dict[str, list[PaperRule]]
    tree: ModelTree
    predicted: Floats
    flagged: dict[str, Flags]  # by a class's rules that were mined without the row

    def figures(self) -> dict[str, float]:
        errors = self.predicted - self.magnitudes
        with np.errstate(invalid="ignore"):
            correlation = np.corrcoef(self.predicted, self.magnitudes)[0, 1]
        found = {
            "rows": len(errors),
            "correlation": float(correlation),
            "mae": float(np.abs(errors).mean()),
            "rmse": math.sqrt(np.mean(errors**2)),
            "rmse_of_mean": float(self.magnitudes.std()),
        }
        for name, rules in self.rules.items():
            found[f"{name}_confidence"] = _mean([rule.confidence for rule in rules])
            found[f"{name}_support"] = math.fsum(rule.support for rule in rules)
            found[f"{name}_lift"] = _mean([rule.lift for rule in rules])
            outcomes = self.members[name][self.flagged[name]]
            found[f"{name}_confidence_ten_fold"] = _mean(outcomes.tolist())
        return found


def reproduce(
    catalog: Catalog, area: Area, limits: tuple[float, float, float], seed: int
) -> dict[str, Run]:
    """The run as published (`ours`) and two controls. `limits` are where CLASSES begin."""
    threshold = limits[0]
    events = catalog.inside(area).reaching(threshold)
    mainshocks = events[gardner_knopoff(events)]
    if len(mainshocks) < B_WINDOW + MIN_ROWS:
        raise InvalidInput(
            f"{len(events):,} of {len(catalog):,} events lie in the area and reach M{threshold:g}, "
            f"and {len(mainshocks)} of them are mainshocks; the method needs "
            f"{B_WINDOW + MIN_ROWS}. Choose another --area (such as: --area all) or --threshold."
        )
    rng = np.random.default_rng(seed)
    rows, magnitudes = attributes(mainshocks, threshold)
    shuffled = replace(mainshocks, magnitude=rng.permutation(mainshocks.magnitude))
    in_advance = rows.copy()
    in_advance[:, 1] = [np.nan, *rows[:-1, 1]]
    tables = {
        "ours": (rows, magnitudes),
        "shuffled": attributes(shuffled, threshold),
        "in_advance": (in_advance, magnitudes),
    }
    folds = rng.permutation(len(rows)) % FOLDS
    return {name: _run(*table, limits, folds) for name, table in tables.items()}


def figures(runs: dict[str, Run]) -> dict[str, dict[str, float]]:
    return {"published": PUBLISHED} | {name: run.figures() for name, run in runs.items()}


def attributes(mainshocks: Catalog, threshold: float) -> tuple[Floats, Floats]:
    """ATTRIBUTES and magnitude of each event that has a b-value before it."""
    magnitudes = mainshocks.magnitude
    b = rolling_b_value(magnitudes, B_WINDOW, threshold, 0.0)
    rows = np.column_stack([np.diff(mainshocks.time_us) / YEAR_US, np.diff(b), magnitudes[:-1]])
    return rows[B_WINDOW - 1 :], magnitudes[B_WINDOW:]


def _run(rows: Floats, magnitudes: Floats, limits: tuple[float, float, float], folds: Ints) -> Run:
    classes = np.digitize(magnitudes + MAGNITUDE_TOLERANCE, limits[1:])
    members = {name: classes == number for number, name in enumerate(CLASSES)}
    predicted = np.zeros(len(rows))
    flagged = {name: np.zeros(len(rows), bool) for name in CLASSES}
    for fold in range(FOLDS):
        seen = folds != fold
        predicted[~seen] = fit_tree(rows[seen], magnitudes[seen], ATTRIBUTES).predict(rows[~seen])
        for name in CLASSES:
            for rule in _mine(rows[seen], members[name][seen]):
                flagged[name] |= rule.box.covers(rows) & ~seen
    rules = {name: _mine(rows, members[name]) for name in reversed(CLASSES)}
    tree = fit_tree(rows, magnitudes, ATTRIBUTES)
    return Run(rows, magnitudes, members, rules, tree, predicted, flagged)


def _mine(rows: Floats, in_class: Flags) -> list[PaperRule]:
    rules, size = [], int(in_class.sum())
    for box in mine_class(rows, in_class, break_even=BREAK_EVEN, disjoint=2, max_widths=MAX_WIDTHS):
        outcomes = in_class[box.covers(rows)]
        hits, confidence = int(outcomes.sum()), float(outcomes.mean())
        lift = confidence * len(rows) / size
        rules.append(PaperRule(box, hits, len(outcomes), confidence, hits / size, lift))
    return rules


def _mean(values: list[float]) -> float:
    return sum(values) / len(values) if values else math.nan
