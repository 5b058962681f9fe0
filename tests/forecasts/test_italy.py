"""The real Italian catalog, served with the shipped bundle, which was fitted before 2013."""

import gzip
import math
from contextlib import contextmanager

import polars as pl
import pytest
from fastapi.testclient import TestClient
from scipy.stats import poisson
from typer.testing import CliRunner

import training.cli
from app.formats.reader import read_catalog
from app.main import create_app
from app.seismology.windows import largest_magnitudes
from app.service import open_service
from app.settings import Settings
from tests.forecasts.asking import column, forecast
from tests.service import HEADERS, KEY, FixedClock, report

pytestmark = pytest.mark.slow

NORCIA, QUIET = "2016-10-30T07:00:00Z", "2015-06-01T03:00:00Z"


@contextmanager
def running(folder):
    with (
        open_service(Settings(data_dir=folder, api_key=KEY), FixedClock()) as service,
        TestClient(create_app(service, jobs=[]), headers=HEADERS) as client,
    ):
        yield client


def fill(folder, bundle, catalog):
    with running(folder) as client:
        client.put("/v1/regions/italy/bundle", content=bundle.content).raise_for_status()
        client.post("/v1/events/import", content=catalog).raise_for_status()
    return folder


def chances(client, **query):
    return column(forecast(client, **query), "probability")


@pytest.fixture(scope="module")
def catalog(real_data):
    return real_data / "catalogs/italy.csv.gz"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, bundle, catalog):
    return fill(tmp_path_factory.mktemp("italy"), bundle, catalog.read_bytes())


def test_after_norcia_m4_is_twenty_times_likelier_and_a_rule_fires(folder):
    with running(folder) as client:
        assert chances(client, at=NORCIA)[4] >= 20 * chances(client, at=QUIET)[4]
        assert client.get("/v1/rules/fired", params={"at": NORCIA}).json()["rules"]


@pytest.mark.parametrize(("model", "hours"), [("lstm", 1), ("etas", 24)])
def test_served_probabilities_equal_the_backtests(folder, catalog, tmp_path, model, hours):
    options = f"--start 2016-08-01 --end 2016-12-01 --model {model} --hours {hours}"
    table = backtest(tmp_path, "italy", catalog, *options.split())
    with running(folder) as client:
        for start, *expected in [
            *table.gather_every(29).rows(),
            *table.filter(start=NORCIA).rows(),
        ]:
            served = chances(client, at=start, model=model, hours=hours)
            assert list(served.values())[: len(expected)] == pytest.approx(expected, abs=1e-5)


def test_events_at_or_after_the_time_asked_about_change_nothing(folder, bundle, catalog, tmp_path):
    header, *lines = gzip.decompress(catalog.read_bytes()).decode().splitlines()
    earlier = "\n".join([header, *(line for line in lines if line[:19] < NORCIA[:19])])
    with running(folder) as whole, running(fill(tmp_path, bundle, earlier)) as cut:
        for path in "/v1/forecast", "/v1/features", "/v1/rules/fired":
            answers = [client.get(path, params={"at": NORCIA}).json() for client in (whole, cut)]
            assert answers[0] == answers[1]


def test_now_is_stale_and_an_m5_5_counts_until_it_is_withdrawn_across_restarts(folder):
    with running(folder) as client:
        assert client.get("/v1/forecast").json()["data"]["status"] == "stale"
        before = chances(client)
        client.post("/v1/events", json=report(id="new", magnitude=5.5))
        raised = chances(client)
        assert raised[4] >= 3 * before[4]
    with running(folder) as client:
        assert chances(client) == raised
        client.delete("/v1/events/new")
        assert chances(client) == before
    with running(folder) as client:
        assert chances(client) == before


def backtest(tmp_path, *words):
    arguments = ["backtest", *map(str, words), "--out", str(tmp_path / "out.csv")]
    result = CliRunner().invoke(training.cli.commands, arguments)
    assert result.exit_code == 0, result.output
    return pl.read_csv(tmp_path / "out.csv")


def test_a_second_after_amatrice_aftershocks_are_near_certain(folder):
    with running(folder) as client:
        assert chances(client, at="2016-08-24T01:36:33Z")[4] > 0.8


def test_the_horizons_after_amatrice_are_those_of_one_process(folder):
    with running(folder) as client:
        day, week = (chances(client, at="2016-08-24T02:34Z", hours=h)[5] for h in (24, 168))
    # Omori's law puts over a third as many events in the next six days as in this one.
    assert math.log1p(-week) / math.log1p(-day) > 4 / 3


def test_a_deep_event_triggers_little(folder):
    with running(folder) as client:  # an M5.8 at 481 km, at 20:02
        before, after = (
            chances(client, at=f"2016-10-28T20:{m}Z", hours=24)[5] for m in ("00", "05")
        )
    assert after < 1.35 * before  # any large event lifts the region's tail a little


def test_the_week_after_norcia_is_far_above_normal(folder):
    with running(folder) as client:
        answer = forecast(client, at="2016-10-30T07:00:17Z", hours=168)
    low, high = column(answer, "range")[3]
    assert low <= 413 <= high  # what followed
    assert column(answer, "times_normal")[3] > 10
    assert answer["driver"]["place"].endswith("of Norcia")


def test_a_file_cut_at_m3_gives_about_the_same_chances(folder, bundle, real_data, tmp_path):
    cut = fill(tmp_path, bundle, (real_data / "catalogs/italy-ingv-m3.txt.gz").read_bytes())
    with running(folder) as whole, running(cut) as client:
        for magnitude in 4, 5:
            expected = chances(whole, at=NORCIA)[magnitude]
            assert chances(client, at=NORCIA)[magnitude] == pytest.approx(expected, rel=0.35)
        answer = forecast(client, at="2016-08-24T01:56Z")
    assert answer["data"]["status"] == "current"
    assert any("The record is cut at M3" in note for note in answer["data"]["notes"])


@pytest.mark.parametrize(
    ("name", "words", "hours", "magnitude"),
    [
        ("italy", "italy --start 2013-01-01 --end 2019-01-01", 168, 5.0),
        pytest.param(
            *("japan", "pretrained --mc 4.5 --start 2011-01-01 --end 2020-01-01", 1, 6.5),
            marks=pytest.mark.xfail(strict=True, reason="the model forecasts too many"),
        ),
    ],
)
def test_damaging_magnitudes_come_as_often_as_forecast(
    real_data, tmp_path, name, words, hours, magnitude
):
    bundle, *options = words.split()
    path = real_data / f"catalogs/{name}.csv.gz"
    windows = backtest(tmp_path, bundle, path, *options, "--hours", hours).gather_every(hours)
    starts_us = windows["start"].str.to_datetime(time_zone="UTC").dt.epoch("us").to_numpy()
    observed = (largest_magnitudes(read_catalog([path]), starts_us, hours) >= magnitude).sum()
    low, high = poisson.interval(0.95, windows[f"p_ge_{magnitude}"].sum())
    assert low <= observed <= high
