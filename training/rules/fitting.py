"""The three rule sets of a bundle: mined on one period, judged on the next.

Within this module magnitudes are counted from Mc, so that one rule can serve many regions.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import get_args

import numpy as np

from app.models.rules import Condition, Kind, MagnitudeClass, Provenance, Rule, Statement, Tally
from app.models.trials import Trials
from app.seismology.arrays import Flags, Floats
from app.seismology.indicators import BY_NAME
from app.seismology.sequences import MostActive
from app.seismology.times import DAY_US
from training.rules.evidence import chance_of, confidence_interval, number_episodes
from training.rules.miner import Box, best_short_box, intervals_between
from training.stretch import Stretch, pooled

Sources = Mapping[Kind, tuple[tuple[str, ...], ...]]

MAINSHOCK_CLASSES = (0.0, 0.5, 1.4)  # above Mc; the paper's 3.0, 3.5 and 4.4
_SMALL, _MEDIUM, _LARGE = MAINSHOCK_CLASSES
# Each class runs from one magnitude, to below another.
PAPER_CLASSES: dict[MagnitudeClass, tuple[float, float | None]] = {
    "small": (_SMALL, _MEDIUM),
    "medium": (_MEDIUM, _LARGE),
    "large": (_LARGE, None),
}
HOURLY_CLASSES: dict[MagnitudeClass, tuple[float, float | None]] = {
    "small": (1.0, None),
    "medium": (2.0, None),
    "large": (3.0, None),
}
GRADES = (0.03, 0.1, 0.3, 0.6, 0.85)  # the least confidence into which an hourly rule may grow
BREAK_EVEN_LIFT = 5  # no rule grows into less than this many times the class's share

# A class gets at most one rule per grade from each set of indicators. The first makes sure that a
# lone large event has a rule. The second grades the rarest hours, which two conditions would split
# into too few cases.
OF_ACTIVITY = (("sequence_largest_1h",), ("omori_index",), MostActive._fields)
REGION_WIDE = ("events_1h", "events_6h", "largest_6h", "b_value", "b_positive")
PAPER = ("days_since_mainshock", "mainshock_b_change", "mainshock_magnitude")
ONE_REGION: Sources = {
    "next_hour": (*OF_ACTIVITY, REGION_WIDE),
    "next_event": (PAPER,),
    "descriptive": (PAPER,),
}
# Without those that depend on how large or busy a region is.
ANY_REGION: Sources = {
    "next_hour": OF_ACTIVITY,
    "next_event": (PAPER[1:],),
    "descriptive": (PAPER[1:],),
}
FALLING = ("sequence_hours", "b_value", "b_positive")  # as activity rises
CONDITION_COST = 0.05
MIN_MINED_HITS = 3
MAX_OVERLAP = 0.5  # trials that two rules of a class share, over those that either covers

EPISODE_GAP_US = 3 * DAY_US
MIN_EPISODES_WITH_HITS = 2
MIN_OWN_EPISODES = 10  # before a region's own record takes the place of an inherited one
MAX_CHANCE = 1e-3
SHUFFLES = 3

_ONE_TWO_FIVE = np.outer(10.0 ** np.arange(-1, 5), [1, 2, 5]).ravel().round(1)
_ROUND_VALUES = {
    "events": np.union1d(_ONE_TWO_FIVE[_ONE_TWO_FIVE >= 1], [3, 15, 30, 150, 300]),
    "magnitude": np.arange(0, 10, 0.5),
    "hours": np.array([1.0, 2, 3, 6, 12, 24, 48]),
    "days": _ONE_TWO_FIVE,
}
_ROUND_INDEX = np.r_[0.1, 0.2, np.arange(0.5, 8, 0.5)]
_ROUND_B = np.arange(-20, 21) / 10
_ROUND_B_CHANGE = np.r_[-10:11, -20, -15, 15, 20] / 100


def pretrain_rules(stretches: Sequence[Stretch]) -> list[Rule]:
    """Rules for any region, mined on and judged by all of these. Shift them by a region's Mc."""
    rules = []
    for kind, sources in ANY_REGION.items():
        names = sorted(set(chain(*sources)))
        mined = pooled(stretch.earlier(kind, names) for stretch in stretches)
        judge = _Judge(kind, stretches, names, "other_regions")
        rules += _distinct([judge(found) for found in _mine(kind, sources, mined)], mined)
    return _numbered(rules)


