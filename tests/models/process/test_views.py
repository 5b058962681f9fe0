"""Chances, counts, maps, circles and catalogs are views of one process, so they agree."""

import numpy as np
import pytest
from scipy import stats

from app.errors import InvalidInput, TooLarge
from app.models.process.counts import count_quantiles
from app.models.process.equations import Rates
from app.seismology.area import Area, Circle
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.grid import Grid
from app.seismology.times import HOUR_US
from tests.catalogs import APENNINES, events
from tests.models.process.following import END_US, MAGNITUDES, forecast, process, quiet, shaken

CATALOGS = 4000
CASES = pytest.mark.parametrize(("catalog", "hours"), [(quiet, 24), (shaken, 1), (shaken, 168)])


def counts_of(ids, simulated, magnitude):
    return np.bincount(ids[simulated.magnitude >= magnitude - 1e-6], minlength=CATALOGS)


@CASES
def test_simulated_catalogs_have_the_served_chances_counts_and_ranges(catalog, hours):
    served, magnitudes = forecast(catalog(), hours), [3.0, 3.2, 4.0]
    ids, simulated = served.simulate(CATALOGS, 0, 3.0)
    assert APENNINES.contains(simulated.latitude, simulated.longitude).all()
    assert END_US <= simulated.time_us.min() <= simulated.time_us.max() < served.window.end_us
    views = served.probabilities, served.expected, served.count_quantiles
    for m, chance, mean, span in zip(magnitudes, *(v(magnitudes) for v in views), strict=True):
        counts = counts_of(ids, simulated, m)
        # Four standard errors each.
        assert (
            abs((counts > 0).mean() - chance) < 4 * np.sqrt(chance * (1 - chance) / CATALOGS) + 1e-3
        )
        assert abs(counts.mean() - mean) < 4 * counts.std() / np.sqrt(CATALOGS)
        assert (counts < span[0]).mean() < 0.035 > (counts > span[1]).mean()
        assert (counts <= span[0]).mean() > 0.015 < (counts >= span[1]).mean()


@CASES
def test_cells_sum_to_the_region_and_circles_to_their_cells(catalog, hours):
    served, grid = forecast(catalog(), hours), Grid.over(APENNINES, 0.01)
    cells = served.map(grid, MAGNITUDES)
    assert cells.min() > 0
    assert cells.sum(axis=(1, 2)) == pytest.approx(served.expected(MAGNITUDES))
    north, east = np.meshgrid(*(edges[1:] - 0.005 for edges in grid.edges), indexing="ij")
    for circle in Circle(42.8, 13.1, 20), Circle(42.5, 13.0, 500), Circle(41.6, 12.6, 40):
        inside = circle.contains(north.ravel(), east.ravel())
        # The region's edge is allowed for by approximation, the more roughly in a corner.
        tolerance = 0.03 if circle.latitude > 42 else 0.2
        assert served.within(circle).expected(1.5) == pytest.approx(
            cells[0].ravel()[inside].sum(), rel=tolerance
        )


def test_simulated_events_fall_where_the_map_expects_them():
    served, grid = forecast(shaken()), Grid.over(APENNINES, 0.1)
    _, simulated = served.simulate(CATALOGS, 1, 2.5)
    cells = np.zeros((grid.rows, grid.columns))
    np.add.at(cells, grid.cells(simulated.latitude, simulated.longitude), 1 / len(simulated))
    (expected,) = served.map(grid, 2.5) / served.expected(2.5)
    assert np.abs(cells - expected).sum() / 2 < 0.04


def test_a_seed_fixes_the_catalogs():
    one, same, other = (forecast(shaken()).simulate(5, seed, 1.5)[1] for seed in (3, 3, 4))
    np.testing.assert_equal(one.columns, same.columns)
    assert not np.array_equal(one.time_us, other.time_us)


def test_too_many_simulated_events_are_refused():
    with pytest.raises(TooLarge, match="limit is 1,000,000"):
        forecast(shaken(), 8760).simulate(10_000, 0, 1.5)


@pytest.mark.parametrize("model", ["lstm", "etas"])
def test_a_longer_window_holds_the_shorter_ones(model):
    day = forecast(shaken(), model=model)
    chances = [day.over(hours).probabilities(MAGNITUDES[2:]) for hours in (1, 5, 24, 168, 8760)]
    assert (np.diff(chances, axis=0) > 0).all()
    assert (np.diff(chances, axis=1) < 0).all()
    days = sum(day.over(24, 24 * n).expected(3.0) for n in range(7))
    assert days == pytest.approx(day.over(168).expected(3.0), rel=0.05)


@pytest.mark.parametrize("area", [Area.world(), Area.box(south=55, north=65, west=170, east=-170)])
def test_a_cloud_of_aftershocks_is_round_at_high_latitude_across_the_date_line(area):
    mainshock = events(END_US - HOUR_US, 7.8, latitude=60.0, longitude=180.0)
    served = forecast(mainshock, area=area, mc=4.0)
    _, simulated = served.simulate(1000, 0, 4.0)
    north_km = (simulated.latitude - 60) * KM_PER_DEGREE
    east_km = (simulated.longitude % 360 - 180) * KM_PER_DEGREE / 2
    assert np.median(np.abs(east_km)) == pytest.approx(np.median(np.abs(north_km)), rel=0.1)

    grid = Grid.over(area, 0.5)
    (cells,) = served.map(grid, 4.0)
    west, east = (cells[grid.cells(np.array([60.1]), np.array([x]))] for x in (179.4, -179.4))
    assert west == pytest.approx(east, rel=0.02)
    assert served.within(Circle(60, -179.9, 300)).expected(4.0) > 0.85 * served.expected(4.0)


def test_a_circle_says_how_much_of_it_is_covered_and_one_outside_is_refused():
    served = forecast(quiet())
    assert served.within(Circle(42.5, 14.0, 20)).covered == pytest.approx(0.5, abs=0.01)
    with pytest.raises(InvalidInput, match="wholly outside"):
        served.within(Circle(45, 13, 50))


def test_the_driver_is_the_mainshock_and_quiet_times_have_none():
    aftershock = events(END_US - HOUR_US // 60, 3.9, latitude=42.82)
    assert forecast(shaken() + aftershock).driver().magnitude == 5.5
    assert forecast(quiet()).driver() is None


@pytest.mark.parametrize("mean", [0.3, 6.0, 40.0, 3000.0])
def test_ranges_are_those_of_a_poisson_count_with_a_lognormal_mean(mean):
    rates, levels = (
        Rates(np.array([[mean]]), np.zeros((1, 1)), np.array([0.8])),
        np.array([0.025, 0.5, 0.975]),
    )
    factors = stats.lognorm(0.8, scale=np.exp(-0.32)).ppf(np.linspace(0, 1, 2001)[1::2])
    counts = np.unique(np.geomspace(1, 20 * mean + 20, 1500).round()) - 1
    exact = counts[
        stats.poisson.cdf(counts[:, None], mean * factors).mean(axis=1).searchsorted(levels)
    ]
    (found,) = count_quantiles(process().equations, rates, np.ones((1, 1)), levels)
    assert found == pytest.approx(exact, rel=0.08)  # large counts are interpolated
