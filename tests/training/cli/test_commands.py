import json
from pathlib import Path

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
    printed = train("fit --from-database --steps 3 --out mine.bundle").stdout
    assert find_bundle("mine.bundle").manifest.span.events == len(events)
    assert "<html" in (tmp_path / "mine.html").read_text()
    for baseline in "over a constant rate", "Beside plain ETAS", "last value", "Omori p", "b-value":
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


def test_a_pretrained_backtest_takes_its_area_from_the_events_before_the_start(train):
    words = "backtest pretrained catalog.csv --mc 2 --start 2013-02-01 --end 2013-02-03 --out"
    train(f"{words} near.csv")
    with Path("catalog.csv").open("a") as file:
        file.write("2013-02-01T05:30:00Z,30,13,10,7\n")
    train(f"{words} far.csv")
    train(f"{words} world.csv --area world")
    near, far, world = (pl.read_csv(f"{name}.csv")["p_ge_2.0"] for name in ("near", "far", "world"))
    assert near.equals(far)
    assert world[6] > 5 * near[6]


def test_a_few_events_anywhere_fit_the_world_and_get_a_card(train):
    printed = train("fit catalog.csv --until 2011-02-20 --area world --out world.bundle").stdout
    assert "the models stay as they were" in printed
    assert find_bundle("world.bundle").manifest.area.bounds == (-180, -90, 180, 90)
    assert "Catalog: catalog.csv" in Path("world.html").read_text()


@pytest.mark.slow
def test_pretraining_reads_nothing_that_is_left_out_and_serves_any_region(train):
    words = "pretrain catalog.csv --steps 2 --until 2013-06-01 --leave-out 0,10,0,20,2012-01-01"
    train(f"{words} --credit Simulated --out first.bundle")
    with Path("catalog.csv").open("a") as file:
        file.write("2012-05-01T00:00:00Z,5,13,10,7\n2013-07-01T00:00:00Z,42,13,10,7\n")
    train(f"{words} --credit Simulated --out second.bundle")
    first, second = find_bundle("first.bundle"), find_bundle("second.bundle")
    assert first.content == second.content
    assert first.is_pretrained
    assert (first.manifest.credit, first.tree.fitted_on) == ("Simulated", "other_regions")
    assert {rule.record_from for rule in first.rules} == {"other_regions"}
    scored = train("evaluate first.bundle catalog.csv --mc 2 --sample 10 --card card.html")
    assert "Pretraining read events up to 2013" in scored.stderr
    assert "Pretraining read events up to 2013" in Path("card.html").read_text()


def test_evaluate_starts_where_the_fit_ended_and_cautions_against_earlier_periods(train):
    evaluation = json.loads(train("evaluate italy catalog.csv --sample 10 --json").stdout)
    assert evaluation["start"] == "2013-01-01T00:00:00Z"
    assert {"lstm", "tree", "last value"} < set(evaluation["headline_errors"])
    assert (
        "not a test"
        in train("backtest italy catalog.csv --start 2012-12-01 --end 2012-12-02 --out f").stderr
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit --out b", "either catalog files or --from-database"),
        ("fit catalog.csv --out catalog.csv", "one of the input files"),
        ("fit catalog.csv --out missing/b", "folder is missing"),
        ("fit catalog.csv --mc 9 --out b", "no event reaches M9"),
        ("fit catalog.csv --from-bundle spain --out b", "no file spain"),
        ("pretrain catalog.csv --leave-out world --out b", "pretraining needs a catalog"),
        ("backtest italy catalog.csv --mc 2 --out f", "are for a pretrained bundle"),
        ("backtest pretrained catalog.csv --start 1990-01-01 --out f", "no event before 1990"),
        ("backtest spain catalog.csv --out f", "no file spain"),
        ("backtest catalog.csv catalog.csv --out f", "bundle is damaged"),
        ("evaluate italy catalog.csv --start 2013-05-01 --end 2013-04-01", "no window of 1 h"),
    ],
)
def test_bad_input_names_the_cause_and_writes_nothing(train, tmp_path, words, cause):
    with pytest.raises((InvalidInput, NotFound), match=cause):
        train(words)
    assert [path.name for path in tmp_path.iterdir()] == ["catalog.csv"]
