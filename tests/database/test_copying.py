import contextlib
import sqlite3

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from app.cli import commands
from app.database import copying
from app.database.connections import Database, metadata
from app.database.journal import journal
from app.errors import Conflict
from app.main import create_app
from app.service import open_service
from app.settings import Settings
from tests.service import HEADERS, KEY, environment, report, sqlite_only


def rows(database):
    with database.read() as connection:
        return {
            table.name: set(connection.execute(table.select()))
            for table in metadata.sorted_tables
            if table is not journal
        }


@pytest.fixture
def target(tmp_path, clock):
    with contextlib.closing(Database(f"sqlite:///{tmp_path}/copy.db", clock)) as database:
        yield database


@sqlite_only
def test_a_move_to_postgresql_keeps_every_row_and_answer(italy, client, postgres_url, clock):
    for magnitude in 4, 5:
        client.post("/v1/events", json=report(id="é", magnitude=magnitude, aliases=["other"]))
    client.delete("/v1/events/s0-1").raise_for_status()
    result = CliRunner().invoke(commands, ["copy", postgres_url], env=environment(italy.settings))
    assert "regions 1" in result.output

    settings = Settings(database_url=postgres_url, api_key=KEY)
    with (
        open_service(settings, clock) as moved,
        TestClient(create_app(moved, jobs=[]), headers=HEADERS) as other,
    ):
        assert rows(moved.database) == rows(italy.database)
        assert other.get("/v1/forecast").json() == client.get("/v1/forecast").json()
        other.post("/v1/events", json=report(id="é", magnitude=6)).raise_for_status()
        revisions = other.get("/v1/events/other").json()["revisions"]
        assert [revision["magnitude"] for revision in revisions] == [4, 5, 6]


def test_writes_during_a_copy_succeed_and_are_left_out_of_it(italy, client, target, monkeypatch):
    monkeypatch.setattr(copying, "BATCH_ROWS", 500)
    before, statuses = rows(italy.database), []

    @sa.event.listens_for(target.engine, "before_execute")
    def write_meanwhile(_connection, statement, *_):
        if isinstance(statement, sa.Insert) and statement.table.name in before:
            event = report(id=f"late{len(statuses)}", aliases=[f"alias{len(statuses)}"])
            statuses.append(client.post("/v1/events", json=event).status_code)

    copying.copy(italy.database, target)
    assert set(statuses) == {200}
    assert rows(target) == before


@sqlite_only
def test_a_copy_that_fails_leaves_no_row_and_can_be_made_again(italy, target):
    def fail(_connection, statement, *_):
        if isinstance(statement, sa.Insert) and statement.table.name == "regions":
            raise KeyboardInterrupt

    sa.event.listen(target.engine, "before_execute", fail)
    with pytest.raises(KeyboardInterrupt):
        copying.copy(italy.database, target)
    assert not any(rows(target).values())
    sa.event.remove(target.engine, "before_execute", fail)
    copying.copy(italy.database, target)
    assert rows(target) == rows(italy.database)


@sqlite_only
def test_a_database_with_data_is_refused_and_left_alone(italy, target):
    with contextlib.closing(sqlite3.connect(target.engine.url.database)) as other:
        other.executescript("CREATE TABLE stations (code); INSERT INTO stations VALUES ('AQU')")
        with pytest.raises(Conflict, match="stations has rows"):
            copying.copy(italy.database, target)
        assert other.execute("SELECT name FROM sqlite_master").fetchall() == [("stations",)]


@sqlite_only
def test_an_empty_source_is_taken_for_a_wrong_setting_and_not_for_a_backup(service, target):
    with pytest.raises(Conflict, match="nothing to copy"):
        copying.copy(service.database, target)


def test_no_table_depends_on_a_counter_that_a_copy_would_leave_behind(postgres_url):
    with open_service(Settings(database_url=postgres_url)) as service:
        assert sa.inspect(service.database.engine).get_sequence_names() == []
