"""What a rule's hits are worth, given that trials come in sequences."""

import math

import numpy as np
from scipy.special import betainc, ndtri, stdtrit

from app.seismology.arrays import Flags, Ints

UPPER_QUANTILE = 0.975


def number_episodes(time_us: Ints, settled_us: Ints, gap_us: int) -> Ints:
    """Number trials from 0 by episode. A new one starts `gap_us` after the last was settled."""
    return np.cumsum(np.r_[False, time_us[1:] >= settled_us[:-1] + gap_us])[: len(time_us)]


def confidence_interval(hit: Flags, episode: Ints) -> tuple[float, float]:
    """Wilson's 95% interval for the share of hits, on an effective number of trials.

    That number comes from how far the share moves when one episode is left out (the jackknife),
    with Student's allowance where a few episodes dominate (after Korn and Graubard 1998). It is
    at most the number of trials, and at least their worth if each episode hits or misses as one.
    """
    if not len(hit):
        return 0.0, 1.0
    share, z = float(hit.mean()), float(ndtri(UPPER_QUANTILE))
    sizes, hits = np.bincount(episode), np.bincount(episode, hit)
    trials = _worth(sizes)
    if len(sizes) > 1 and 0 < share < 1:
        without_one = (hit.sum() - hits) / (len(hit) - sizes)
        variance = max((len(sizes) - 1) * float(without_one.var()), 1e-12)
        allowance = (z / float(stdtrit(max(trials - 1, 1), UPPER_QUANTILE))) ** 2
        trials = min(max(share * (1 - share) / variance * allowance, trials), len(hit))
    pull = z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def chance_of(hit: Flags, settled_us: Ints, rate: float) -> float:
    """The binomial chance of so many hits at `rate`. Trials that share an outcome count as one."""
    if not hit.any():
        return 1.0
    trials = _worth(np.unique(settled_us, return_counts=True)[1])
    hits = trials * float(hit.mean())
    return float(betainc(hits, trials - hits + 1, rate))


def _worth(sizes: Ints) -> float:
    """As how many independent trials count groups of identical ones (Kish 1965)."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())
