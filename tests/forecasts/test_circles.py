import pytest

from app.regions import activation
from app.seismology.area import Area
from tests.forecasts.asking import NORCIA_CIRCLE, chances, column, forecast, mainshock
from tests.service import sqlite_only, store

pytestmark = sqlite_only


def test_a_circle_has_the_sequence_in_it_and_not_one_far_away(italy, client):
    store(italy, [mainshock()])
    whole, near = forecast(client), forecast(client, **NORCIA_CIRCLE)
    far = forecast(client, latitude=45.46, longitude=9.19, radius_km=40)
    assert 0.8 < column(near, "expected")[4] / column(whole, "expected")[4] <= 1
    assert column(far, "expected")[4] < 0.01 * column(near, "expected")[4]
    assert (near["driver"]["id"], far["driver"], whole["circle"]) == ("main", None, None)
    assert near["circle"] == {**NORCIA_CIRCLE, "covered": 1}
    assert "within 40 km of the chosen point (" in near["summary"]


def test_a_circle_around_the_whole_region_gives_the_regions_forecast(italy, client):
    around = forecast(client, hours=24, latitude=42, longitude=12, radius_km=1500)
    expected = column(forecast(client, hours=24), "expected")
    assert column(around, "expected") == pytest.approx(expected, rel=0.03)


def test_a_circle_across_the_edge_and_the_date_line_says_how_much_is_covered(service, client):
    activation.add(service, "fiji", Area.box(south=-25, north=-15, west=175, east=-175), 4.0)
    store(service, [mainshock(7.0, latitude=-20, longitude=179.95)])
    edge = forecast(client, latitude=-15, longitude=180, radius_km=100)
    assert edge["circle"]["covered"] == pytest.approx(0.5, abs=0.02)
    assert "of the circle that lies in the region is forecast" in edge["summary"]
    beyond = forecast(client, latitude=-20, longitude=-179.95, radius_km=150)
    assert chances(beyond)[5] > 0.7 * chances(forecast(client))[5]


def test_rows_have_counts_and_reach_a_magnitude_above_the_record(italy, client):
    store(italy, [mainshock(6.6)])
    rows = forecast(client, hours=37)["probabilities"]
    assert [row["magnitude"] for row in rows] == [1.5 + step / 2 for step in range(14)]
    for row in rows:
        low, high = row["range"]
        assert row["probability"] <= row["expected"]
        assert (low > 0, high > 0) == (row["probability"] > 0.975, row["probability"] > 0.025)
    assert rows[0]["range"][0] < rows[0]["expected"] < rows[0]["range"][1]


def test_a_bad_circle_or_length_is_refused_with_its_cause(italy, client):
    for query, cause in {
        "latitude=42&longitude=13": "needs all three of latitude, longitude and radius_km",
        "latitude=0&longitude=0&radius_km=50": "wholly outside the region",
        "latitude=95&longitude=13&radius_km=50": "latitude: must be from -90 to 90",
        "latitude=42&longitude=nan&radius_km=50": "longitude: must be from -180 to 180",
        "latitude=42&longitude=13&radius_km=0": "radius_km",
        "hours=8761": "hours",
        "hours=1.5": "hours",
    }.items():
        answer = client.get(f"/v1/forecast?{query}")
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), query
