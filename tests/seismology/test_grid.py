import numpy as np
import pytest

from app.errors import InvalidInput
from app.seismology.area import Area
from app.seismology.grid import Grid

ITALY = Area.box(south=33.95, north=48.1, west=5.1, east=20.2)


@pytest.mark.parametrize(
    ("area", "cell"),
    [
        (ITALY, 0.1),
        (Area.world(), 0.5),
        (Area.box(south=37.6, north=37.9, west=14.8, east=15.2), 0.002),
    ],
)
def test_the_usual_cell_suits_the_area_and_the_cells_add_up_to_it(area, cell):
    grid = Grid.over(area)
    assert grid.cell_degrees == cell
    assert (grid.covered * grid.row_km2[:, None]).sum() == pytest.approx(area.km2, rel=1e-3)


def test_edges_are_multiples_of_the_cell_and_belong_to_the_cell_above():
    grid = Grid.over(ITALY)
    assert (grid.west, grid.south, grid.covered[0, 0], grid.covered[1, 0]) == (5.1, 33.9, 0.5, 1)
    assert np.ravel(grid.cells(np.array([34.2]), np.array([5.4]))).tolist() == [3, 3]


def test_columns_run_over_the_date_line():
    grid = Grid.over(Area.box(south=-40, north=-35, west=179, east=-179), 0.5)
    assert grid.columns == 4
    assert grid.cells(np.full(2, -37.0), np.array([179.9, -179.9]))[1].tolist() == [1, 2]


def test_too_many_cells_are_refused_with_a_size_that_would_do():
    with pytest.raises(InvalidInput, match=r"600,000.*0\.5"):
        Grid.over(Area.world(), 0.1)
