import gzip
import json

import pytest

from app.events import listing, report_routes
from app.formats.event import Event
from app.regions import activation
from app.seismology.area import Area
from app.seismology.times import HOUR_US, to_iso
from tests.service import NOW_US, report, sqlite_only, store, variant


def listed(client, **query):
    """The ids of every page."""
    ids = []
    while True:
        page = client.get("/v1/events", params=query).raise_for_status().json()
        ids += [event["id"] for event in page["events"]]
        if not page["next"]:
            return ids
        query["cursor"] = page["next"]


def test_an_event_comes_back_as_it_was_sent_with_its_revisions(client, clock):
    sent = report(id="smi:local/event?id=1", depth_km=-1.3, place="L'Aquila <b>", source="ingv")
    path = "/v1/events/smi:local/event%3Fid=1"
    assert client.post("/v1/events", json=sent).json()["created"] == 1
    clock.advance(HOUR_US)
    assert client.post("/v1/events", json=sent | {"magnitude": -0.4}).json()["updated"] == 1
    answer = client.get(path).json()
    assert answer.items() >= (sent | {"magnitude": -0.4}).items()
    assert [(r["magnitude"], r["received_at"]) for r in answer["revisions"]] == [
        (3.0, "2025-03-01T12:00:00Z"),
        (-0.4, "2025-03-01T13:00:00Z"),
    ]


def test_a_retry_without_an_id_adds_nothing(client):
    first, again = (client.post("/v1/events", json=[report(1), report(2)]).json() for _ in "ab")
    assert (first["created"], again["created"], again["unchanged"]) == (2, 0, 2)
    assert listed(client, order="newest") == first["ids"] == again["ids"]


def test_a_withdrawn_event_leaves_the_list_and_stays_on_record(client, clock):
    client.post("/v1/events", json=report(id="a"))
    clock.advance(HOUR_US)
    assert [client.delete("/v1/events/a").status_code for _ in "ab"] == [204, 204]
    assert listed(client) == []
    assert [r["withdrawn"] for r in client.get("/v1/events/a").json()["revisions"]] == [False, True]
    assert listed(client, known_at="2025-03-01T12:30Z") == ["a"]
    assert not client.get("/v1/events/a?known_at=2025-03-01T12:30Z").json()["withdrawn"]
    assert listed(client, known_at="2025-03-01T11:30Z") == []
    assert client.delete("/v1/events/b").status_code == 404


