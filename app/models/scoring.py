"""How well forecasts of the largest magnitude turned out.

A window falls in one of eight classes: empty, or the half-magnitude bin of its largest event,
the last being Mc + 3 and above. Its score is the log of the probability given to that class.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, Field

from app.seismology.arrays import Floats, Ints
from app.seismology.times import DAY_US
from app.seismology.windows import counts_reaching, thresholds, thresholds_reached

SCORED = 7  # thresholds, Mc to Mc + 3
LARGE = 3  # the first threshold of the scores for large events, Mc + 1.5
MIN_ACTIVE_WINDOWS = 10
LONGEST_BLOCK_US = 30 * DAY_US
MIN_BLOCKS = 12
RESAMPLES = 2000
RELIABILITY_EDGES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1)


class Gain(BaseModel, frozen=True):
    """Nats per window that had an event, with a 95% interval from resampled blocks of time."""

    value: float
    low: float
    high: float


class Count(BaseModel, frozen=True):
    """How many windows were forecast to reach a magnitude, and how many did."""

    magnitude: float
    forecast: float
    observed: int


class ReliabilityBin(BaseModel, frozen=True):
    """Similar forecasts, pooled over the magnitudes: their mean, and the share that came true."""

    forecast: float
    observed: float
    cases: int


class ModelScore(BaseModel, frozen=True):
    gain_over_constant: Gain
    gain_over_etas: Gain
    large_gain_over_constant: Gain | None = Field(description="Counting only Mc + 1.5 and above")
    large_gain_over_etas: Gain | None
    counts: list[Count]
    reliability: list[ReliabilityBin]


class Scores(BaseModel, frozen=True):
    """The constant forecast is the best one for the period, chosen with hindsight."""

    windows: int
    active_windows: int = Field(description="Windows with an event at or above Mc")
    models: dict[str, ModelScore] = Field(description="Empty when too few windows had an event")


def score(
    starts_us: Ints, largest: Floats, exceedances: Mapping[str, Floats], *, mc: float
) -> Scores:
    """Score each model's exceedance, `(windows, thresholds)`; `etas` must be among them.

    `largest` is each window's largest magnitude, NaN if it had no event.
    """
    classes = np.minimum(thresholds_reached(largest, mc), SCORED)
    active = int(np.count_nonzero(classes))
    if active < MIN_ACTIVE_WINDOWS:
        return Scores(windows=len(classes), active_windows=active, models={})

    blocks = _time_blocks(starts_us)
    scored = {name: exceedance[:, :SCORED] for name, exceedance in exceedances.items()}
    gains = _gains(scored, classes, blocks)
    large_classes = np.maximum(classes - LARGE, 0)
    large = _gains({name: p[:, LARGE:] for name, p in scored.items()}, large_classes, blocks)
    models = {
        name: ModelScore(
            gain_over_constant=gains[name, "constant"],
            gain_over_etas=gains[name, "etas"],
            large_gain_over_constant=large.get((name, "constant")),
            large_gain_over_etas=large.get((name, "etas")),
            counts=counts(exceedance, largest, mc=mc),
            reliability=_reliability(exceedance, classes),
        )
        for name, exceedance in scored.items()
    }
    return Scores(windows=len(classes), active_windows=active, models=models)


def gain(
    starts_us: Ints, largest: Floats, ours: Floats, theirs: Floats, *, mc: float
) -> Gain | None:
    """The gain of one exceedance over another; None if too few windows had an event."""
    classes = np.minimum(thresholds_reached(largest, mc), SCORED)
    scored = {"ours": ours[:, :SCORED], "theirs": theirs[:, :SCORED]}
    return _gains(scored, classes, _time_blocks(starts_us)).get(("ours", "theirs"))


def log_scores(exceedance: Floats, classes: Ints) -> Floats:
    padded = np.pad(exceedance, ((0, 0), (1, 1)), constant_values=((0, 0), (1, 0)))
    rows = np.arange(len(classes))
    return np.asarray(np.log(np.maximum(padded[rows, classes] - padded[rows, classes + 1], 1e-12)))


def counts(exceedance: Floats, largest: Floats, *, mc: float) -> list[Count]:
    observed = counts_reaching(largest, mc)
    return [
        Count(magnitude=m, forecast=exceedance[:, k].sum(), observed=int(observed[k]))
        for k, m in enumerate(thresholds(mc)[:SCORED])
    ]


def _time_blocks(starts_us: Ints) -> Ints:
    """Number the windows by block of time. Hours of one sequence are not independent."""
    elapsed_us = starts_us - starts_us[:1]
    block_us = min(LONGEST_BLOCK_US, np.abs(elapsed_us).max(initial=0) // MIN_BLOCKS + 1)
    return np.unique(elapsed_us // block_us, return_inverse=True)[1]


def _gains(
    exceedances: Mapping[str, Floats], classes: Ints, blocks: Ints
) -> dict[tuple[str, str], Gain]:
    """Each model's gain over each other and a constant; none if too few windows had an event."""
    active = np.count_nonzero(classes)
    if active < MIN_ACTIVE_WINDOWS:
        return {}
    logs = {name: log_scores(exceedance, classes) for name, exceedance in exceedances.items()}
    logs["constant"] = np.log(np.bincount(classes)[classes] / len(classes))
    sums = {name: np.bincount(blocks, values) / active for name, values in logs.items()}
    size = len(sums["constant"])
    picks = np.random.default_rng(0).integers(size, size=(RESAMPLES, size))

    def with_interval(differences: Floats) -> Gain:
        low, high = np.quantile(differences[picks].sum(axis=1), [0.025, 0.975])
        return Gain(value=differences.sum(), low=low, high=high)

    return {(a, b): with_interval(sums[a] - sums[b]) for a in exceedances for b in sums}


def _reliability(exceedance: Floats, classes: Ints) -> list[ReliabilityBin]:
    came_true = classes[:, None] > np.arange(exceedance.shape[1])
    bins = [(low < exceedance) & (exceedance <= high) for low, high in pairwise(RELIABILITY_EDGES)]
    return [
        ReliabilityBin(
            forecast=exceedance[cases].mean(),
            observed=came_true[cases].mean(),
            cases=int(cases.sum()),
        )
        for cases in bins
        if cases.any()
    ]
