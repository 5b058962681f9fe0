import asyncio
import dataclasses
import json
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from app.formats.event import Event
from app.http.keys import Keys, Role
from app.main import create_app
from app.regions import activation
from app.seismology.times import HOUR_US, SECOND_US
from app.service import system_clock
from app.settings import Settings
from app.stream import changes
from app.stream.broadcast import Broadcast
from app.track_record.issuing import issue_due, issue_next_hour
from tests.http.concurrency import concurrently
from tests.processes import wait_until
from tests.service import KEY, NOW_US, report, serving, sqlite_only, store


def messages(client, **request):
    """The id, type and data of each server-sent event."""
    with client.stream("GET", "/v1/stream", **request) as answer:
        assert answer.headers["content-type"].startswith("text/event-stream")
        fields = {}
        for line in answer.iter_lines():
            name, _, value = line.partition(": ")
            fields[name] = value
            if not line and "data" in fields:
                yield fields["id"], fields["event"], json.loads(fields.pop("data"))


def following(stream, kind):
    return next((name, data) for name, each, data in stream if each == kind)


@pytest.mark.slow
def test_a_stream_resumes_on_another_replica_and_ends_with_its_server(service, settings, bundle):
    activation.activate(service, "italy", bundle)

    def post(client, name, **changes):
        client.post("/v1/events", json=report(now_us=system_clock(), id=name, **changes))

    with serving(settings) as first, serving(settings) as second:
        with closing(messages(first)) as stream:
            assert next(stream)[1] == "ready"
            post(second, "main", magnitude=5.5, place="two\nlines")
            assert following(stream, "event")[1]["place"] == "two\nlines"
            last_id, record = following(stream, "forecast")
            assert record == second.get(f"/v1/forecasts/{record['id']}").json()

        post(first, "abroad", longitude=100)
        post(first, "missed")
        first.delete("/v1/events/main")
        resumed = messages(second, headers={"Last-Event-ID": last_id}, params={"region": "italy"})
        events = [following(resumed, "event")[1] for _ in range(2)]
        assert [(e["id"], e["withdrawn"]) for e in events] == [("missed", False), ("main", True)]

        second.process.terminate()
        assert "event" not in [kind for _, kind, _ in resumed]  # a cut connection would raise


@sqlite_only
def test_a_stream_ends_when_its_key_is_retired(service, tmp_path):
    settings = Settings(data_dir=tmp_path, api_key=KEY, private_reads=True)
    keys = Keys(settings)
    headers = {"Authorization": f"Bearer {keys.current(Role.READ)}"}

    async def scenario(other):
        stream = asyncio.create_task(other.get("/v1/stream", headers=headers))
        await asyncio.to_thread(wait_until, lambda: app.state.broadcast._waiting)
        keys.rotate(Role.READ)
        keys.retire(Role.READ)
        return await asyncio.wait_for(stream, 120)

    app = create_app(dataclasses.replace(service, settings=settings), jobs=[])
    with TestClient(app) as client:
        assert "event: ready" in concurrently(client, scenario).text


@sqlite_only
def test_streams_that_resume_from_many_places_each_get_what_they_missed(service):
    store(service, [Event(f"e{n}", NOW_US - 1, 42, 13, None, 2.0) for n in range(10)])

    async def resume():
        broadcast = Broadcast(service)
        return await asyncio.gather(*(broadcast.after(version) for version in [*range(10)] * 2))

    found = [(news.of(None).count(b"event: event"), news.version) for news in asyncio.run(resume())]
    assert found == [(10 - version, 10) for version in range(10)] * 2


def test_changes_come_once_each_in_commit_order_across_pages(italy, clock, monkeypatch):
    monkeypatch.setattr(changes, "AT_ONCE", 2)
    version, more, seen = italy.database.version(), True, []
    for batch in range(3):
        store(italy, [Event(f"{batch}-{n}", NOW_US - 1, 42, 13, None, 5.0) for n in range(3)])
        issue_next_hour(italy)
        clock.advance(SECOND_US)
    while more:
        found, version, more = changes.after(italy, version, italy.database.version())
        seen += [change.kind[0] for change in found]
    assert "".join(seen) == "eeeff" + "eeef" * 2
    assert changes.after(italy, version, italy.database.version()).found == []


def test_a_record_for_another_window_or_place_is_an_outlook(italy, clock):
    version = italy.database.version()
    clock.now_us = NOW_US + 12 * HOUR_US
    issue_due(italy)
    found = changes.after(italy, version, italy.database.version()).found
    assert [change.kind for change in found[:3]] == ["forecast", "outlook", "outlook"]
    assert [change.kind for change in found].count("forecast") == 1


def test_a_region_hears_that_an_event_was_moved_out_of_it_and_then_no_more(italy):
    version = italy.database.version()
    for longitude in 13, 100, 101:
        store(italy, [Event("moved", NOW_US - 1, 42, longitude, None, 2.0)])
    concerned = [
        change.regions for change in changes.after(italy, version, italy.database.version()).found
    ]
    assert concerned == [{"italy"}, {"italy"}, set()]


@sqlite_only
def test_a_long_backlog_or_an_unknown_id_is_a_gap(italy, monkeypatch):
    monkeypatch.setattr(changes, "MAX_BACKLOG", 100)
    head = italy.database.version()
    for version in 0, head + 1:
        found, following, _ = changes.after(italy, version, italy.database.version())
        assert ([change.kind for change in found], following) == (["gap"], head)


@sqlite_only
def test_a_bad_id_or_region_is_refused_before_the_stream_opens(italy, client):
    assert client.get("/v1/stream", headers={"Last-Event-ID": "x"}).status_code == 422
    assert client.get("/v1/stream?region=peru").status_code == 404