def test_pages_hold_every_event_once_also_among_equal_times(client, service):
    names = [f"e{number:02}" for number in range(23)]
    store(
        service, [Event(n, NOW_US - 10 + i // 5, 42, 13, None, i / 4) for i, n in enumerate(names)]
    )
    assert listed(client, limit=4) == names
    assert listed(client, limit=4, order="newest") == names[::-1]
    assert listed(client, limit=3, start=to_iso(NOW_US - 9), end=to_iso(NOW_US - 7)) == names[5:15]
    assert listed(client, limit=1, min_magnitude=5) == names[20:]


@sqlite_only
def test_a_page_ends_early_among_many_events_just_outside_the_region(client, service, monkeypatch):
    monkeypatch.setattr(listing, "MAX_EXAMINED", 200)
    activation.add(service, "half", Area(((10, 40), (14, 40), (14, 44))), 2.0, None)
    outside = [Event(f"e{n}", NOW_US - 1000 + n, 43, 11, None, 3) for n in range(500)]
    store(service, [*outside, Event("inside", NOW_US, 41, 13, None, 3)])
    first = client.get("/v1/events?region=half&limit=5").json()
    assert (first["events"], bool(first["next"])) == ([], True)
    assert listed(client, region="half", limit=5) == ["inside"]


def test_a_region_across_the_date_line_holds_both_sides(client, service, bundle):
    outline = ((179, -38), (181, -38), (181, -36), (179.8, -36))
    activation.activate(service, "kermadec", variant(bundle, outline=outline))
    places = {"a": (-37, 179.9), "b": (-37, -179.9), "far": (-37, 0), "corner": (-36.1, 179.1)}
    store(service, [Event(name, NOW_US, *place, None, 3) for name, place in places.items()])
    assert listed(client, region="kermadec", limit=1) == ["a", "b"]
    assert client.get("/v1/regions/kermadec").json()["events"] == 2


@sqlite_only
def test_times_are_read_as_people_write_them(client):
    times = {
        "2024-10-27T02:30+02:00": "2024-10-27T00:30:00Z",
        "2024-10-27 02:30:00.25": "2024-10-27T02:30:00.250000Z",
        "2024-10-27T10:59:60.00Z": "2024-10-27T11:00:00Z",
        "1349-09-09T08:15:00Z": "1349-09-09T08:15:00Z",
    }
    receipts = [client.post("/v1/events", json=report(id=n, time=t)) for n, t in enumerate(times)]
    assert ["UTC was assumed" in receipt.text for receipt in receipts] == [
        False,
        True,
        False,
        False,
    ]
    assert [client.get(f"/v1/events/{n}").json()["time"] for n in range(4)] == [*times.values()]
    assert len(client.get("/v1/events?start=2024-10-27T04:00:00+02:00").json()["events"]) == 2


@sqlite_only
def test_json_is_read_whatever_its_label_and_byte_order_mark(client):
    content = b"\xef\xbb\xbf\r\n" + json.dumps([report()]).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/v1/events", content=content, headers=headers).json()["created"] == 1


@sqlite_only
def test_a_bad_event_is_refused_by_field_and_cause_and_nothing_is_stored(client):
    for change, cause in [
        ({"latitude": 95}, "[1].latitude: Input should be less than or equal to 90 (got 95)"),
        ({"magnitude": 99}, "[1].magnitude: Input should be less than or equal to 10"),
        ({"magnitude": float("nan")}, "[1].magnitude: Input should be a finite number"),
        ({"magnitude": True}, "[1].magnitude: Input should be a valid number"),
        ({"time": "2025-03-02T12:00:00Z"}, "[1].time: Input lies in the future"),
        ({"updated_at": "2052-03-01T12:00:00Z"}, "[1].updated_at: Input lies in the future"),
        ({"time": 1740830400}, "[1].time: Input should be an ISO 8601 time"),
        ({"time": "0001-01-01T00:00:00+05:00"}, "[1].time: Input should lie in the years"),
        ({"depth": 10}, "[1].depth: there is no such field"),
        ({"id": " "}, "[1].id: String should have at least 1 character"),
        ({"aliases": ["us1,ci2"]}, "[1].aliases[0]: the id has a comma"),
        ({"place": "a\0b"}, "[1].place: String should match"),
    ]:
        answer = client.post("/v1/events", content=json.dumps([report(), report(**change)]))
        assert answer.status_code == answer.json()["status"] == 422
        assert answer.headers["content-type"] == "application/problem+json"
        assert cause in answer.json()["detail"]
    assert listed(client) == []


@sqlite_only
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "Invalid JSON"),
        ('{"time": ', "line 1 column 9"),
        ("[" * 100_000, "recursion limit"),
        ("{}", "time: Field required"),
        (json.dumps([report()] * (report_routes.MAX_BATCH + 1)), "at most 10000 items"),
    ],
    ids=["empty", "cut short", "nested", "no fields", "too many"],
)
def test_a_broken_body_is_refused_with_its_cause(client, content, cause):
    answer = client.post("/v1/events", content=content)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


@sqlite_only
def test_a_bad_query_is_refused_by_parameter(client):
    assert client.get("/v1/events?_=1").is_success
    for query in (
        *("cursor=abc", "limit=10001", "start=yesterday", "min_magnitude=nan", "end=2016"),
        *("minmagnitude=5", "end=2020-01-01&start=2021-01-01"),
    ):
        answer = client.get(f"/v1/events?{query}")
        assert answer.status_code == 422
        assert answer.json()["detail"].startswith(query.partition("=")[0])


@sqlite_only
@pytest.mark.parametrize(("events", "fields"), [(10_000, 150), (10_000, 5), (1, 200_000)])
def test_a_flood_of_unknown_fields_is_refused_by_the_first_few(client, events, fields):
    one = json.dumps(report() | dict.fromkeys(map(hex, range(fields)), 0), separators=",:")
    answer = client.post("/v1/events", content=f"[{','.join([one] * events)}]")
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("[0].0x0: there is no such field")
    assert "[1]" not in answer.json()["detail"]


def test_a_file_is_imported_whole_or_not_at_all(client):
    rows = (
        "time,latitude,longitude,magnitude\n2024-01-01T00:00Z,42,13,2\n2024-01-02T00:00Z,95,13,2\n"
    )
    file = gzip.compress(rows.encode())
    assert "line 3" in client.post("/v1/events/import", content=file).json()["detail"]
    assert listed(client) == []
    answer = client.post("/v1/events/import?skip_bad_rows=true", content=file).json()
    assert (answer["created"], answer["skipped"]) == (1, 1)
