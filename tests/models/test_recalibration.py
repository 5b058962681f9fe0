import numpy as np
import pytest

from app.models.recalibration import MAX_FACTOR, RecalibratedEtas
from app.seismology.times import DAY_US, HOUR_US, WEEK_US, rounded_up
from tests.catalogs import START_US, events, simulated
from training.etas import fit_etas

MC, PER_DAY = 1.5, 6
FITTED_UNTIL_US = rounded_up(START_US + 1000 * DAY_US, WEEK_US)
FITTED = simulated(1010, per_day=PER_DAY, productivity=0).between(None, FITTED_UNTIL_US)
NOW_US = FITTED_UNTIL_US + 52 * WEEK_US


@pytest.fixture(scope="module")
def etas():
    return fit_etas(FITTED, mc=MC, start_us=START_US, end_us=FITTED_UNTIL_US)


def next_year(per_day=PER_DAY, **process):
    return simulated(
        364, per_day=per_day, seed=1, start_us=FITTED_UNTIL_US, productivity=0, **process
    )


def factors(etas, catalog, start_us=NOW_US):
    hazard = RecalibratedEtas(etas, mc=MC, silence_hours=40)
    hazard.update(catalog)
    return hazard.factors(np.array([start_us]))[0]


@pytest.mark.parametrize("share", [0.5, 1, 2])
def test_the_factors_find_a_planted_change_of_rate(etas, share):
    found = factors(etas, FITTED + next_year(share * PER_DAY))
    # Three standard errors of the sparser bin, and the pull of the prior.
    assert found[:2] == pytest.approx(share, rel=0.25)


def test_a_steeper_magnitude_distribution_raises_small_events_and_lowers_larger_ones(etas):
    found = factors(etas, FITTED + next_year(b_value=1.6))
    assert found[0] > 1.1
    assert found[2] < 0.5


def test_a_hole_in_the_record_is_not_taken_for_a_quiet_spell(etas):
    year = next_year()
    holed = year.between(None, NOW_US - 200 * DAY_US) + year.between(NOW_US - 5 * DAY_US, None)
    assert factors(etas, FITTED + holed)[:2] == pytest.approx(1, abs=0.2)


def test_with_no_event_in_the_past_year_nothing_is_scaled(etas):
    assert (factors(etas, FITTED, NOW_US + WEEK_US) == 1).all()
    assert (factors(etas, FITTED, START_US - 1) == 1).all()


def test_no_factor_passes_its_limit(etas):
    every_hour = events(np.arange(FITTED_UNTIL_US, NOW_US, HOUR_US), MC)
    assert factors(etas, FITTED + every_hour).max() == MAX_FACTOR