def fit_rules(stretch: Stretch, inherited: Sequence[Rule] = ()) -> list[Rule]:
    """A region's rules: the `inherited` ones, in its own magnitudes, and those mined there.

    An inherited rule keeps its record until the region has seen enough to replace it. Beside
    inherited rules, a new hourly one needs as much, so that a lucky few hits never lead.
    """
    rules = []
    for kind, sources in ONE_REGION.items():
        earlier = [rule.shifted(-stretch.mc) for rule in inherited if rule.kind == kind]
        read = (condition.indicator for rule in earlier for condition in rule.conditions)
        names = sorted({*chain(*sources), *read})
        mined, judge = stretch.earlier(kind, names), _Judge(kind, [stretch], names, "region")
        own = [judge(found) for found in _mine(kind, sources, mined)]
        if earlier:
            own = [rule for rule in own if rule.episodes >= MIN_OWN_EPISODES]
        rules += _distinct(own, mined, [_better_known(rule, judge(rule)) for rule in earlier])
    return [rule.shifted(stretch.mc) for rule in _numbered(rules)]


def _better_known(inherited: Rule, own: Rule) -> Rule:
    """A rule with its record in the region, if that stands alone or contradicts the other."""
    (low, high), (own_low, own_high) = inherited.confidence_interval, own.confidence_interval
    stands = own.episodes >= MIN_OWN_EPISODES and (own.qualifies or not inherited.qualifies)
    is_no_news = low <= (own.base_rate or 0) and own.episodes > 0
    return own if stands or is_no_news or own_high < low or own_low > high else inherited


def _mine(kind: Kind, sources: Sequence[Sequence[str]], mined: Trials) -> Iterator[Statement]:
    """The best rule for each class, grade and source."""
    is_hourly = kind == "next_hour"
    trials = len(mined)
    if is_hourly:  # a rule is about activity, and most hours have none
        mined = mined[mined.values["sequence_events_6h"] > 0]
    for name, (low, below) in (HOURLY_CLASSES if is_hourly else PAPER_CLASSES).items():
        in_class = mined.in_class(low, below)
        if in_class.sum() < MIN_MINED_HITS:
            continue
        # A common class cannot reach that lift; the square root keeps its bar below 1.
        share = float(in_class.sum() / trials)
        bar = min(BREAK_EVEN_LIFT * share, share**0.5)
        grades = [grade for grade in GRADES if grade >= bar] if is_hourly else [bar]
        for source in sources:
            rows = np.column_stack([mined.values[indicator] for indicator in source])
            candidates = dict(enumerate(map(_candidates, source, rows[in_class].T)))
            for grade in grades:
                box = best_short_box(
                    rows,
                    in_class - grade,
                    candidates,
                    max_conditions=2 if is_hourly else 3,
                    condition_cost=CONDITION_COST,
                )
                hits = box.covers(rows) & in_class if box else slice(0)
                if box and len(np.unique(mined.settled_us[hits])) >= MIN_MINED_HITS:
                    yield Statement(
                        id=kind,  # numbered, and worded, once the set is complete
                        kind=kind,
                        text="",
                        conditions=_conditions(box, source),
                        magnitude_class=name,
                        magnitude_from=low,
                        magnitude_below=below,
                    )


def _distinct(rules: list[Rule], mined: Trials, given: Sequence[Rule] = ()) -> list[Rule]:
    """`given`, and those of `rules` that are no near-duplicates. The surer of two is kept."""

    def repeats(rule: Rule, met: Flags, other: Rule) -> bool:
        if rule.magnitude_from != other.magnitude_from or rule.qualifies > other.qualifies:
            return False
        also = mined.meeting(other.conditions)
        return bool((met & also).sum() > MAX_OVERLAP * (met | also).sum())

    kept = list(given)
    for rule in sorted(rules, key=lambda rule: (not rule.qualifies, -rule.confidence_interval[0])):
        met = mined.meeting(rule.conditions)
        if not any(repeats(rule, met, other) for other in kept):
            kept.append(rule)
    return kept


