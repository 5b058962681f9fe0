import numpy as np
import pytest

from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, to_us
from tests.catalogs import APENNINES, START_US, events, simulated
from tests.planted import Seismicity
from training.span import choose_span

CHANGE_US, END_US = START_US + 1500 * DAY_US, START_US + 3000 * DAY_US
STEADY = simulated(3000, per_day=1)


def thinned_before_the_change(kept) -> Catalog:
    return STEADY[kept | (STEADY.time_us >= CHANGE_US)]


@pytest.mark.parametrize(
    ("kept", "reason"),
    [
        (STEADY.magnitude >= 1.8, "mean magnitude of mainshocks went from"),
        (np.arange(len(STEADY)) % 3 == 0, "rate of events rose"),
    ],
)
def test_the_span_begins_where_the_network_changed(kept, reason):
    span = choose_span(thinned_before_the_change(kept), end_us=END_US)
    assert to_us(span.start) == pytest.approx(CHANGE_US, abs=95 * DAY_US)  # three periods
    assert reason in span.reason


def test_a_great_sequence_is_not_taken_for_a_change():
    process, rng = Seismicity(APENNINES, 1.5, 1), np.random.default_rng(0)
    catalog = STEADY + process.with_aftershocks(events(CHANGE_US, 7.0), END_US, rng)
    assert choose_span(catalog, end_us=END_US).events == len(catalog)


def test_a_historical_event_does_not_stretch_the_span():
    span = choose_span(events(START_US - 9000 * DAY_US, 6.0) + STEADY, end_us=END_US)
    assert (to_us(span.start), span.events) == (STEADY.time_us[0], len(STEADY))
    assert "empty from 1986" in span.reason
