from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from app.models.rules import fired
from app.models.trials import Trials
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.indicators import NAMES, Indicators
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, YEAR_US
from tests.planted import Seismicity
from training.rules.fitting import fit_rules, pretrain_rules
from training.stretch import Stretch

SPLIT_US, END_US = 4 * YEAR_US, 6 * YEAR_US
SEISMICITY = Seismicity(Area.box(south=40, north=44, west=10, east=14), 2.0, 2, productivity=0.24)
CATALOG = SEISMICITY.simulate(0, END_US, np.random.default_rng(0))


def stretch(catalog, mc=2.0):
    return Stretch(catalog, mc, 0.1, 0, SPLIT_US, END_US)


def fit(catalog, inherited=()):
    return fit_rules(stretch(catalog), inherited)


def indicators_of(catalog, mc=2.0, bin_width=0.1):
    return Indicators.of(catalog, mc=mc, bin_width=bin_width)


def fired_at(rules, indicators, start_us):
    return fired(rules, dict(zip(NAMES, indicators.at([start_us])[0], strict=True)))


@pytest.fixture(scope="module")
def rules():
    return fit(CATALOG)


def test_hits_and_misses_equal_a_recount_of_the_held_out_hours(rules):
    starts_us = np.arange(SPLIT_US, END_US, HOUR_US)
    rows = [dict(zip(NAMES, row, strict=True)) for row in indicators_of(CATALOG).at(starts_us)]
    hourly = [rule for rule in rules if rule.kind == "next_hour"]
    assert hourly
    for rule in hourly[::3]:
        hours_reaching = set(CATALOG.reaching(rule.magnitude_from).time_us // HOUR_US)
        followed = np.array([start // HOUR_US in hours_reaching for start in starts_us])
        hit = followed[[rule.matches(row) for row in rows]]
        assert (rule.hits, rule.misses) == (hit.sum(), (~hit).sum())
        assert rule.lift == pytest.approx(hit.mean() / followed.mean())


def test_events_after_the_end_change_nothing(rules):
    later = SEISMICITY.simulate(END_US, END_US + YEAR_US, np.random.default_rng(1))
    assert fit(CATALOG + later) == rules


def test_the_held_out_period_shapes_no_condition(rules):
    other = SEISMICITY.simulate(SPLIT_US, END_US, np.random.default_rng(2))
    refitted = fit(CATALOG.between(None, SPLIT_US) + other)
    described = [
        [r.conditions for r in both if r.kind == "descriptive"] for both in (rules, refitted)
    ]
    assert described[0] == described[1] != []
    assert refitted != rules


def test_a_class_has_graded_rules_and_no_near_duplicates(rules):
    hours = Trials.of("next_hour", indicators_of(CATALOG), 0, SPLIT_US)
    graded = [r for r in rules if r.kind == "next_hour" and r.magnitude_from == 3 and r.qualifies]
    assert graded[0].confidence < 0.3 < 0.6 < graded[-1].confidence
    covers = [hours.meeting(rule.conditions) for rule in graded]
    assert all((a & b).sum() <= (a | b).sum() / 2 for a, b in combinations(covers, 2))


@pytest.fixture(scope="module")
def pretrained():
    """From two regions whose magnitudes lie three apart."""
    larger = replace(SEISMICITY, mc=5.0).simulate(0, END_US, np.random.default_rng(5))
    return pretrain_rules([stretch(CATALOG), stretch(larger, 5.0)])


def test_pretrained_rules_keep_their_confidence_in_a_region_with_another_mc(pretrained):
    unseen = replace(SEISMICITY, mc=3.3).simulate(0, END_US, np.random.default_rng(6))
    hours = Trials.of("next_hour", indicators_of(unseen, 3.3), 0, END_US)
    common = [r.shifted(3.3) for r in pretrained if r.qualifies and r.hits >= 20]  # within chance
    assert len(common) >= 2
    for rule in common:
        assert "in other regions" in rule.text
        followed = hours[hours.meeting(rule.conditions)].in_class(rule.magnitude_from, None)
        assert 0.5 < followed.mean() / rule.confidence < 2


def test_a_region_inherits_every_rule_and_gives_its_own_record_to_those_it_has_tried(pretrained):
    inherited = [rule.shifted(2.0) for rule in pretrained]
    assert fit(CATALOG[:20], inherited) == inherited
    rules = fit(SEISMICITY.simulate(0, END_US, np.random.default_rng(7)), inherited)
    records = {(r.conditions, r.magnitude_from): r.record_from for r in rules}
    assert {records[r.conditions, r.magnitude_from] for r in inherited} == {
        "region",
        "other_regions",
    }


@pytest.mark.parametrize(("count", "magnitude"), [(1, 9.0), (10_000, 2.0)])
def test_rules_fire_beyond_anything_they_were_mined_on(rules, count, magnitude):
    start_us = END_US + 30 * DAY_US
    times = start_us - MINUTE_US - np.arange(count) * (DAY_US // count)
    burst = Catalog.of(times, *np.full((count, 4), [42, 12, 10, magnitude]).T)
    assert fired_at(rules, indicators_of(CATALOG), start_us) == []
    kinds = {rule.kind for rule in fired_at(rules, indicators_of(CATALOG + burst), start_us)}
    assert kinds == {"next_hour"}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 6))]
)
@pytest.mark.parametrize(("degrees", "per_day"), [(8, 0.2), (8, 20), (0.3, 5)])
def test_no_rule_qualifies_on_a_poisson_catalog(seed, degrees, per_day):
    """In the small area, declustering alone makes the next mainshock depend on the last."""
    area = Area.box(south=40, north=40 + degrees, west=10, east=10 + degrees)
    poisson = Seismicity(area, 2.0, per_day, productivity=0)
    rules = fit(poisson.simulate(0, END_US, np.random.default_rng(seed)))
    assert rules
    assert [rule.text for rule in rules if rule.qualifies] == []


def test_a_planted_link_between_mainshocks_gives_a_next_event_rule_that_fires():
    world = Area.box(south=-60, north=60, west=-170, east=170)
    poisson = Seismicity(world, 2.0, 1, productivity=0)
    catalog = poisson.simulate(0, END_US, np.random.default_rng(0))
    after_a_lull = np.diff(catalog.time_us, prepend=0) > 2 * DAY_US
    rules = fit(replace(catalog, magnitude=catalog.magnitude + 1.5 * after_a_lull))
    (rule,) = [r for r in rules if r.kind == "next_event" and r.magnitude_class == "large"]
    assert rule.qualifies
    assert [condition.indicator for condition in rule.conditions] == ["days_since_mainshock"]


@pytest.mark.parametrize("count", [0, 1, 300])
def test_a_catalog_that_ends_before_the_split_has_no_rule_that_fires(count):
    assert not any(rule.qualifies for rule in fit(CATALOG[:count]))
