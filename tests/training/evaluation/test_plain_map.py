from dataclasses import replace

import numpy as np
import pytest

from app.seismology.area import Area
from app.seismology.grid import Grid
from app.seismology.times import HOUR_US
from tests.catalogs import APENNINES, events, simulated
from training.evaluation.plain_map import GENERIC, Pasts


def pasts(catalog, rows, grid):
    return Pasts(catalog, rows, catalog.time_us[rows] // HOUR_US * HOUR_US, grid, mc=1.5, hours=1)


@pytest.mark.parametrize(
    ("area", "cell_degrees"),
    [(APENNINES, 0.1), (Area.box(south=40, north=44, west=178, east=-178), 0.25)],
)
def test_the_shares_of_all_cells_sum_to_one(area, cell_degrees):
    grid = Grid.over(area, cell_degrees)
    latitude, longitude = (edges[:-1] + cell_degrees / 2 for edges in grid.edges)
    north, east = (each.ravel() for each in np.meshgrid(latitude, (longitude + 180) % 360 - 180))
    places = np.array([north, east])[:, [5, 120]] + cell_degrees / 20  # amid a tenth of a cell
    sources = events([0, HOUR_US], [4.0, 2.0], *places)
    catalog = sources + events(np.full(len(north), 5 * HOUR_US), 1.5, north, east)
    shares = np.exp(pasts(catalog, np.arange(2, len(catalog)), grid).log_shares(GENERIC))
    assert shares.sum() == pytest.approx(1, abs=0.003)


def test_a_fit_finds_the_clustering_that_there_is_and_no_other():
    catalog, grid = simulated(300), Grid.over(APENNINES, 0.1)
    order = np.random.default_rng(0).permutation(len(catalog))
    even = simulated(3000, productivity=0)[order]
    scattered = replace(catalog, latitude=even.latitude, longitude=even.longitude)
    gains = []
    for each in catalog, scattered:
        earlier, later = np.array_split(np.arange(len(each))[-600:], 2)
        scores = pasts(each, later, grid).log_shares(pasts(each, earlier, grid).fitted())
        gains.append(scores.mean() + np.log(grid.rows * grid.columns))
    assert gains[0] > 0.5
    assert -0.05 < gains[1] < 0.01
