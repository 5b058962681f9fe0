"""Every earthquake is counted once, however its reports are named and dated."""

import re
from itertools import pairwise
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.events.listing import counted_events
from app.formats.event import Event, why_unfit
from app.formats.options import Format
from app.formats.reader import read_catalog, read_events
from app.formats.unnamed import same_earthquakes
from app.formats.writers import WRITERS, batched
from app.seismology.times import HOUR_US, MINUTE_US, SECOND_US, to_iso
from tests.service import NOW_US, report, sqlite_only

# The first two are a fifth of a second apart, and the third is a blast.
ROWS = [
    ("a", "2020-05-01T10:00:20.45", "42.81,13.12,8,2.4", "earthquake"),
    ("b", "2020-05-01T10:00:20.65", "42.82,13.12,9,2.2", "earthquake"),
    ("c", "2020-05-01T11:30:07.91", "42.50,13.00,1,1.9", "quarry blast"),
    ("d", "2020-05-02T03:15:59.99", "41.00,15.00,12,5.1", "earthquake"),
]
HEADER = "time,latitude,longitude,depth,magnitude"
TABLES = {
    "ids": f"id,{HEADER},type\n" + "".join(",".join(row) + "\n" for row in ROWS),
    **{
        name: f"{HEADER}\n" + "".join(f"{time[:digits]},{rest}\n" for _, time, rest, _ in ROWS)
        for name, digits in {"no ids": None, "seconds": 19, "minutes": 16}.items()
    },
}


def events(client, *fields):
    return [tuple(e[f] for f in fields) for e in client.get("/v1/events").json()["events"]]


def send(client, *reports):
    return client.post("/v1/events", json=reports).raise_for_status().json()


@pytest.mark.parametrize(
    "order",
    [("no ids", "ids", "seconds"), ("ids", "minutes", "no ids"), ("seconds", "no ids", "ids")],
)
def test_one_catalog_in_several_forms_counts_once_in_the_service_and_in_a_fit(
    client, service, order, tmp_path
):
    for name in order * 2:
        client.post("/v1/events/import", content=TABLES[name]).raise_for_status()
        (tmp_path / name).write_text(TABLES[name])
        assert len(events(client, "id")) == 4
    exact = read_events(TABLES["ids"].encode()).catalog()
    for found in counted_events(service), read_catalog([tmp_path / name for name in order]):
        np.testing.assert_equal(found.columns, exact.columns)
    assert client.get("/v1/events/b").json()["magnitude"] == 2.2


def test_a_relocation_without_an_id_revises_the_event(client):
    first = send(client, report(magnitude=6.18, latitude=42.6983, longitude=13.2335))
    relocated = report(magnitude=6.2, latitude=42.7, longitude=13.23)
    second, again = send(client, relocated), send(client, relocated)
    assert (second["updated"], again["unchanged"]) == (1, 1)
    assert first["ids"] == second["ids"] == again["ids"]
    assert events(client, "magnitude", "latitude") == [(6.2, 42.7)]


@sqlite_only
@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ({"magnitude": 6.0}, {"seconds": 2, "latitude": 42.9, "magnitude": 6.4}, 1),
        ({"magnitude": 9.9}, {"magnitude": 3.9}, 1),
        ({"id": "a"}, {"latitude": 42.81}, 1),
        ({"id": "a"}, {"id": "b"}, 2),
        ({}, {"seconds": 2, "latitude": 42.81}, 2),
        ({}, {"latitude": 43.0}, 2),
        ({"magnitude": 6.0}, {"seconds": 3, "magnitude": 4.0}, 2),
        ({"magnitude": 6.0}, {"magnitude": 6.1, "event_type": "test"}, 2),
    ],
)
def test_only_a_close_report_is_taken_for_the_same_event(client, first, second, count):
    for fields in dict(first), dict(second):
        time_us = NOW_US - HOUR_US + (17 + fields.pop("seconds", 0)) * SECOND_US
        send(client, report(time=to_iso(time_us), **fields))
    assert len(events(client, "id")) == count


@sqlite_only
def test_an_event_takes_one_id_of_its_source_and_no_second(client):
    for fields in {}, {"id": "a"}, {"id": "b"}:
        send(client, report(**fields))
    assert len(events(client, "id")) == 2


def stamped(minutes, **fields):
    return report(updated_at=to_iso(NOW_US + minutes * MINUTE_US), **fields)


def test_two_events_that_were_joined_can_be_split_again(client, clock):
    apart = stamped(-9, id="a", magnitude=5.5), stamped(-9, id="b", magnitude=2.6)
    send(client, *apart)
    send(client, stamped(-5, id="a", magnitude=5.5, aliases=["b"]))
    assert send(client, *apart)["unchanged"] == 2
    assert events(client, "id") == [("a",)]
    send(client, stamped(-1, id="a", magnitude=5.5), stamped(-1, id="b", magnitude=2.7))
    assert events(client, "id", "magnitude", "aliases") == [("a", 5.5, []), ("b", 2.7, [])]
    assert [r["magnitude"] for r in client.get("/v1/events/b").json()["revisions"]][::2] == [
        2.6,
        2.7,
    ]


