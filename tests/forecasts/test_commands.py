import json

import pytest
from typer.testing import CliRunner

from app import cli
from app.seismology.times import HOUR_US, to_iso
from tests.forecasts.asking import mainshock
from tests.service import NOW_US, environment, sqlite_only, store

pytestmark = sqlite_only

AT = to_iso(NOW_US - HOUR_US // 6)


@pytest.fixture
def run(italy, settings):
    store(italy, [mainshock(place="[bold]Preci")])

    def run(words):
        env = environment(settings) | {"COLUMNS": "400"}
        result = CliRunner().invoke(cli.commands, [*words.split(), "--at", AT], env=env)
        assert result.exit_code == 0, result.exception
        return result.stdout

    return run


def test_the_commands_give_what_the_routes_give(run, client):
    def asked(path):
        return client.get(f"/v1/{path}&at={AT}")

    circle = run("forecast --json --hours 30 --latitude 42.8 --longitude 13 --radius-km 25")
    assert (
        json.loads(circle)
        == asked("forecast?hours=30&latitude=42.8&longitude=13&radius_km=25").json()
    )
    for format in "json", "geojson", "csep":
        words = f"map --cell-degrees 1 --magnitude 4 --format {format}"
        assert run(words) == asked(f"forecast/map?cell_degrees=1&magnitude=4&format={format}").text
    assert run("catalogs --count 3 --seed 5") == asked("forecast/catalogs?count=3&seed=5").text
    advisory = json.loads(run("advisory main --format json --language it"))
    served = asked("events/main/advisory?language=it").json()
    assert advisory | {"issued_at": None} == served | {"issued_at": None}


def test_the_table_has_counts_and_leads_to_the_advisory(run):
    shown = run("forecast --hours 24")
    assert "[bold]Preci" in shown
    assert "Mean number  95% range" in shown
    assert "These are about the next hour" in shown
    assert "quakecast advisory main --region italy" in shown
    assert "As large or larger (6.0)" in run("advisory main")
