"""An import can be undone, and done again."""

from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from app.events import imports, listing
from app.events.store import Selection
from app.formats.reader import read_events
from app.service import open_service
from app.settings import Settings
from tests.formats.test_commands import run
from tests.service import environment, report, sqlite_only

FILE = """id,time,latitude,longitude,magnitude,updated
a,03/02/2020 10:00,42,13,3.0,2021-01-01T00:00
b,04/04/2020 10:00,42,13,4.0,2021-01-01T00:00
"""


def imported(client, content=FILE, **options):
    return client.post("/v1/events/import", content=content, params=options)


def state(client):
    listed = client.get("/v1/events").json()["events"]
    return {e["id"]: (e["time"][:10], e["magnitude"], e["aliases"]) for e in listed}


def test_an_import_with_day_and_month_swapped_is_undone_and_redone_with_its_ids(client):
    wrong = imported(client, day_first=False).json()["import_id"]
    assert f"DELETE /v1/imports/{wrong}" in imported(client, day_first=True).json()["detail"]
    assert client.delete(f"/v1/imports/{wrong}").json()["withdrawn"] == 2
    assert state(client) == {}
    imported(client, day_first=True).raise_for_status()
    right = {"a": ("2020-02-03", 3.0, []), "b": ("2020-04-04", 4.0, [])}
    assert state(client) == right
    assert client.delete(f"/v1/imports/{wrong}").json()["withdrawn"] == 0
    assert imported(client, day_first=True).json()["import_id"] is None
    assert state(client) == right
    listed = client.get("/v1/imports").json()["imports"]
    assert [(one["id"], bool(one["undone_at"])) for one in listed] == [(2, False), (1, True)]
    assert client.delete("/v1/imports/3").status_code == 404


@sqlite_only
def test_the_id_of_a_deleted_event_can_be_imported_with_another_date(client):
    imported(client, day_first=False)
    client.delete("/v1/events/a")
    imported(client, day_first=True).raise_for_status()
    assert state(client)["a"][0] == "2020-02-03"


def test_undoing_restores_what_was_revised_joined_or_withdrawn_and_keeps_later_work(client):
    names = "revised", "joined", "deleted", "corrected"
    client.post("/v1/events", json=[report(n + 1, id=name) for n, name in enumerate(names)])
    before = state(client)
    rows = "revised,joined,", "deleted,,deleted", "corrected,,", "new,other,"
    lines = "".join(f"{row},2025-03-01T11:50Z,42,13,5\n" for row in rows)
    imported(client, f"id,aliases,status,time,lat,lon,mag\n{lines}").raise_for_status()
    client.post("/v1/events", json=report(id="corrected", magnitude=3.3))
    done = client.delete("/v1/imports/1").json()
    assert done == {"import_id": 1, "withdrawn": 1, "restored": 3, "kept": 1}
    assert state(client) == before | {"corrected": ("2025-03-01", 3.3, [])}
    assert client.get("/v1/events/joined").json()["id"] == "joined"
    assert client.get("/v1/events/other").status_code == 404


@sqlite_only
def test_the_command_undoes_the_last_import(service, client, tmp_path):
    (path := tmp_path / "old.csv").write_text(FILE)
    env = environment(service.settings)
    assert "quakecast imports undo 1" in run("import", path, "--day-first", env=env).stderr
    assert "2 withdrawn" in run("imports", "undo", env=env).stdout
    assert state(client) == {}
    assert run("imports", "list", env=env).stdout.split()[-4:] == ["old.csv", "2", "0", "undone"]


# Few ids and times, so that rows revise, join, split and withdraw one another's events.
names = st.sampled_from(["", "a", "b", "c"])
rows = st.tuples(
    names, names, st.sampled_from(["", "", "deleted"]), st.integers(0, 3), st.integers(1, 3)
)


@given(st.lists(st.lists(rows, min_size=1, max_size=3), min_size=2, max_size=4))
def test_undoing_imports_in_turn_leads_back_through_every_state(files):
    def standing():
        found = listing.page(service, Selection(), None, 100)[0]
        for revision in found:
            for name in revision.event.id, *revision.event.aliases:
                assert listing.history(service, name)[-1] == revision
        return [revision.event for revision in found]

    with TemporaryDirectory() as folder, open_service(Settings(data_dir=folder)) as service:
        states = {}
        for file in files:
            lines = (f"{a},{b},{c},2020-01-01 10:00:1{s},42,13,{m}\n" for a, b, c, s, m in file)
            reading = read_events(f"id,ids,status,time,lat,lon,mag\n{''.join(lines)}".encode())
            before = standing()
            states[imports.import_events(service, reading).import_id] = before
        for import_id in sorted(states.keys() - {None}, reverse=True):
            imports.undo(service, import_id)
            assert standing() == states[import_id]
