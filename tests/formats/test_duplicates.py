from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.formats.duplicates import duplicates
from app.seismology.times import SECOND_US
from tests.feeds.stand_ins import quake


def report(id, second, magnitude=4.0, latitude=42.8, longitude=13.1):
    """The id's first letter is the agency."""
    return quake(id, int(second * SECOND_US), magnitude, latitude, longitude, source=id[0])


reports = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 90), st.sampled_from([3.0, 3.3, 5.0, None])),
    max_size=14,
).map(lambda rows: [report(f"{agency}{n}", s, m) for n, (agency, s, m) in enumerate(rows)])


def test_two_agencies_count_once_and_the_aftershock_survives():
    found = duplicates([report("a1", 0), report("b1", 1, 4.2, 42.836), report("a2", 8, 3.1)])
    assert found == {"b1": "a1"}


def test_each_of_two_close_earthquakes_takes_its_own_report():
    found = duplicates([report("a1", 0), report("a2", 4), report("b1", 1), report("b2", 3.5)])
    assert found == {"b1": "a1", "b2": "a2"}


@pytest.mark.parametrize(
    "other", [report("b", 20), report("b", 0, latitude=44), report("b", 2, 2.0), report("A", 0)]
)
def test_reports_far_apart_or_of_one_agency_stay_apart(other):
    assert duplicates([report("a", 0), other]) == {}


def test_a_great_earthquake_matches_across_the_date_line_despite_an_early_magnitude():
    found = duplicates([report("a", 0, 7.9, -37, 179.8), report("b", 6, 8.8, -37.2, -179.9)])
    assert found == {"b": "a"}


def test_a_regional_network_counts_before_the_relays_unless_it_has_no_magnitude():
    three = [quake(source, 0, source=source) for source in ("emsc", "usgs", "ingv")]
    assert duplicates(three) == {"emsc": "ingv", "usgs": "ingv"}
    three[2] = three[2]._replace(magnitude=None)
    assert duplicates(three) == {"emsc": "usgs", "ingv": "usgs"}


@given(reports)
def test_no_earthquake_holds_two_reports_of_one_agency_in_any_order(sent):
    found = duplicates(sent)
    assert found == duplicates(reversed(sent))
    assert not found.keys() & found.values()
    assert set(Counter((found.get(e.id, e.id), e.source) for e in sent).values()) <= {1}
