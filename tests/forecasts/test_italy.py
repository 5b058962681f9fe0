"""The real Italian catalog, served with the shipped bundle, which was fitted before 2013."""

import gzip
from contextlib import contextmanager

import polars as pl
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

import training.cli
from app.main import create_app
from app.service import open_service
from app.settings import Settings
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
    answer = client.get("/v1/forecast", params=query).json()
    return {row["magnitude"]: row["probability"] for row in answer["probabilities"]}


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
    options = f"--start 2016-08-01 --end 2016-12-01 --model {model} --hours {hours} --out"
    words = ["backtest", "italy", str(catalog), *options.split(), str(tmp_path / "out.csv")]
    assert CliRunner().invoke(training.cli.commands, words).exit_code == 0
    table = pl.read_csv(tmp_path / "out.csv")
    with running(folder) as client:
        for start, *expected in [
            *table.gather_every(29).rows(),
            *table.filter(start=NORCIA).rows(),
        ]:
            served = chances(client, at=start, model=model, hours=hours)
            assert list(served.values()) == pytest.approx(expected, abs=1e-5)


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