def _numbered(rules: list[Rule]) -> list[Rule]:
    """By kind, then class, then from the weakest up."""
    rules = sorted(rules, key=lambda rule: (rule.magnitude_from, rule.confidence or 0))
    return [
        rule.model_copy(update={"id": f"{kind}-{number}"}).reworded()
        for kind in get_args(Kind)
        for number, rule in enumerate((rule for rule in rules if rule.kind == kind), start=1)
    ]


def _candidates(name: str, class_values: Floats) -> Floats:
    """Intervals with round ends inside the class's range, or open ones.

    A `next_hour` interval is always open toward more activity, so that its rule still fires
    beyond anything that it was mined on.
    """
    unitless = {"omori_index": _ROUND_INDEX, "mainshock_b_change": _ROUND_B_CHANGE}
    ends = _ROUND_VALUES.get(BY_NAME[name].unit, unitless.get(name, _ROUND_B))
    known = class_values[~np.isnan(class_values)]
    lows = np.sort(ends[ends <= known.max(initial=-np.inf)])[::-1]
    highs = np.sort(ends[ends >= known.min(initial=np.inf)])
    below, above = np.array([-np.inf]), np.array([np.inf])
    if name in PAPER:
        # Open ends come first, and so win ties. The very first, open both ways, is no condition.
        return intervals_between(np.r_[below, lows], np.r_[above, highs])[1:]
    return intervals_between(below, highs) if name in FALLING else intervals_between(lows, above)


def _conditions(box: Box, names: Sequence[str]) -> tuple[Condition, ...]:
    return tuple(
        Condition(
            indicator=names[column],
            low=low if np.isfinite(low) else None,
            high=high if np.isfinite(high) else None,
        )
        for column, (low, high) in box.intervals.items()
    )


class _Judge:
    """Gives a rule its held-out record. It qualifies if that is clearly above the normal rate."""

    def __init__(
        self, kind: Kind, stretches: Sequence[Stretch], names: list[str], provenance: Provenance
    ) -> None:
        self._provenance, rng = provenance, np.random.default_rng(0)
        self._held_out = pooled(stretch.held_out(kind, names) for stretch in stretches)
        # Declustering alone links one mainshock to the next: a large one hides the small events
        # after it. Shuffled magnitudes keep that link and lose any other.
        self._controls = [
            pooled(_shuffled(stretch, rng).whole(kind, names) for stretch in stretches)
            for _ in range(SHUFFLES if kind == "next_event" else 0)
        ]

    def __call__(self, rule: Statement) -> Rule:
        def tally_of(trials: Trials) -> Tally:
            return Tally.of_trials(trials.meeting(rule.conditions), trials.in_class(*magnitudes))

        magnitudes = rule.magnitude_from, rule.magnitude_below
        tally = tally_of(self._held_out)
        met = self._held_out[self._held_out.meeting(rule.conditions)]
        hit, gap_us = met.in_class(*magnitudes), EPISODE_GAP_US * (rule.kind == "next_hour")
        episode = number_episodes(met.time_us, met.settled_us, gap_us)
        interval = confidence_interval(hit, episode)
        to_beat = max(
            [tally.base_rate or 0, *(tally_of(c).confidence or 0 for c in self._controls)]
        )
        return Rule(
            **{field: getattr(rule, field) for field in Statement.model_fields},
            **tally.model_dump(),
            episodes=len(np.unique(episode)),
            confidence_interval=interval,
            qualifies=rule.kind != "descriptive"
            and interval[0] > to_beat
            and len(np.unique(episode[hit])) >= MIN_EPISODES_WITH_HITS
            and chance_of(hit, met.settled_us, to_beat) < MAX_CHANCE,
            record_from=self._provenance,
        )


def _shuffled(stretch: Stretch, rng: np.random.Generator) -> Stretch:
    catalog = stretch.catalog.between(None, stretch.end_us).reaching(stretch.mc)
    return replace(stretch, catalog=replace(catalog, magnitude=rng.permutation(catalog.magnitude)))
