"""How well forecasts turned out: their largest magnitudes, their counts and their places.

A window falls in one of eight classes: empty, or the half-magnitude bin of its largest event,
the last being Mc + 3 and above. Its score is the log of the probability given to that class.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.times import DAY_US, HOUR_US, WEEK_US
from app.seismology.windows import STEP, thresholds_reached

BASELINE = "etas"  # the model that every other is compared with
SCORED = 7  # thresholds, Mc to Mc + 3
STEPS_TO_LARGE = 3  # the scores for large events start at Mc + 1.5
MIN_ACTIVE_WINDOWS = 10
ERROR_RATE = 0.05  # of every interval and range
RELIABILITY_EDGES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1)

LONGEST_BLOCK_US = 30 * DAY_US
WANTED_BLOCKS = 12
MIN_BLOCKS = 4
RESAMPLES = 2000

VERDICT_BLOCK_US = WEEK_US
MIN_VERDICT_BLOCKS = 8
PRIOR_BLOCKS = 12  # tunes the boundary, which is tightest at about eight times as many blocks

Verdict = Literal["better", "worse"]


class Gain(BaseModel, frozen=True):
    """Nats per window that had an event, with a 95% interval from resampled blocks of time."""

    value: float
    low: float
    high: float
    verdict: Verdict | None = Field(
        None,
        description="Null until the evidence can bear one. It asks more than the interval does, "
        "since a running score is looked at again and again.",
    )


class Count(BaseModel, frozen=True):
    """How many windows were forecast to reach a magnitude, and how many did."""

    magnitude: float
    forecast: float
    observed: int


class CountScore(BaseModel, frozen=True):
    """Events at or above a magnitude, summed over the windows."""

    magnitude: float
    expected: float
    observed: int
    range_held: float = Field(description="The share of windows whose count was in the 95% range.")
    interval_score: float = Field(
        description="The range's mean width plus 40 times any miss, in log(1 + count). "
        "Lower is better."
    )


class ReliabilityBin(BaseModel, frozen=True):
    """Similar forecasts, pooled over the magnitudes: their mean, and the share that came true."""

    forecast: float
    observed: float
    cases: int


class ModelScore(BaseModel, frozen=True):
    gain_over_constant: Gain
    gain_over_etas: Gain | None = Field(description="Null where no ETAS forecast stood beside it")
    large_gain_over_constant: Gain | None = Field(description="Counting only Mc + 1.5 and above")
    large_gain_over_etas: Gain | None
    counts: list[Count]
    reliability: list[ReliabilityBin]


class Scores(BaseModel, frozen=True):
    """The constant forecast is the best one for the period, chosen with hindsight."""

    windows: int
    active_windows: int = Field(description="Windows with an event at or above Mc")
    models: dict[str, ModelScore] = Field(description="Empty when there is too little to score")


def score(
    starts_us: Ints,
    largest: Floats,
    exceedances: Mapping[str, Floats],
    *,
    mc: float,
    hours: int = 1,
) -> Scores:
    """Score each model's exceedance, `(windows, thresholds)`, whose column k is for Mc + k / 2.

    `largest` is each window's largest magnitude, NaN if it had no event.
    """
    classes = _classes(largest, mc)
    blocks, models = _Blocks(starts_us, hours), {}
    over_constant, over_etas = _gains(exceedances, classes, blocks, 0)
    large_over_constant, large_over_etas = _gains(exceedances, classes, blocks, STEPS_TO_LARGE)
    for name, gained in over_constant.items():
        models[name] = ModelScore(
            gain_over_constant=gained,
            gain_over_etas=over_etas.get(name),
            large_gain_over_constant=large_over_constant.get(name),
            large_gain_over_etas=large_over_etas.get(name),
            counts=counts(exceedances[name], largest, mc=mc),
            reliability=_reliability(exceedances[name][:, :SCORED], classes),
        )
    return Scores(windows=len(classes), active_windows=np.count_nonzero(classes), models=models)


def gain(
    starts_us: Ints,
    largest: Floats,
    ours: Floats,
    theirs: Floats,
    *,
    mc: float,
    hours: int = 1,
    large: bool = False,
) -> Gain | None:
    """The gain of one exceedance over another; None if there is too little to score."""
    pair, blocks = {"ours": ours, BASELINE: theirs}, _Blocks(starts_us, hours)
    return _gains(pair, _classes(largest, mc), blocks, STEPS_TO_LARGE if large else 0)[1].get(
        "ours"
    )


def mean_gain(times_us: Ints, differences: Floats, hours: int = 1) -> Gain | None:
    """The mean of differences in log score, one per event; None if there are too few."""
    blocks = _Blocks(times_us, hours)
    return blocks.gain(differences, len(times_us)) if blocks.suffice(len(times_us)) else None


def count_score(
    expected: Floats, low: Floats, high: Floats, observed: Ints, *, magnitude: float
) -> CountScore:
    """With the interval score of Gneiting and Raftery (2007). Each array has a value per window."""
    bottom, top, came = np.log1p([low, high, observed])
    miss = np.maximum(bottom - came, 0) + np.maximum(came - top, 0)
    return CountScore(
        magnitude=magnitude,
        expected=expected.sum(dtype=float),
        observed=int(observed.sum()),
        range_held=np.mean((low <= observed) & (observed <= high)),
        interval_score=np.mean(top - bottom + 2 / ERROR_RATE * miss),
    )


def log_scores(exceedance: Floats, classes: Ints) -> Floats:
    padded = np.pad(exceedance, ((0, 0), (1, 1)), constant_values=((0, 0), (1, 0)))
    rows = np.arange(len(classes))
    return np.asarray(np.log(np.maximum(padded[rows, classes] - padded[rows, classes + 1], 1e-12)))


def counts(exceedance: Floats, largest: Floats, *, mc: float) -> list[Count]:
    magnitudes = (mc + STEP * np.arange(exceedance.shape[1])).round(6)
    return [
        Count(
            magnitude=magnitude,
            forecast=chances.sum(),
            observed=np.count_nonzero(largest >= magnitude - MAGNITUDE_TOLERANCE),
        )
        for magnitude, chances in zip(magnitudes, exceedance.T, strict=True)
    ]


def verdict(sums: Floats) -> Verdict | None:
    """Whether differences in score, summed by block, show a gain or a loss however often one looks.

    This is the asymptotic confidence sequence of Waudby-Smith et al. (2024). It measures the
    spread from the blocks themselves, so a gain that comes from one sequence gives no verdict.
    """
    if (n := len(sums)) < MIN_VERDICT_BLOCKS:
        return None
    boundary = math.sqrt((1 + PRIOR_BLOCKS / n) * math.log((1 + n / PRIOR_BLOCKS) / ERROR_RATE**2))
    if abs(sums.mean()) <= boundary * sums.std(ddof=1) / math.sqrt(n):
        return None
    return "better" if sums.mean() > 0 else "worse"


class _Blocks:
    """Cases grouped in time, since those of one sequence or of one window are not independent."""

    def __init__(self, times_us: Ints, hours: int) -> None:
        elapsed_us = times_us - times_us.min(initial=2**62)

        def numbered(block_us: int) -> Ints:
            return np.unique(elapsed_us // block_us, return_inverse=True)[1]

        block_us = min(LONGEST_BLOCK_US, int(elapsed_us.max(initial=0)) // WANTED_BLOCKS + 1)
        self._resampled = numbered(max(block_us, hours * HOUR_US))
        self._judged = numbered(max(VERDICT_BLOCK_US, 2 * hours * HOUR_US))

    def suffice(self, cases: int) -> bool:
        return cases >= MIN_ACTIVE_WINDOWS and int(self._resampled.max()) + 1 >= MIN_BLOCKS

    def gain(self, differences: Floats, cases: int) -> Gain:
        sums = np.bincount(self._resampled, differences) / cases
        picks = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
        low, high = np.quantile(sums[picks].sum(axis=1), [ERROR_RATE / 2, 1 - ERROR_RATE / 2])
        by_block = np.asarray(np.bincount(self._judged, differences), float)
        said = None if low <= 0 <= high else verdict(by_block)
        return Gain(value=sums.sum(), low=low, high=high, verdict=said)


def _classes(largest: Floats, mc: float) -> Ints:
    return np.minimum(thresholds_reached(largest, mc), SCORED)


def _gains(
    exceedances: Mapping[str, Floats], classes: Ints, blocks: _Blocks, first: int
) -> tuple[dict[str, Gain], dict[str, Gain]]:
    """Each model's gain over a constant and over ETAS, counting from the threshold `first` up."""
    classes = np.maximum(classes - first, 0)
    active = int(np.count_nonzero(classes))
    if not blocks.suffice(active):
        return {}, {}
    logs = {name: log_scores(p[:, first:SCORED], classes) for name, p in exceedances.items()}

    def over(baseline: Floats) -> dict[str, Gain]:
        return {name: blocks.gain(own - baseline, active) for name, own in logs.items()}

    constant = np.log(np.bincount(classes)[classes] / len(classes))
    return over(constant), over(logs[BASELINE]) if BASELINE in logs else {}


def _reliability(exceedance: Floats, classes: Ints) -> list[ReliabilityBin]:
    exceedance = np.minimum(exceedance, 1)  # rounding can take a near certainty past 1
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
