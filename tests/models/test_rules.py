import math

import numpy as np
import pytest
from pydantic import ValidationError

from app.models.rules import Condition, Rule, Tally, fired


def rule(id, hits, magnitude_from, *conditions, **fields):
    return Rule(
        id=id,
        kind="next_hour",
        text="",
        conditions=[Condition(indicator=name, low=low) for name, low in conditions],
        magnitude_class="small" if magnitude_from < 2 else "large",
        magnitude_from=magnitude_from,
        magnitude_below=None,
        **vars(Tally.of_counts(hits, 66, 131, 10_000)),
        episodes=20,
        confidence_interval=(0.1, 0.9),
        qualifies=True,
        **fields,
    )


def test_a_rule_reads_in_plain_units():
    assert rule("a", 41, 3.5, ("events_6h", 20), ("largest_6h", 4.5)).reworded().text == (
        "20 or more events in the last 6 hours, the largest M4.5 or above: "
        "M3.5 or above in the next hour, 41 times of 66 (normally 1.3%)"
    )


def test_a_pretrained_rule_reads_in_a_regions_magnitudes_and_says_whose_record_it_has():
    conditions = ("sequence_events_1h", 10), ("sequence_third_6h", 2)
    assert rule("a", 41, 1, *conditions, record_from="other_regions").shifted(4.6).text == (
        "in the most active sequence, 10 or more events in the last hour, three events of M6.6 or "
        "above in the last 6 hours: M5.6 or above in the next hour, 41 times of 66 in other "
        "regions (normally 1.3%)"
    )


def test_the_surest_rule_of_each_class_is_the_strongest_and_comes_first():
    grades = {"weak": (9, 1, 2), "sure": (60, 1, 5), "unmet": (65, 1, 50), "large": (5, 3, 5)}
    rules = [rule(id, hits, m, ("events_1h", low)) for id, (hits, m, low) in grades.items()]
    firing = [(r.id, r.strongest) for r in fired(rules, {"events_1h": 7})]
    assert firing == [("large", True), ("sure", True), ("weak", False)]


def test_a_condition_includes_its_ends_and_excludes_the_unknown():
    condition = Condition(indicator="largest_1h", low=4.6, high=5.0)
    values = np.array([4.5, np.float32(4.6), 5.0, 5.1, math.nan])
    assert condition.holds(values).tolist() == [False, True, True, False, False]


def test_a_condition_on_an_unknown_indicator_is_refused():
    with pytest.raises(ValidationError, match="'moon' is not an indicator"):
        Condition(indicator="moon", low=1)


def test_a_tally_gives_the_first_published_rule_its_figures():
    """Martínez-Álvarez and others, table 1: it covers 4 events of 873, and 3 of the 53 large."""
    event = np.arange(873)
    tally = Tally.of_trials(met=event < 4, in_class=(event >= 1) & (event <= 53))
    assert (tally.confidence, round(tally.support, 3), round(tally.lift, 1)) == (0.75, 0.057, 12.4)


def test_a_tally_of_no_trials_has_no_shares():
    tally = Tally.of_trials(np.zeros(0, bool), np.zeros(0, bool))
    assert [tally.confidence, tally.base_rate, tally.lift, tally.support] == [None] * 4