def test_files_read_together_show_a_split_and_a_correction():
    header = "id,aliases,magnitude,updated,time,lat,lon\n"
    rows = "a,b,5.5,2025-03-01T10:00", "a,,9.5,2025-03-01T14:00", "a,,5.5,2025-03-01T11:00"
    lines = (f"{row},2025-03-01T09:00,42,13\n" for row in (*rows, "b,,2.6,2025-03-01T11:00"))
    found = read_events((header + "".join(lines)).encode(), now_us=NOW_US)
    assert [(event.id, event.magnitude) for event in found] == [("a", 5.5), ("b", 2.6)]


@pytest.mark.parametrize("dated", [True, False])
def test_a_correction_holds_against_an_update_time_that_lay_ahead(client, clock, dated):
    typo = stamped(120, id="a", magnitude=6.5)
    send(client, typo)
    clock.advance(MINUTE_US)
    assert send(client, stamped(1, id="a") if dated else report(id="a"))["updated"] == 1
    clock.advance(3 * HOUR_US)
    assert send(client, typo)["unchanged"] == 1
    assert send(client, stamped(2, id="a", magnitude=3.1))["updated"] == 1
    assert events(client, "magnitude") == [(3.1,)]


@sqlite_only
def test_a_test_is_stored_and_neither_counts_nor_hides_another_agencys_report(client, service):
    test = report(id="t", magnitude=6.0, event_type="test", source="a")
    send(client, test, report(id="real", magnitude=5.8, source="b"))
    assert events(client, "id") == [("real",), ("t",)]
    assert counted_events(service).magnitude.tolist() == [5.8]


@sqlite_only
def test_an_id_is_refused_or_can_be_fetched_and_withdrawn(client):
    paths = client.get("/openapi.json").json()["paths"]
    below = [re.sub(r"\{id\}", "x", path) for path in paths if path.startswith("/v1/events/")]
    refused = []
    for name in (
        *(path.removeprefix("/v1/events/") for path in below),
        "a\nb",
        "a,b",
        "a/../b",
        "a/",
    ):
        if client.post("/v1/events", json=report(id=name)).status_code == 422:
            refused.append(name)
            continue
        assert client.get(f"/v1/events/{quote(name)}").json()["id"] == name
        assert client.delete(f"/v1/events/{quote(name)}").status_code == 204
    assert {"export", "x/rules", "a\nb", "a,b"} <= set(refused)
    assert {"x", "a/"}.isdisjoint(refused)


ids = st.text("aN1.0E+-=@'\"|,/;#%~& \t\n\xa0é\u0301", min_size=1, max_size=7).map(str.strip)


@given(
    st.lists(
        (ids | st.sampled_from(["NA", "12345.0", "null"])).filter(bool), unique=True, min_size=9
    )
)
def test_an_id_that_is_accepted_comes_back_from_every_export(names):
    fit = [name for name in names if not why_unfit(name)]
    sent = [Event(name, n * HOUR_US, 42, 13, 5, 3) for n, name in enumerate(fit)]
    for format in Format:
        assert [e.id for e in read_events(b"".join(WRITERS[format](batched(sent))))] == fit


@sqlite_only
def test_an_event_far_beyond_the_regions_record_draws_a_note(italy, client):
    assert send(client, report(3, magnitude=6.0))["notes"] == []
    (note,) = send(client, report(2, id="typo", magnitude=8.1))["notes"]
    assert note.startswith("Italy: The M8.1 of 2025-03-01 11:58 UTC is far beyond")
    assert "largest is M6.0" in note
    assert send(client, report(1, magnitude=8.1, latitude=-30))["notes"] == []
    assert "ever recorded" in send(client, report(1, magnitude=9.9, latitude=0))["notes"][0]
    client.delete("/v1/events/typo")
    file = f"{HEADER}\n2025-03-01T11:59:30Z,42,13,5,8.4"
    assert "The M8.4" in client.post("/v1/events/import", content=file).json()["notes"][-1]


def test_few_real_earthquakes_are_close_enough_to_pass_for_a_relocation(real_data):
    """The figure in docs/api.md."""
    italy = list(read_events(real_data / "catalogs/italy.csv.gz"))
    close = (pair for pair in pairwise(italy) if pair[1].time_us - pair[0].time_us <= MINUTE_US)
    assert sum(len(same_earthquakes([later], [earlier])) for earlier, later in close) == 12
