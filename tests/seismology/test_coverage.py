import numpy as np
import pytest

from app.seismology.coverage import Coverage
from app.seismology.times import DAY_US, HOUR_US
from tests.catalogs import START_US, events, simulated


def day(number):
    return START_US + number * DAY_US


@pytest.mark.parametrize("per_day", [0.05, 1, 30])
def test_an_unbroken_record_has_no_gap_once_its_pace_is_known(per_day):
    catalog = simulated(int(1500 / per_day), per_day=per_day)
    gaps = Coverage.of(catalog, 1.5).gaps(int(catalog.time_us[-1]))
    assert not (gaps[:, 0] > catalog.time_us[30]).any()


def test_a_hole_is_a_gap_from_the_last_event_before_it_to_the_first_after():
    whole = simulated(300)
    before, after = whole.between(None, day(100)), whole.between(day(130), None)
    coverage, hole = Coverage.of(before + after, 1.5), [before.time_us[-1], after.time_us[0]]
    assert coverage.gaps(day(300)).tolist() == [hole]
    assert coverage.observed_us(day(300)) == day(300) - whole.time_us[0] - (hole[1] - hole[0])
    starts_us = np.array([day(-5), day(50), day(115), day(200)])
    assert coverage.unobserved(starts_us, 24, day(300)).tolist() == [True, False, True, False]
    # Within it, the gap is open; in its first hour it could not yet be known.
    assert coverage.gaps(day(115)).tolist() == [[hole[0] + 1, day(115)]]
    assert not len(coverage.gaps(hole[0] + HOUR_US))


def test_a_crowded_sequence_does_not_turn_the_usual_quiet_into_a_gap():
    quiet = simulated(400, per_day=1)
    sequence = simulated(3, per_day=2000, start_us=day(300), productivity=0)
    assert not len(Coverage.of(quiet + sequence, 1.5).gaps(day(400)))


def test_a_cut_file_is_told_from_a_few_large_events():
    whole = simulated(400, per_day=10)
    assert Coverage.of(whole, 1.5).cut(day(400)) is None
    assert Coverage.of(whole.reaching(3.0), 1.5).cut(day(400)) == 3.0
    assert Coverage.of(events([day(0), day(1)], [6.0, 5.0]), 1.5).cut(day(2)) is None
    joined = whole.between(None, day(390)).reaching(3.0) + whole.between(day(390), None)
    assert [Coverage.of(joined, 1.5).cut(day(n)) for n in (390, 392)] == [3.0, None]
