from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations

import numpy as np
import pytest

from app.formats.reader import read_catalog
from app.models.rules import Condition, Tally, fired
from app.models.trials import Trials
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.indicators import NAMES, Indicators
from app.seismology.simulation import Seismicity
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, YEAR_US, to_us
from training.rules.fitting import fit_rules
from training.rules.text import rule_text

SPLIT_US, END_US = 4 * YEAR_US, 6 * YEAR_US
SEISMICITY = Seismicity(Area.box(south=40, north=44, west=10, east=14), 2.0, 2, productivity=0.24)
CATALOG = SEISMICITY.simulate(0, END_US, np.random.default_rng(0))


def fit(catalog):
    return fit_rules(catalog, mc=2.0, bin_width=0.1, start_us=0, split_us=SPLIT_US, end_us=END_US)


def indicators_of(catalog, mc=2.0, bin_width=0.1):
    indicators = Indicators(mc=mc, bin_width=bin_width)
    indicators.update(catalog)
    return indicators


def fired_at(rules, indicators, start_us):
    return fired(rules, dict(zip(NAMES, indicators.at([start_us])[0], strict=True)))


@pytest.fixture(scope="module")
def rules():
    return fit(CATALOG)


def test_a_rule_reads_in_plain_units():
    conditions = (
        Condition(indicator="events_6h", low=20),
        Condition(indicator="largest_6h", low=4.5),
    )
    trial = np.arange(10_000)
    tally = Tally.of_trials(met=trial < 66, in_class=(trial >= 25) & (trial < 156))
    assert rule_text("next_hour", conditions, (3.5, None), tally) == (
        "20 or more events in the last 6 hours, the largest M4.5 or above: "
        "M3.5 or above in the next hour, 41 times of 66 (normally 1.3%)"
    )


def test_hits_and_misses_equal_a_recount_of_the_held_out_hours(rules):
    starts_us = np.arange(SPLIT_US, END_US, HOUR_US)
    rows = [dict(zip(NAMES, row, strict=True)) for row in indicators_of(CATALOG).at(starts_us)]
    hourly = [rule for rule in rules if rule.kind == "next_hour"]
    assert hourly
    for rule in hourly:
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


def test_a_set_is_short_and_has_no_near_duplicates(rules):
    hours = Trials.of("next_hour", indicators_of(CATALOG), 0, SPLIT_US)
    covers = [hours.meeting(rule.conditions) for rule in rules if rule.kind == "next_hour"]
    assert 2 <= len(covers) <= 8
    assert all((a & b).sum() <= (a | b).sum() / 2 for a, b in combinations(covers, 2))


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


@pytest.mark.slow
def test_italian_rules_keep_their_lift_in_the_six_years_after_the_fit(real_data):
    catalog = read_catalog([real_data / "catalogs" / "italy.csv.gz"])
    start, split, end, last = (
        to_us(datetime(y, 1, 1, tzinfo=UTC)) for y in (2006, 2011, 2013, 2019)
    )
    rules = fit_rules(catalog, mc=1.5, bin_width=0.01, start_us=start, split_us=split, end_us=end)
    indicators = indicators_of(catalog, 1.5, 0.01)
    hours, lifts = Trials.of("next_hour", indicators, end, last), []
    for rule in rules:
        if rule.kind == "next_hour" and rule.qualifies:
            followed = hours.in_class(rule.magnitude_from, None)
            lifts.append(followed[hours.meeting(rule.conditions)].mean() / followed.mean())
    assert sum(lift >= 5 for lift in lifts) >= 3
    assert fired_at(rules, indicators, to_us(datetime(2016, 10, 30, 7, tzinfo=UTC)))
    assert not fired_at(rules, indicators, to_us(datetime(2015, 6, 1, 3, tzinfo=UTC)))
