import csv
import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from app.errors import InvalidInput
from app.models.runtime import open_session
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, YEAR_US
from tests.planted import Seismicity
from training.cli.reproduce import commands
from training.papers import lstm, rules

ALBORAN = Area.box(south=33, north=37, west=-10, east=-2)


def simulated_file(folder, *, mc, per_day, days):
    """Independent magnitudes at independent times: nothing in it can be forecast."""
    seismicity = Seismicity(ALBORAN, mc, per_day, productivity=0)
    events = seismicity.simulate(
        10_000 * DAY_US, (10_000 + days) * DAY_US, np.random.default_rng(3)
    )
    columns = ["time", "latitude", "longitude", "depth_km", "magnitude"]
    table = pl.DataFrame(events.columns, columns).cast({"time": pl.Datetime("us", "UTC")})
    table.write_csv(folder / "simulated.csv")
    return folder / "simulated.csv"


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    return simulated_file(tmp_path_factory.mktemp("sparse"), mc=3.0, per_day=0.1, days=7000)


def reproduce(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_rules_paper_reproduces_on_iberia_and_only_with_hindsight(real_data):
    found = json.loads(reproduce("rules", real_data / "catalogs/iberia.csv.gz", "--json"))
    ours = found["ours"]
    assert ours["rmse"] <= 0.35
    for figure in ("correlation", "large_confidence", "large_support", "large_lift"):
        assert ours[figure] >= found["published"][figure]
    assert found["shuffled"]["correlation"] >= 0.67
    assert abs(found["in_advance"]["correlation"]) < 0.12  # three standard errors


@pytest.mark.slow
def test_the_lstm_paper_reproduces_on_italy(real_data):
    found = json.loads(reproduce("lstm", real_data / "catalogs/italy.csv.gz", "--json"))
    ours = found["ours"]
    assert ours["error_1h"] <= 0.004
    assert ours["error_1h"] < ours["error_3h"] < ours["error_5h"]
    for window in ("1h", "3h", "5h", "1d"):
        assert ours[f"error_{window}"] < found["persistence"][f"error_{window}"]


@pytest.mark.slow
def test_random_magnitudes_get_the_published_skill_unless_db_is_known_in_advance(sparse, tmp_path):
    printed = reproduce("rules", sparse, "--out", tmp_path / "new")
    found = json.loads((tmp_path / "new/results.json").read_text())
    assert list(found) == ["published", "ours", "shuffled", "in_advance"]
    assert found["ours"]["correlation"] > 0.67
    assert abs(found["in_advance"]["correlation"]) < 0.15
    assert "LM1: M = " in printed
    with (tmp_path / "new/rules_small.csv").open() as file:
        hits, covered = map(int, (rule := next(csv.DictReader(file)))["Hits"].split("/"))
    assert rule["Conf."] == f"{hits / covered:.1%}"
    assert rule["db"] in printed
    assert (tmp_path / "new/figure_1_tree.png").read_bytes().startswith(b"\x89PNG")


def test_a_class_with_no_events_has_no_rules(sparse):
    ours = json.loads(reproduce("rules", sparse, "--classes", "3.5,9", "--json"))["ours"]
    assert (ours["large_confidence"], ours["large_support"], ours["large_lift"]) == (None, 0, None)


def test_the_attributes_are_those_of_a_hand_calculation():
    magnitudes = np.r_[np.full(49, 3.5), 3.2, 4.5]
    zeros = np.zeros(51)
    catalog = Catalog.of(np.arange(51) * YEAR_US // 4, zeros, zeros, zeros, magnitudes)
    rows, targets = rules.attributes(catalog, 3.0)
    db = np.log10(np.e) * (50 / 25.7 - 50 / 24.7)  # the summed excess over M3 rises by 1
    assert rows.tolist() == [pytest.approx([0.25, db, 3.2])]
    assert targets.tolist() == [4.5]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rules", "--area", "40,50,0,10"], "0 of .* lie in the area"),
        (["rules", "--area", "37,33,-10,-2"], "must be less than north"),
        (["rules", "--area", "italy"], "SOUTH,NORTH,WEST,EAST"),
        (["rules", "--classes", "4.4,3.5"], "must rise"),
        (["rules", "--classes", "3.5,inf"], "MEDIUM,LARGE"),
        (["lstm", "--threshold", "9"], "the 0 events that reach M9"),
    ],
)
def test_unusable_options_are_refused_with_the_cause(sparse, arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        reproduce(*arguments, sparse)


def test_an_empty_hour_holds_the_last_maximum_even_a_negative_one():
    times = np.array([0.9, 1, 1.5, 4.2]) * HOUR_US
    catalog = Catalog.of(times, *np.zeros((3, 4)), [2.0, -0.5, -0.7, 3.0])
    assert lstm.held(lstm.window_maxima(catalog, HOUR_US)).tolist() == [2, -0.5, -0.5, -0.5, 3]


@pytest.mark.slow
def test_the_network_learns_a_cycle_that_repeating_cannot_follow():
    hours = np.arange(4000)
    catalog = Catalog.of(hours * HOUR_US, *np.zeros((3, 4000)), 2.0 + 2 * (hours % 2))
    found = lstm.figures(lstm.reproduce(catalog, 1.5, 2.0, seed=0))
    assert found["persistence"]["error_1h"] == found["persistence"]["error_3h"] == (2 / 4) ** 2
    assert found["ours"]["error_1h"] < 0.001
    assert np.isnan(found["ours"]["error_1d"])


@pytest.mark.slow
def test_the_lstm_command_saves_its_table_figures_and_networks(tmp_path):
    printed = reproduce(
        "lstm", simulated_file(tmp_path, mc=1.5, per_day=8, days=300), "--out", tmp_path
    )
    found = json.loads((tmp_path / "results.json").read_text())
    assert list(found) == ["published", "ours", "persistence"]
    assert f"{found['ours']['error_1d_non_empty']:.4f}" in printed
    assert found["ours"]["error_1h_non_empty"] > 2 * found["ours"]["error_1h"]
    assert len(list(tmp_path.glob("*.png"))) == 6
    session = open_session((tmp_path / "lstm_1h.onnx").read_bytes())
    low, high = session.run(None, {"magnitudes": np.float32([[1.6] * 5, [2.6] * 5])})[0]
    assert 1.5 < low < high < 2.8
