import numpy as np
import pytest

from app.models.forecaster import Forecaster
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, YEAR_US
from app.seismology.windows import Window, thresholds
from tests.catalogs import START_US, events, simulated

HISTORY = simulated(150, per_day=8)
NOW_US = START_US + 150 * DAY_US
LEVELS = thresholds(1.5)
NONE = Catalog.of()


def said(forecaster, start_us):
    """Every part of a forecast, as plain values."""
    window = Window(int(start_us), 1)
    chances = {m: forecaster.forecast(window, m).probabilities(LEVELS) for m in forecaster.models}
    return vars(forecaster.reading(window.start_us)) | chances


@pytest.mark.parametrize("seed", range(3))
def test_after_any_series_of_revisions_the_state_equals_a_rebuild(bundle, seed):
    rng = np.random.default_rng(seed)
    earlier = simulated(400, per_day=8, start_us=START_US - 400 * DAY_US)  # for changes far apart
    pool = earlier + HISTORY + HISTORY[::50] + events(HISTORY.time_us[::40], 2.0, depth_km=np.nan)
    held = rng.random(len(pool)) < 0.7
    forecaster = Forecaster(bundle, pool[held])
    for _ in range(15):
        flipped = np.zeros(len(pool), bool)
        flipped[rng.integers(rng.integers(len(pool)), len(pool), rng.choice([1, 3, 200]))] = True
        forecaster.revise(added=pool[flipped & ~held], removed=pool[flipped & held])
        held ^= flipped
        rebuilt = Forecaster(bundle, pool[held])
        for start_us in NOW_US, *rng.choice(pool.time_us, 5):
            np.testing.assert_equal(said(forecaster, start_us), said(rebuilt, start_us))


def test_scrambling_the_future_changes_no_earlier_forecast(bundle):
    rng, whole = np.random.default_rng(0), Forecaster(bundle, HISTORY)
    for start_us in *HISTORY.time_us[[0, 1, 128, 900]], START_US + 70 * DAY_US:
        future = events(start_us + rng.integers(0, 2, 50) * HOUR_US, rng.uniform(2, 7, 50))
        scrambled = Forecaster(bundle, HISTORY.between(None, start_us) + future)
        np.testing.assert_equal(said(scrambled, start_us), said(whole, start_us))
        assert said(scrambled, start_us + 1)["lstm"][3] > said(whole, start_us + 1)["lstm"][3]


def test_events_outside_the_area_or_below_mc_change_nothing(bundle):
    ignored = events(NOW_US - 1, 7.0, latitude=10.0) + events(NOW_US - 1, 1.4)
    with_them, without = Forecaster(bundle, HISTORY + ignored), Forecaster(bundle, HISTORY)
    np.testing.assert_equal(said(with_them, NOW_US), said(without, NOW_US))


def test_a_batch_gives_what_single_forecasts_give(bundle):
    forecaster, starts_us = Forecaster(bundle, HISTORY), np.arange(START_US, NOW_US, HOUR_US)
    for model, batch in forecaster.exceedance(starts_us, 24).items():
        for row in range(0, len(starts_us), 333):
            single = forecaster.forecast(Window(int(starts_us[row]), 24), model)
            assert single.probabilities(LEVELS) == pytest.approx(batch[row], abs=1e-6)


def swarm():
    rng = np.random.default_rng(0)
    return events(NOW_US - rng.integers(1, DAY_US, 10_000), 1.5 + rng.exponential(0.4, 10_000))


EXTREMES = {
    "an M9": (HISTORY + events(NOW_US - MINUTE_US, 9.0), NOW_US, (6.0, 9.0)),
    "a swarm": (HISTORY + swarm(), NOW_US, (3.0, 5.5)),
    "a year of silence": (HISTORY, NOW_US + YEAR_US, (1.5, 2.5)),
    "no events": (NONE, NOW_US, (1.5, 2.5)),
}


@pytest.mark.parametrize("case", EXTREMES)
@pytest.mark.parametrize("model", ["lstm", "etas"])
def test_far_outside_the_training_range_forecasts_stay_ordered_and_sensible(bundle, case, model):
    catalog, start_us, (least, most) = EXTREMES[case]
    forecaster = Forecaster(bundle, catalog)
    forecasts = [forecaster.forecast(Window(start_us, hours), model) for hours in (1, 3, 24, 168)]
    chances = np.array([forecast.probabilities(LEVELS) for forecast in forecasts])
    assert ((chances > 0) & (chances <= 1)).all()
    assert (np.diff(chances, axis=0) >= -1e-12).all()
    assert (np.diff(chances, axis=1) <= 1e-12).all()
    low, median, high = forecasts[0].largest([0.05, 0.5, 0.95])
    assert 1.5 <= low < median < high <= 9.5
    assert least < median < most
    assert 1.5 <= forecaster.reading(start_us).tree_magnitude <= 9


def test_with_no_history_the_forecast_is_near_normal_and_not_near_zero(bundle):
    (ratio,) = Forecaster(bundle, NONE).forecast(Window(NOW_US, 1)).times_normal([2.0])
    assert 0.3 < ratio < 1.5
