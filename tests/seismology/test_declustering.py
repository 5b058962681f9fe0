import numpy as np
import pytest

from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.declustering import KnownMainshocks, gardner_knopoff
from app.seismology.distances import distance_km
from app.seismology.times import DAY_US, YEAR_US
from tests.planted import Seismicity


def events(*rows):
    """Rows of days, latitude, longitude and magnitude."""
    days, latitude, longitude, magnitude = np.array(rows, float).T
    return Catalog.of(days * DAY_US, latitude, longitude, np.zeros(len(rows)), magnitude)


def known_mainshocks(catalog):
    known = KnownMainshocks()
    known.update(catalog)
    return known.rows.tolist()


@pytest.mark.parametrize(
    ("days", "north", "is_claimed"), [(143, 0.35, True), (145, 0.0, False), (1, 0.37, False)]
)
def test_an_m5_claims_40_km_for_144_days(days, north, is_claimed):
    catalog = events((0, 0, 0, 5.0), (days, north, 0, 3.0))
    assert gardner_knopoff(catalog).tolist() == [True, not is_claimed]
    assert known_mainshocks(catalog) == ([0] if is_claimed else [0, 1])


def test_a_foreshock_is_removed_only_in_hindsight():
    catalog = events((0, 42, 13, 4.0), (1, 42, 13, 6.0), (2, 42, 13, 6.0))
    assert gardner_knopoff(catalog).tolist() == [False, True, False]
    assert known_mainshocks(catalog) == [0, 1]


def test_windows_cross_the_date_line():
    catalog = events((0, -20, 179.95, 6.0), (1, -20, -179.95, 4.0))
    assert gardner_knopoff(catalog).tolist() == [True, False]
    assert known_mainshocks(catalog) == [0]


def test_no_events_have_no_mainshocks():
    assert len(gardner_knopoff(Catalog.of())) == 0
    assert known_mainshocks(Catalog.of()) == []


def test_known_mainshocks_equal_their_definition_on_a_simulated_catalog():
    area = Area.box(south=40, north=42, west=12, east=14)
    catalog = Seismicity(area, 2.0, 0.3).simulate(0, 4 * YEAR_US, np.random.default_rng(0))
    time_us, latitude, longitude, _, magnitude = catalog.columns
    assert magnitude.max() < 6.5  # where the time window changes its formula

    def claims(main, row):
        apart_km = distance_km(latitude[main], longitude[main], latitude[row], longitude[row])
        return (
            magnitude[main] >= magnitude[row]
            and apart_km <= 10 ** (0.1238 * magnitude[main] + 0.983)
            and time_us[row] - time_us[main] <= 10 ** (0.5409 * magnitude[main] - 0.547) * DAY_US
        )

    expected = []
    for row in range(len(catalog)):
        if not any(claims(main, row) for main in reversed(expected)):
            expected.append(row)
    assert known_mainshocks(catalog) == expected
