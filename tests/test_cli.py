import json
import subprocess
import sys

import pytest
import typer

from app import cli
from app.seismology.times import to_iso
from tests.service import simulated_events, variant


@pytest.fixture
def quakecast(tmp_path, monkeypatch, capsys):
    """Runs the command in this process; gives its status and all that it printed."""
    monkeypatch.setenv("QUAKECAST_DATA_DIR", str(tmp_path / "data"))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["quakecast", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        out, err = capsys.readouterr()
        return end.value.code, err if end.value.code else out

    return run


def test_a_catalog_is_imported_activated_and_forecast(quakecast, bundle, tmp_path):
    events = simulated_events(bundle)
    rows = (f"{to_iso(e.time_us)},{e.latitude},{e.longitude},{e.magnitude}" for e in events)
    file = tmp_path / "catalog.csv"
    file.write_text("\n".join(["time,latitude,longitude,magnitude", *rows]))
    assert quakecast("import", file) == (0, f"{len(events):,} created, 0 updated, 0 unchanged.\n")
    assert quakecast("import", file) == (0, f"0 created, 0 updated, {len(events):,} unchanged.\n")
    assert bundle.id in quakecast("activate", "italy", "--region", "italy")[1]

    answer = json.loads(quakecast("forecast", "--at", "2025-03-01T13:00+01:00", "--json")[1])
    assert (answer["start"], answer["data"]["status"]) == ("2025-03-01T12:00:00Z", "current")
    table = " ".join(quakecast("forecast", "--at", "2025-03-01 12:00")[1].split())
    assert table.startswith(answer["summary"])
    assert "6.0 or more 1 in " in table
    assert "stale" in quakecast("forecast")[1]


def test_regions_are_listed_rolled_back_and_removed(quakecast, bundle, tmp_path):
    other = variant(bundle, credit="other")
    (tmp_path / "other.bundle").write_bytes(other.content)
    quakecast("activate", "italy", "--region", "alps")
    quakecast("activate", tmp_path / "other.bundle", "--region", "alps")
    assert other.id in quakecast("region", "list")[1]
    assert bundle.id in quakecast("region", "rollback", "alps")[1]
    assert quakecast("region", "remove", "alps") == (0, "Removed alps.\n")
    assert "no region yet" in quakecast("region", "list")[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("forecast", "quakecast activate italy"),
        ("forecast --at soon", "'soon' is not a date"),
        ("import missing.csv", "missing.csv: cannot be opened"),
        ("activate missing.bundle --region a", "there is no file missing.bundle"),
        ("activate pyproject.toml --region a", "the bundle is damaged"),
        ("activate italy --region a/b", "cannot name a region"),
    ],
)
def test_a_mistake_is_named_without_a_traceback(quakecast, words, cause):
    status, text = quakecast(*words.split())
    assert status
    assert cause in text


def test_every_command_has_an_example():
    commands = [typer.main.get_command(cli.commands)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        assert "Example" in (command.epilog or ""), command.name
    assert len(commands) > 10


def test_help_loads_nothing_heavy():
    script = "import sys, app.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "polars", "sqlalchemy", "fastapi", "onnxruntime", "numba"} & {*loaded}
