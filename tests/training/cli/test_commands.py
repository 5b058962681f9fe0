import json

import polars as pl
import pytest
from typer.testing import CliRunner

from app.errors import InvalidInput, NotFound
from app.formats import writers
from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.seismology.times import DAY_US, to_iso
from app.seismology.windows import Window, thresholds
from app.service import open_service
from app.settings import Settings
from tests.catalogs import START_US, simulated
from tests.service import simulated_events, store
from training.cli import commands

CATALOG = simulated(1000, per_day=1)  # runs past 2013, where the shipped bundle's span ends


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUAKECAST_DATA_DIR", "data")
    table = pl.DataFrame(vars(CATALOG)).with_columns(writers.iso_time("time_us"))
    table.rename({"time_us": "time"}).write_csv("catalog.csv")
    return lambda words: CliRunner().invoke(commands, words.split(), catch_exceptions=False)


@pytest.mark.slow
def test_fit_from_the_database_writes_a_bundle_and_a_card_and_shows_baselines(
    train, bundle, tmp_path
):
    events = simulated_events(bundle, days=40)
    with open_service(Settings()) as service:
        store(service, events)
    printed = train("fit --from-database --out mine.bundle").stdout
    assert find_bundle("mine.bundle").manifest.span.events == len(events)
    assert "<html" in (tmp_path / "mine.html").read_text()
    for baseline in "over a constant rate", "lstm over etas", "last value":
        assert baseline in printed


@pytest.mark.parametrize(
    ("options", "model", "hours"), [("", "lstm", 1), ("--model etas --hours 24", "etas", 24)]
)
def test_a_backtest_has_the_forecast_of_every_hour(train, bundle, options, model, hours):
    train(f"backtest italy catalog.csv --start 2013-02-01 --end 2013-02-03 --out f.csv {options}")
    table = pl.read_csv("f.csv")
    assert table.columns[:3] == ["start", "p_ge_1.5", "p_ge_2.0"]
    assert len(table) == 48
    start_us = START_US + 738 * DAY_US
    forecast = Forecaster(bundle, CATALOG).forecast(Window(start_us, hours), model)
    start, *chances = table.row(24)
    assert start == to_iso(start_us) == "2013-02-02T00:00:00Z"
    assert chances == pytest.approx(forecast.probabilities(thresholds(1.5)), rel=1e-5)


def test_evaluate_starts_where_the_fit_ended_and_cautions_against_earlier_periods(train):
    evaluation = json.loads(train("evaluate italy catalog.csv --json").stdout)
    assert evaluation["start"] == "2013-01-01T00:00:00Z"
    assert {"lstm", "tree", "last value"} < set(evaluation["headline_errors"])
    assert "not a test" in train("evaluate italy catalog.csv --start 2012-12-01").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit --out b", "either catalog files or --from-database"),
        ("fit catalog.csv --out catalog.csv", "one of the input files"),
        ("fit catalog.csv --out missing/b", "folder is missing"),
        ("fit catalog.csv --mc 5 --out b", "reach M5; a fit needs 200"),
        ("backtest spain catalog.csv --out f", "no file spain"),
        ("backtest catalog.csv catalog.csv --out f", "bundle is damaged"),
        ("evaluate italy catalog.csv --start 2013-05-01 --end 2013-04-01", "no window of 1 h"),
    ],
)
def test_bad_input_names_the_cause_and_writes_nothing(train, tmp_path, words, cause):
    with pytest.raises((InvalidInput, NotFound), match=cause):
        train(words)
    assert [path.name for path in tmp_path.iterdir()] == ["catalog.csv"]
