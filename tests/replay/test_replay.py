import json
import subprocess
import sys

import numpy as np
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from app import terminal
from app.cli import commands
from app.demo.simulation import open_demo
from app.formats import writers
from app.formats.options import ReadOptions
from app.formats.reader import read_catalog
from app.main import create_app
from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.regions import registry
from app.replay.playback import open_replay
from app.seismology.area import Area
from app.seismology.times import DAY_US, HOUR_US, to_iso, to_us
from app.settings import Settings
from app.track_record.scoreboard import Scoreboard, scoreboards
from tests.processes import wait_until
from tests.service import NOW_US, environment, serving, simulated_events, sqlite_only
from tests.track_record.reading import figures_of
from training.evaluation.skill import evaluate

PERIOD = "--start", to_iso(NOW_US - 2 * DAY_US), "--end", to_iso(NOW_US)


@pytest.fixture
def catalog_file(bundle, tmp_path):
    path = tmp_path / "simulated.csv"
    path.write_bytes(b"".join(writers.plain_csv(writers.batched(simulated_events(bundle)))))
    return path


def replayed_as_backtested(path, bundle, folder, *period):
    """The scoreboard that the command prints, once it is seen to equal a backtest's."""
    command = [sys.executable, "-m", "app", "replay", path, *period, "--port", "0", "--json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUAKECAST_DATA_DIR", str(folder))
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    board = Scoreboard(**json.loads(printed)["scores"][0])
    forecaster = Forecaster(bundle, read_catalog([path]))
    expected = evaluate(forecaster, to_us(board.start), to_us(board.end)).scores.model_dump()
    found = board.model_dump(include=set(expected))
    assert figures_of(found) == pytest.approx(figures_of(expected), abs=1e-4)
    return board


def test_a_replay_gives_the_scores_of_a_backtest(catalog_file, bundle, tmp_path):
    board = replayed_as_backtested(catalog_file, bundle, tmp_path / "data", *PERIOD)
    assert (board.windows, board.summary[:7]) == (48, "Replay.")
    assert not list((tmp_path / "data").glob("*.db"))


@pytest.mark.slow
def test_the_replay_of_central_italy_in_2016_gives_the_backtests_scores(
    real_data, bundle, tmp_path
):
    period = "--start", "2016-10-24", "--end", "2016-11-03"
    board = replayed_as_backtested(real_data / "catalogs/italy.csv.gz", bundle, tmp_path, *period)
    assert (board.windows, board.in_sample) == (10 * 24, 0)


@pytest.mark.slow
@sqlite_only
def test_a_replay_is_served_as_one_and_can_be_kept(catalog_file, settings, service, tmp_path):
    options = "--speed", 100_000, "--stay", "--data-dir", tmp_path / "kept"
    with serving(settings, catalog_file, *PERIOD, *options, command="replay") as client:
        wait_until(lambda: client.get("/v1/scores").json()["scores"][0]["windows"] == 48)
        forecast = client.get("/v1/forecast").json()
        assert (forecast["data"]["origin"], forecast["start"][:16]) == (
            "replay",
            to_iso(NOW_US)[:16],
        )
    assert registry.active(service) == {}
    kept = CliRunner().invoke(
        commands, "scores", env={"QUAKECAST_DATA_DIR": str(tmp_path / "kept")}
    )
    assert "Replay. Over 48 windows" in kept.output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--start 2025-02-02 --end 2025-02-01", "later than --start"),
        ("--start 1990-01-01 --end 1990-02-01", "the catalog covers 2024-11-2"),
        ("--start 2025-02-01 --end 2025-02-02 --data-dir .", "not empty"),
        ("--start 2025-02-01 --end 2025-02-02 --bundle pretrained", "needs --area and --mc"),
        ("--start 2025-02-01 --end 2025-02-02 --area 0,1,0,1 --mc 2", "reaches M2 inside the area"),
    ],
)
def test_a_replay_that_cannot_run_says_why(catalog_file, monkeypatch, options, cause):
    monkeypatch.chdir(catalog_file.parent)
    monkeypatch.setattr("app.logs.configure", lambda settings: None)
    result = CliRunner().invoke(commands, f"replay {catalog_file.name} {options}")
    assert cause in str(result.exception)


@sqlite_only
def test_the_terminal_shows_the_scores_and_the_log(played, settings):
    def run(command):
        return (
            CliRunner()
            .invoke(commands, command, env=environment(settings), catch_exceptions=False)
            .stdout
        )

    assert all(part in run("scores") for part in ("over etas", "observed", "Reliability"))
    assert len(run("forecasts --trigger hourly").splitlines()) == 1 + 48


@sqlite_only
def test_the_demo_opens_with_scores_and_a_sequence_also_days_later(settings, clock):
    for days_later in 0, 2:
        clock.advance(days_later * DAY_US + HOUR_US // 3)
        with (
            open_demo(settings, np.random.default_rng(days_later), clock) as (service, demo),
            TestClient(create_app(service, jobs=[])) as client,
        ):
            (board,) = client.get("/v1/scores").json()["scores"]
            assert board["windows"] >= (7 + days_later) * 24 - 1
            assert board["models"]["lstm"]["reliability"]
            forecast = client.get("/v1/forecast").json()
            assert (forecast["data"]["status"], bool(forecast["rules"])) == ("current", True)
            for route in "forecast", "forecasts", "scores", "events", "rules/fired", "regions":
                assert client.get(f"/v1/{route}").json()["origin"] == "simulated"

            clock.advance(HOUR_US)
            demo.release(service)
            assert client.get("/v1/events", params={"start": forecast["start"]}).json()["events"]


def test_a_replay_of_any_area_takes_the_pretrained_model(catalog_file, tmp_path):
    settings, place = (
        Settings(data_dir=tmp_path),
        (Area.box(south=36, north=47, west=6, east=19), 2.0),
    )
    period = NOW_US - 3 * HOUR_US, NOW_US
    pretrained, reading = find_bundle("pretrained"), terminal.read([catalog_file], ReadOptions())
    with open_replay(settings, "here", pretrained, reading, period, place) as playback:
        playback.advance(NOW_US)
        (board,) = scoreboards(playback.service).scores
    assert (board.windows, board.events["lstm"][0].magnitude) == (3, 2.0)
