import io

import numpy as np
import polars as pl
import pytest
import shapely
from fastapi.testclient import TestClient

from app.main import create_app
from app.regions import activation
from app.seismology.area import Area
from app.service import open_service
from tests.forecasts.asking import chances, column, forecast, mainshock
from tests.service import sqlite_only, store

pytestmark = sqlite_only

CSEP_COLUMNS = "lon0 lon1 lat0 lat1 depth0 depth1 mag0 mag1 rate flag".split()  # noqa: SIM905


@pytest.fixture
def shaken(italy):
    store(italy, [mainshock(latitude=42.85, longitude=13.15)])


def mapped(client, **query):
    return client.get("/v1/forecast/map", params=query).raise_for_status()


def simulated(client, **query):
    return client.get("/v1/forecast/catalogs", params=query).raise_for_status().content


def test_cells_sum_to_the_region_and_peak_at_the_sequence(shaken, client):
    answer = mapped(client, hours=24, magnitude=3).json()
    cells = np.array(answer["expected"], float)
    expected = column(forecast(client, hours=24), "expected")[3]
    assert np.nansum(cells) == pytest.approx(expected, rel=1e-5)
    assert (answer["total"], answer["cell_degrees"]) == (pytest.approx(expected), 0.1)
    row, east = np.unravel_index(np.nanargmax(cells), cells.shape)
    assert (answer["south"] + 0.1 * row, answer["west"] + 0.1 * east) == pytest.approx((42.8, 13.1))
    assert 0 < np.isnan(cells).mean() < 0.6  # Italy's outline is no box
    assert np.nanmin(cells) > 0


def test_every_format_has_the_same_cells_across_the_date_line(service, client):
    activation.add(service, "fiji", Area.box(south=-22, north=-18, west=178, east=-178), 4.0)
    store(service, [mainshock(7.0, latitude=-20.2, longitude=-179.7)])
    query = {"hours": 24, "magnitude": 5, "cell_degrees": 0.5}
    answer = mapped(client, **query).json()
    cells = np.ravel(answer["expected"])
    assert (answer["west"], answer["south"], len(cells)) == (178, -22, 64)

    collection = mapped(client, **query, format="geojson").json()
    shapes = [shapely.geometry.shape(each["geometry"]) for each in collection["features"]]
    assert [each["properties"]["expected"] for each in collection["features"]] == pytest.approx(
        cells
    )
    assert shapes[cells.argmax()].bounds == (-180, -20.5, -179.5, -20)
    assert all(shape.exterior.is_ccw and shape.area == 0.25 for shape in shapes)
    assert collection["data"] == answer["data"]

    text = mapped(client, **query, format="csep").content
    lines = pl.read_csv(text, has_header=False, separator=" ", new_columns=CSEP_COLUMNS)
    by_cell = lines.group_by("lon0", "lat0", maintain_order=True).agg(pl.sum("rate"))
    assert by_cell["rate"].to_list() == pytest.approx(cells, rel=1e-4)
    assert lines["mag0"][:3].to_list() == [5.0, 5.1, 5.2]
    above_m6 = column(forecast(client, hours=24), "expected")[6]
    assert lines.filter(pl.col("mag0") >= 6)["rate"].sum() == pytest.approx(above_m6, rel=1e-4)


def test_catalogs_give_the_served_chances_and_counts(shaken, client):
    count, answer = 4000, forecast(client, hours=6)
    rows = pl.read_csv(simulated(client, hours=6, count=count, magnitude=3))
    assert rows.columns == ["lon", "lat", "mag", "time_string", "depth", "catalog_id", "event_id"]
    assert rows["catalog_id"].unique(maintain_order=True).to_list() == list(range(count))
    times = rows["time_string"].drop_nulls()
    assert answer["start"][:-1] <= times.min() <= times.max() < answer["end"][:-1]
    for magnitude in 3, 4, 5:
        counts = np.bincount(rows.filter(pl.col("mag") >= magnitude)["catalog_id"], minlength=count)
        chance, error = chances(answer)[magnitude], 4 / np.sqrt(count)  # four standard errors
        assert (counts > 0).mean() == pytest.approx(
            chance, abs=error * np.sqrt(chance * (1 - chance)) + 1 / count
        )
        expected = column(answer, "expected")[magnitude]
        assert counts.mean() == pytest.approx(expected, abs=error * counts.std())
        low, high = column(answer, "range")[magnitude]
        assert ((low <= counts) & (counts <= high)).mean() > 0.935


def test_a_seed_gives_the_same_catalogs_on_every_replica(shaken, client, settings, clock):
    with open_service(settings, clock) as other, TestClient(create_app(other, jobs=[])) as replica:
        assert simulated(replica, seed=3) == simulated(client, seed=3) != simulated(client, seed=4)
        assert mapped(replica).content == mapped(client).content


def test_an_empty_catalog_is_a_row_with_only_its_id(italy, client):
    assert io.BytesIO(simulated(client, count=2, magnitude=9)).readlines()[1:] == [
        b",,,,,0,\n",
        b",,,,,1,\n",
    ]


def test_what_is_past_a_limit_is_refused_with_the_limit(shaken, client):
    for query, status, cause in [
        ("map?cell_degrees=0.001", 422, "the limits are 600,000"),
        ("map?cell_degrees=nan", 422, "cell_degrees"),
        ("map?cell_degrees=0.025&format=csep", 422, "limit of 2,500,000 lines"),
        ("map?magnitude=1", 422, "magnitude: must be from 1.5 to 9.5"),
        ("catalogs?magnitude=inf", 422, "magnitude: must be from 1.5 to 9.5"),
        ("catalogs?count=100000&hours=8760", 413, "the limit is 1,000,000"),
        ("catalogs?count=100001", 422, "count"),
        (f"catalogs?seed={2**64}", 422, "seed"),
    ]:
        answer = client.get(f"/v1/forecast/{query}")
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), query
