"""What a seismologist would expect of a forecast after a mainshock, and in a swarm."""

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import training.cli
from app.regions import activation
from app.seismology.area import Area
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.times import YEAR_US
from tests.forecasts.asking import chances, cluster, column, forecast, mainshock, swarm
from tests.service import NOW_US, report, sqlite_only, store

pytestmark = sqlite_only

VOLCANO = 40.83, 14.14


def test_a_small_event_far_away_leaves_an_aftershock_forecast_as_it_was(italy, client):
    client.post("/v1/events", json=report(5, id="main", magnitude=6.0, depth_km=9))
    before = chances(forecast(client))[4]
    client.post(
        "/v1/events", json=report(1, id="far", magnitude=1.8, latitude=38.6, longitude=14.9)
    )
    assert chances(forecast(client))[4] == pytest.approx(before, rel=0.02)


def test_a_swarm_with_no_history_makes_more_of_its_largest_likely(service, client):
    activation.add(service, "volcano", Area.box(south=40.6, north=41, west=13.9, east=14.4), 1.5)
    store(service, swarm(700, *VOLCANO))
    answer = forecast(client, hours=168)
    assert chances(answer)[3.5] > 0.8
    assert answer["data"]["status"] == "short_history"
    assert answer["driver"]


@pytest.mark.slow
def test_a_volcano_fitted_on_small_events_forecasts_a_swarms_larger_ones(service, client, tmp_path):
    quiet = cluster(164, NOW_US - 3 * YEAR_US, NOW_US - YEAR_US // 50, *VOLCANO, km=4)
    quiet = [event._replace(magnitude=min(event.magnitude, 3.0)) for event in quiet]
    store(service, quiet)
    (tmp_path / "quiet.csv").write_bytes(client.get("/v1/events/export").content)
    words = ["fit", str(tmp_path / "quiet.csv"), "--mc", "1.5", "--out", str(tmp_path / "v.bundle")]
    fitted = CliRunner().invoke(training.cli.commands, words)
    assert fitted.exit_code == 0, fitted.output
    client.put("/v1/regions/volcano/bundle", content=(tmp_path / "v.bundle").read_bytes())
    store(service, swarm(600, *VOLCANO))
    answer = forecast(client, hours=168)
    assert chances(answer)[3.5] > 0.8
    expected = column(answer, "expected")
    assert np.log10(expected[3.5] / expected[4.5]) == pytest.approx(1, abs=0.3)  # the b-value


def test_simulated_aftershocks_spread_as_far_east_as_north_near_the_pole(service, client):
    activation.add(service, "north", Area.box(south=65, north=75, west=0, east=30), 3.0)
    store(service, [mainshock(6.5, latitude=70, longitude=15)])
    rows = pl.read_csv(client.get("/v1/forecast/catalogs?hours=24&count=300").content)
    north_km = KM_PER_DEGREE * (rows["lat"] - 70).abs().median()
    east_km = KM_PER_DEGREE * np.cos(np.radians(70)) * (rows["lon"] - 15).abs().median()
    assert east_km == pytest.approx(north_km, rel=0.15)
