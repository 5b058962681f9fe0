"""`convert`, `export` and the export route."""

import shlex
import subprocess
import sys

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from app.cli import commands
from app.events.exports import exported
from app.events.store import Selection
from app.formats import writers
from app.formats.options import Format
from tests.formats.samples import PLAIN, events
from tests.formats.test_tables import SAVED
from tests.formats.test_writers import AWKWARD
from tests.service import environment, sqlite_only, store
from training.cli import commands as training_commands


def run(*words, env=None):
    return CliRunner().invoke(commands, [*map(str, words)], env=env, catch_exceptions=False)


def test_convert_writes_the_plain_csv_and_tells_of_skipped_rows_apart(tmp_path):
    (path := tmp_path / "events.txt").write_bytes(SAVED["italian"] + b"\nx;y")
    result = run("convert", path, "--skip-bad-rows")
    header, first, _ = result.stdout.splitlines()
    assert header.startswith(
        "time,latitude,longitude,depth_km,magnitude,id,magnitude_type,event_type"
    )
    assert first.startswith("2016-08-24T01:36:32.500Z,42.7,13.23,8.1,6.0,")
    assert events(result.stdout) == events(PLAIN)
    assert f"Skipped 1 bad row: {path}: line 4" in result.stderr


@sqlite_only
@pytest.mark.parametrize("format", Format)
def test_route_and_command_export_what_the_list_shows(format, italy, client):
    store(italy, AWKWARD)
    filters = {"start": "2016-01-01", "end": "2025-02-01", "min_magnitude": 3, "region": "italy"}
    listed = client.get("/v1/events", params=filters).json()
    answer = client.get("/v1/events/export", params={**filters, "format": format})
    assert (
        [event.id for event in events(answer.content)] == [e["id"] for e in listed["events"]] != []
    )
    options = [f"--{name.replace('_', '-')}={value}" for name, value in filters.items()]
    result = run("export", "--format", format, *options, env=environment(italy.settings))
    assert result.stdout_bytes == answer.content


def test_an_export_is_one_state_of_the_database_however_many_pages_it_takes(service, monkeypatch):
    monkeypatch.setattr(writers, "BATCH_EVENTS", 1)
    store(service, AWKWARD)
    parts = exported(service, Selection(), Format.CSV)
    start = next(parts) + next(parts)
    store(service, [AWKWARD[0]._replace(time_us=AWKWARD[-1].time_us + 1)])
    assert events(start + b"".join(parts)) == AWKWARD


def test_importing_an_export_changes_nothing(service, client):
    store(service, AWKWARD)
    for format in Format:
        content = client.get("/v1/events/export", params={"format": format}).content
        assert client.post("/v1/events/import", content=content).json()["unchanged"] == len(AWKWARD)


@sqlite_only
def test_a_bad_request_for_an_export_is_refused_before_anything_is_sent(client):
    assert client.get("/v1/events/export", params={"region": "atlantis"}).status_code == 404
    assert client.get("/v1/events/export", params={"format": "pdf"}).status_code == 422


def test_every_command_that_reads_catalogs_takes_a_time_zone():
    def options(command):
        below = getattr(command, "commands", {}).values()
        return [{p.name for p in command.params}, *(names for c in below for names in options(c))]

    found = [*options(get_command(commands)), *options(get_command(training_commands))]
    readers = [names for names in found if "column" in names]
    assert len(readers) >= 8
    assert all("timezone" in names for names in readers)


LOCAL = "time,latX,lonX,mag\n2016-08-24 10:36,42,13,3\n"


def test_the_command_line_in_a_refusal_works(tmp_path):
    (path := tmp_path / "my events.csv").write_text(LOCAL)
    words = [sys.executable, "-m", "app", "convert", path, "--timezone", "Asia/Tokyo"]
    refused = subprocess.run(words, capture_output=True, text=True, check=False)
    advised = shlex.split(refused.stderr.splitlines()[-1])
    assert "2016-08-24T01:36:00Z,42.0,13.0" in subprocess.check_output(advised, text=True)


@sqlite_only
def test_over_http_a_refusal_gives_the_request_and_the_answer_has_the_notes(client):
    refusal = client.post("/v1/events/import", content=LOCAL).json()["detail"]
    advised = refusal.rpartition("POST ")[2]
    notes = " ".join(client.post(advised, content=LOCAL).json()["notes"])
    assert "latitude from 'latX'" in notes
    assert "UTC was assumed" in notes
    assert "assumed" not in client.post(f"{advised}&timezone=UTC+9", content=LOCAL).text
    assert client.get("/v1/events").json()["events"][0]["time"] == "2016-08-24T01:36:00Z"
