import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.seismology.times import HOUR_US, MINUTE_US
from app.seismology.windows import largest_magnitudes, thresholds_reached
from tests.catalogs import events

minutes = st.lists(st.integers(0, 12).map(lambda n: 30 * n), max_size=12)


@given(minutes, minutes, st.sampled_from([1, 3]))
def test_a_window_holds_its_start_but_not_its_end(at, starts, hours):
    time_us, starts_us = (np.array(times, np.int64) * MINUTE_US for times in (at, starts))
    catalog = events(time_us, np.sin(np.arange(len(at))) - 2)
    windows = [catalog.between(start, start + hours * HOUR_US) for start in starts_us]
    expected = [max(window.magnitude, default=np.nan) for window in windows]
    np.testing.assert_array_equal(largest_magnitudes(catalog, starts_us, hours), expected)


def test_a_magnitude_on_a_threshold_reaches_it():
    magnitudes = np.array([np.nan, 2.29, 2.3, np.float32(2.8), 9.0])
    assert thresholds_reached(magnitudes, 23 * 0.1).tolist() == [0, 0, 1, 2, 10]
