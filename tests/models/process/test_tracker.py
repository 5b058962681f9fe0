"""What the process takes from a region's events, and what it must not."""

import numpy as np
import pytest

from app.models.live_catalog import LiveCatalog
from app.models.process import Parameters, Process
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, YEAR_US
from app.seismology.windows import Window
from tests.catalogs import START_US, events, simulated
from tests.models.process.following import (
    END_US,
    MAGNITUDES,
    following,
    forecast,
    process,
    quiet,
    shaken,
)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_arrival_and_withdrawal_equals_a_rebuild(seed):
    rng, live, whole = np.random.default_rng(seed), LiveCatalog(), simulated(300, seed=seed)
    whole = whole[(whole.time_us - START_US) // (30 * DAY_US) != 4]  # with a gap
    tracker, batch = following(live.catalog), rng.integers(6, size=len(whole))
    for step in range(6):
        removed = live.catalog[rng.random(len(live.catalog)) < 0.002]
        for unchanged in live.revise(whole[batch == step], removed):
            tracker.update(live.catalog, unchanged)
        for day in rng.integers(310, size=3):
            window = Window(START_US + int(day) * DAY_US, 24)
            rebuilt = following(live.catalog).forecast(window).probabilities(MAGNITUDES)
            np.testing.assert_array_equal(
                tracker.forecast(window).probabilities(MAGNITUDES), rebuilt
            )


def test_later_events_change_no_forecast():
    starts_us = START_US + np.arange(0, 200 * DAY_US, 7 * HOUR_US)
    earlier = quiet().between(None, int(starts_us[-1]))
    after_a_gap = earlier + simulated(30, per_day=50, mc=3, start_us=END_US)
    one, other = (
        following(each).series(starts_us, 5, MAGNITUDES) for each in (quiet(), after_a_gap)
    )
    np.testing.assert_array_equal(one, other)
    for at_us, chances in zip(starts_us[::97].tolist(), one.probability[::97], strict=True):
        alone = forecast(quiet().between(None, at_us), 5, at_us)
        assert alone.probabilities(MAGNITUDES) == pytest.approx(chances, rel=1e-9)


def test_a_forecast_stays_as_it_was_when_its_events_are_revised():
    tracker = following(shaken())
    held = tracker.forecast(Window(END_US, 24))
    before = held.density(42.8, 13.1)
    tracker.update(quiet()[::2])
    assert tracker.forecast(held.window).density(42.8, 13.1) < before / 10
    assert held.density(42.8, 13.1) == before


@pytest.mark.parametrize("b_value", [0.8, 1.3])
def test_the_b_value_and_background_are_learned_from_the_region(b_value):
    catalog = simulated(1500, per_day=8, productivity=0, b_value=b_value)
    tracker, at_us = following(catalog), START_US + 1500 * DAY_US
    assert tracker.b_value(at_us) == pytest.approx(b_value, abs=0.12)  # it leans toward 1
    # With no fit it expects some aftershocks even here, where there are none.
    assert 8 < tracker.forecast(Window(at_us, 24)).expected(1.5) < 12.5


def test_the_tail_goes_on_where_the_record_has_no_large_event():
    small = quiet()[quiet().magnitude < 3.05]
    four, five, six = forecast(small).expected([4.0, 5.0, 6.0])
    assert np.log10([four / five, five / six]) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("model", ["lstm", "etas"])
def test_a_deep_event_triggers_far_less_than_a_shallow_one(model):
    def added(depth_km):
        catalog = quiet() + events(END_US - HOUR_US, 5.8, depth_km=depth_km)
        return forecast(catalog, model=model).expected(4.0) - forecast(
            quiet(), model=model
        ).expected(4.0)

    assert added(480) < added(10) / 10


def test_a_small_event_far_away_leaves_a_sequence_as_it_was():
    area, far = (
        Area.box(south=36, north=47, west=6, east=19),
        events(END_US - MINUTE_US, 1.8, latitude=38.4),
    )
    before, after = (
        forecast(each, 1, area=area).probabilities(4.0) for each in (shaken(), shaken() + far)
    )
    assert after == pytest.approx(before, rel=0.02)


def test_an_event_from_decades_ago_does_not_make_the_years_between_a_silence():
    recent = simulated(2, per_day=30, start_us=END_US - 2 * DAY_US)
    for years, magnitude in (1, 1.5), (10, 3.0), (25, 5.0):
        longer = recent + events(END_US - years * YEAR_US, magnitude)
        assert forecast(longer).expected(3.0) == pytest.approx(
            forecast(recent).expected(3.0), rel=0.04
        )


def test_a_silence_that_nobody_observed_is_no_good_news():
    tracker, window = following(shaken()), Window(END_US + 12 * HOUR_US, 24)
    observed, unobserved = (tracker.forecast(window, known_until_us=us) for us in (None, END_US))
    assert unobserved.expected(4.0) > 1.2 * observed.expected(4.0)
    # A month with no event is a gap, without anyone's saying so.
    later = following(quiet()).background_per_day(END_US + 30 * DAY_US)
    assert later == pytest.approx(following(quiet()).background_per_day(END_US), rel=0.05)


def test_a_record_cut_far_above_mc_forecasts_larger_events_as_a_whole_one_does():
    whole = simulated(1000, per_day=8, start_us=END_US - 1000 * DAY_US)
    for catalog in whole, whole + events(END_US - MINUTE_US, 6.0):
        cut, uncut = (forecast(each).expected(4.0) for each in (catalog.reaching(3.0), catalog))
        assert 1 / 1.7 < cut / uncut < 1.7


def test_with_no_event_at_all_there_is_still_a_forecast():
    nothing = forecast(Catalog.of())
    assert 0 < nothing.probabilities(1.5) < 0.5
    assert nothing.driver() is None
    assert nothing.simulate(100, 0, 1.5)[1].magnitude.min() >= 1.5


def test_a_network_for_other_settings_is_refused():
    settings = process().parameters.settings.model_copy(update={"radii_km": (1.0, 10.0)})
    with pytest.raises(ValueError, match="network"):
        Process(Parameters(settings=settings), process().network)
