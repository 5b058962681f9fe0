import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.indicators import NAMES, Indicators
from app.seismology.magnitudes import b_positive, b_value, rolling_b_value
from app.seismology.splicing import Unchanged
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, WEEK_US
from tests.catalogs import events
from tests.planted import Seismicity

SPAN_US = 120 * DAY_US
AREA = Area.box(south=40, north=44, west=10, east=14)
CATALOG = Seismicity(AREA, 2.0, 4).simulate(0, SPAN_US, np.random.default_rng(3))
STARTS_US = np.append(np.arange(0, SPAN_US, 7 * HOUR_US), CATALOG.time_us[::9])


def built(catalog):
    return Indicators.of(catalog, mc=2.0, bin_width=0.1)


def named(indicators, start_us):
    return dict(zip(NAMES, indicators.at([start_us])[0], strict=True))


def test_with_no_events_counts_are_zero_and_the_rest_unknown():
    for name, value in named(built(Catalog.of()), 0).items():
        assert value == 0 if "events" in name or name == "omori_index" else np.isnan(value)


@pytest.mark.parametrize(("suffix", "hours"), [("1h", 1), ("6h", 6), ("24h", 24), ("7d", 168)])
def test_counts_and_largest_events_equal_a_direct_search(suffix, hours):
    values = built(CATALOG).at(STARTS_US)
    windows = [CATALOG.between(start - hours * HOUR_US, start).magnitude for start in STARTS_US]
    assert values[:, NAMES.index(f"events_{suffix}")].tolist() == [len(w) for w in windows]
    largest = [max(window, default=np.nan) for window in windows]
    np.testing.assert_array_equal(values[:, NAMES.index(f"largest_{suffix}")], largest)


def test_b_values_and_the_last_mainshock_carry_their_names():
    indicators = built(CATALOG)
    magnitude, mainshocks = CATALOG.magnitude, CATALOG[indicators.mainshocks.rows]
    slope, error = b_value(magnitude[-100:], 2.0, 0.1)
    expected = {
        "hours_since_event": (SPAN_US - CATALOG.time_us[-1]) / HOUR_US,
        "b_value": slope,
        "b_error": error,
        "b_positive": b_positive(magnitude[-100:], 2.0, 0.1)[0],
        "b_change": slope - b_value(magnitude[-200:-100], 2.0, 0.1)[0],
        "days_since_mainshock": (SPAN_US - mainshocks.time_us[-1]) / DAY_US,
        "mainshock_b_change": np.diff(rolling_b_value(mainshocks.magnitude, 50, 2.0, 0.1))[-1],
        "mainshock_magnitude": mainshocks.magnitude[-1],
        "recent_magnitude": magnitude[-100:].mean(),
        "usual_magnitude": magnitude[-1000:].mean(),
    }
    values = named(indicators, SPAN_US)
    assert {name: values[name] for name in expected} == pytest.approx(expected)


def test_the_most_active_sequence_leaves_out_events_elsewhere():
    """An M5 and its aftershocks across the date line, then a later M4.5 700 km away."""
    minutes, magnitude = [0, 100, 130, 140, 150, 170], [5.0, 3.5, 2.5, 3.0, 4.0, 4.5]
    longitude = [179.95, -179.95, 179.9, -179.9, 180, 173]
    catalog = events(np.multiply(minutes, MINUTE_US), magnitude, 20, longitude)
    values = named(built(catalog), 3 * HOUR_US)
    assert (values["largest_1h"], values["sequence_magnitude"]) == (4.5, 4.5)  # ten minutes old
    values = named(built(catalog[:-1] + events(170 * MINUTE_US, 2.5, 20, 173)), 3 * HOUR_US)
    assert {name[9:]: value for name, value in values.items() if name.startswith("sequence")} == {
        "magnitude": 5.0,
        "hours": 3,
        "events_1h": 3,
        "events_6h": 5,
        "largest_1h": 4.0,
        "third_1h": 2.5,
        "third_6h": 3.5,
    }


def test_a_swarm_is_more_active_than_a_larger_event_of_last_week():
    swarm = events(WEEK_US + np.arange(20) * MINUTE_US, 2.2, latitude=38)
    values = named(built(events(0, 5.0) + swarm), WEEK_US + HOUR_US // 2)
    assert (values["sequence_magnitude"], values["sequence_events_1h"]) == (2.2, 20)


def test_the_aftershock_index_integrates_omoris_law_over_the_next_hour():
    expected = 0.005 * np.exp(1.8 * 3) * np.log(3.05 / 2.05)
    index = named(built(events(0, 5.0)), 2 * HOUR_US)["omori_index"]
    assert index == pytest.approx(np.log1p(expected))


def test_events_at_or_after_a_start_change_nothing():
    for start_us, row in zip(STARTS_US, built(CATALOG).at(STARTS_US), strict=True):
        np.testing.assert_array_equal(built(CATALOG.between(None, start_us)).at([start_us])[0], row)


@given(st.integers(0, 2**32), st.sampled_from([1, 30, len(CATALOG)]))
def test_updates_equal_a_rebuild(seed, longest):
    rng = np.random.default_rng(seed)
    present = rng.random(len(CATALOG)) < rng.choice([0, 0.7])
    indicators = built(CATALOG[present])
    for _ in range(10):
        first = rng.integers(len(CATALOG))
        end = first + rng.integers(1, longest + 1)
        present[first:end] = rng.random(len(CATALOG))[first:end] < rng.choice([0, 0.5, 0.95])
        indicators.update(CATALOG[present], Unchanged(present[:first].sum(), present[end:].sum()))
        rebuilt = built(CATALOG[present])
        np.testing.assert_array_equal(indicators.mainshocks.rows, rebuilt.mainshocks.rows)
        np.testing.assert_array_equal(indicators.at(STARTS_US), rebuilt.at(STARTS_US))
