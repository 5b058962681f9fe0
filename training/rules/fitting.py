"""The three rule sets of a bundle: mined on one period, judged on the next."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from app.models.rules import Condition, Kind, MagnitudeClass, Rule, Tally
from app.models.trials import Trials
from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import Catalog
from app.seismology.indicators import INDICATORS, NAMES, Indicators
from app.seismology.times import DAY_US
from training.rules.evidence import chance_of, confidence_interval, number_episodes
from training.rules.miner import Box, best_short_box, intervals_between
from training.rules.text import rule_text

Magnitudes = tuple[float, float | None]  # a class: from, and below

MAINSHOCK_CLASSES = (0.0, 0.5, 1.4)  # above Mc; the paper's 3.0, 3.5 and 4.4
COMMONEST_HOURLY_CLASS = 0.2  # share of hours; a commoner class needs no rule

RISING = tuple(name for name in NAMES if name.startswith(("events", "largest")))
FALLING = ("hours_since_event", "b_value", "b_positive", "b_change")  # as activity rises
PAPER = ("days_since_mainshock", "mainshock_b_change", "mainshock_magnitude")
# A class gets at most one rule from each set of indicators. The first two sets make sure that a
# lone large event and a swarm of small ones each have a rule.
SOURCES: dict[Kind, tuple[tuple[str, ...], ...]] = {
    "next_hour": (("largest_1h",), ("events_1h",), ("events_6h", "largest_6h"), RISING + FALLING),
    "next_event": (PAPER,),
    "descriptive": (PAPER,),
}
BREAK_EVEN_LIFT = 5
CONDITION_COST = 0.05
MIN_MINED_HITS = 5
MAX_RULES = 8  # of one kind
MAX_OVERLAP = 0.5  # trials that two rules share, over those that either covers

EPISODE_GAP_US = 3 * DAY_US
MIN_EPISODES_WITH_HITS = 2
MAX_CHANCE = 1e-3
SHUFFLES = 3

_ONE_TWO_FIVE = np.outer(10.0 ** np.arange(-1, 5), [1, 2, 5]).ravel().round(1)
_ROUND_VALUES = {
    "events": np.union1d(_ONE_TWO_FIVE[_ONE_TWO_FIVE >= 1], [3, 15, 30, 150, 300]),
    "magnitude": np.arange(-3, 10, 0.5),
    "hours": _ONE_TWO_FIVE,
    "days": _ONE_TWO_FIVE,
}
_ROUND_B = np.arange(-20, 21) / 10
_ROUND_B_CHANGE = np.r_[-10:11, -20, -15, 15, 20] / 100


def fit_rules(
    catalog: Catalog, *, mc: float, bin_width: float, start_us: int, split_us: int, end_us: int
) -> list[Rule]:
    """Mine rules on `[start, split)` and take their statistics from `[split, end)`.

    `catalog` holds the region's events. Those before `start_us` serve as history.
    """
    catalog = catalog.between(None, end_us).reaching(mc)

    def trials(kind: Kind, indicators: Indicators, start_us: int, end_us: int) -> Trials:
        begun = Trials.of(kind, indicators, start_us, end_us)
        return begun[begun.settled_us <= end_us]

    def indicators_of(magnitude: Floats) -> Indicators:
        indicators = Indicators(mc=mc, bin_width=bin_width)
        indicators.update(replace(catalog, magnitude=magnitude))
        return indicators

    indicators, rng = indicators_of(catalog.magnitude), np.random.default_rng(0)
    rules: list[Rule] = []
    for kind in get_args(Kind):
        mined = trials(kind, indicators, start_us, split_us)
        held_out = trials(kind, indicators, split_us, end_us)
        # Declustering alone links one mainshock to the next: a large one hides the small events
        # after it. Shuffled magnitudes keep that link and lose any other.
        controls = [
            trials(kind, indicators_of(rng.permutation(catalog.magnitude)), start_us, end_us)
            for _ in range(SHUFFLES if kind == "next_event" else 0)
        ]
        judged = [_judge(kind, *found, held_out, controls) for found in _mine(kind, mined, mc)]
        for number, rule in enumerate(_distinct(judged, mined), start=1):
            rules.append(rule.model_copy(update={"id": f"{kind}-{number}"}))
    return rules


def _classes(kind: Kind, mined: Trials, mc: float) -> dict[MagnitudeClass, Magnitudes]:
    if kind != "next_hour":
        small, medium, large = (round(mc + above, 3) for above in MAINSHOCK_CLASSES)
        return {"small": (small, medium), "medium": (medium, large), "large": (large, None)}
    while mined.in_class(mc, None).sum() > COMMONEST_HOURLY_CLASS * len(mined.time_us):
        mc += 1
    small, medium, large = (round(mc + above, 3) for above in (0.0, 1.0, 2.0))
    return {"small": (small, None), "medium": (medium, None), "large": (large, None)}


def _mine(
    kind: Kind, mined: Trials, mc: float
) -> Iterator[tuple[MagnitudeClass, Magnitudes, tuple[Condition, ...]]]:
    """The best rule for each class and source."""
    for name, magnitudes in _classes(kind, mined, mc).items():
        in_class = mined.in_class(*magnitudes)
        if in_class.sum() < MIN_MINED_HITS:
            continue
        # A common class cannot reach that lift; the square root keeps its bar below 1.
        weights = in_class - min(BREAK_EVEN_LIFT * in_class.mean(), np.sqrt(in_class.mean()))
        for source in SOURCES[kind]:
            columns = [NAMES.index(indicator) for indicator in source]
            box = best_short_box(
                mined.values,
                weights,
                {column: _candidates(column, mined.values[in_class]) for column in columns},
                max_conditions=2 if kind == "next_hour" else 3,
                condition_cost=CONDITION_COST,
            )
            if box:
                outcomes = np.unique(mined.settled_us[box.covers(mined.values) & in_class])
                if len(outcomes) >= MIN_MINED_HITS:
                    yield name, magnitudes, _conditions(box)


def _distinct(rules: list[Rule], mined: Trials) -> list[Rule]:
    """A short set with no near-duplicates. It prefers rules that qualify, then larger classes."""
    kept: dict[Rule, Flags] = {}
    for rule in sorted(rules, key=lambda rule: (not rule.qualifies, -rule.magnitude_from)):
        met = mined.meeting(rule.conditions)
        if all((met & other).sum() <= MAX_OVERLAP * (met | other).sum() for other in kept.values()):
            kept[rule] = met
    return sorted(list(kept)[:MAX_RULES], key=rules.index)


def _candidates(column: int, class_values: Floats) -> Floats:
    """Intervals with round ends inside the class's range, or open ones.

    A `next_hour` interval is always open toward more activity, so that its rule still fires
    beyond anything that it was mined on.
    """
    name, unit = NAMES[column], INDICATORS[column].unit
    ends = _ROUND_VALUES.get(unit, _ROUND_B_CHANGE if name in PAPER else _ROUND_B)
    known = class_values[:, column][~np.isnan(class_values[:, column])]
    lows = np.sort(ends[ends <= known.max(initial=-np.inf)])[::-1]
    highs = np.sort(ends[ends >= known.min(initial=np.inf)])
    below, above = np.array([-np.inf]), np.array([np.inf])
    if name in RISING:
        return intervals_between(lows, above)
    if name in FALLING:
        return intervals_between(below, highs)
    # Open ends come first, and so win ties. The very first, open both ways, is no condition.
    return intervals_between(np.r_[below, lows], np.r_[above, highs])[1:]


def _conditions(box: Box) -> tuple[Condition, ...]:
    return tuple(
        Condition(
            indicator=NAMES[column],
            low=low if np.isfinite(low) else None,
            high=high if np.isfinite(high) else None,
        )
        for column, (low, high) in box.intervals.items()
    )


def _judge(
    kind: Kind,
    name: MagnitudeClass,
    magnitudes: Magnitudes,
    conditions: tuple[Condition, ...],
    held_out: Trials,
    controls: list[Trials],
) -> Rule:
    """A rule with its held-out record. It qualifies if that is clearly above the normal rate."""
    meets = held_out.meeting(conditions)
    tally, met = Tally.of_trials(meets, held_out.in_class(*magnitudes)), held_out[meets]
    hit = met.in_class(*magnitudes)
    episode = number_episodes(met.time_us, met.settled_us, EPISODE_GAP_US * (kind == "next_hour"))
    interval = confidence_interval(hit, episode)
    shuffled = [Tally.of_trials(c.meeting(conditions), c.in_class(*magnitudes)) for c in controls]
    to_beat = max([tally.base_rate or 0, *(control.confidence or 0 for control in shuffled)])
    return Rule(
        id=kind,  # numbered once the set is complete
        kind=kind,
        text=rule_text(kind, conditions, magnitudes, tally),
        conditions=conditions,
        magnitude_class=name,
        magnitude_from=magnitudes[0],
        magnitude_below=magnitudes[1],
        **tally.model_dump(),
        episodes=len(np.unique(episode)),
        confidence_interval=interval,
        qualifies=kind != "descriptive"
        and interval[0] > to_beat
        and len(np.unique(episode[hit])) >= MIN_EPISODES_WITH_HITS
        and chance_of(hit, met.settled_us, to_beat) < MAX_CHANCE,
    )
