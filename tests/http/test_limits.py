import asyncio

import pytest

from app.events.report_routes import MAX_BATCH
from app.http import limits
from app.http.paging import MAX_PAGE
from tests.http.concurrency import concurrently
from tests.service import report, sqlite_only

pytestmark = sqlite_only


@pytest.mark.parametrize(
    ("method", "path", "mebibytes"),
    [
        ("POST", "/v1/events", 16),
        ("PUT", "/v1/regions/a/bundle", 64),
        ("POST", "/v1/events/import", 1024),
    ],
)
def test_a_body_declared_too_large_is_refused_unread(client, method, path, mebibytes):
    answer = client.request(method, path, headers={"Content-Length": str((mebibytes << 20) + 1)})
    assert answer.status_code == 413
    assert f"{mebibytes} MiB" in answer.json()["detail"]


def test_a_subscription_with_a_flood_of_fields_is_refused_unread(client):
    answer = client.post("/v1/subscriptions", json=dict.fromkeys(map(str, range(100_000))))
    assert (answer.status_code, answer.json()["detail"][-7:]) == (413, "256 KiB")


@pytest.mark.parametrize("path", ["/v1/events", "/v1/subscriptions"])
def test_a_body_that_never_ends_is_cut_off_at_the_limit(client, path):
    async def endless():
        while True:
            yield b" " * 2**20

    answer = concurrently(client, lambda other: other.post(path, content=endless()))
    assert answer.status_code == 413
    assert answer.headers["content-type"] == "application/problem+json"


def test_a_body_that_stalls_is_given_up(client, monkeypatch):
    async def stalling():
        yield b"["
        await asyncio.Event().wait()

    monkeypatch.setattr(limits, "MAX_SILENCE_S", 0.01)
    answer = concurrently(client, lambda other: other.post("/v1/events", content=stalling()))
    assert answer.status_code == 408


def test_a_full_queue_of_writes_refuses_more_but_not_reads(client, monkeypatch):
    monkeypatch.setitem(limits.MAX_OPEN, "writes", 3)

    async def scenario(other):
        arrived, go_on = asyncio.Barrier(4), asyncio.Event()

        async def slow_body():
            await arrived.wait()
            await go_on.wait()
            yield b"[]"

        slow = asyncio.gather(*(other.post("/v1/events", content=slow_body()) for _ in range(3)))
        await arrived.wait()
        during = [await other.post("/v1/events", json=[]), await other.get("/v1/events")]
        go_on.set()
        return [*during, *await slow, await other.post("/v1/events", json=[])]

    assert [answer.status_code for answer in concurrently(client, scenario)] == [429] + [200] * 5


@pytest.mark.parametrize("path", ["/v1/events", "/v1/events/import", "/v1/subscriptions"])
@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_deep_nesting_is_refused(client, path, opening):
    headers = {"Content-Type": "application/json"}
    assert client.post(path, content=opening * 100_000, headers=headers).status_code in (413, 422)


def test_batches_and_pages_end_at_their_limits(client):
    assert client.post("/v1/events", json=[report()] * MAX_BATCH).status_code == 200
    assert client.post("/v1/events", json=[report()] * (MAX_BATCH + 1)).status_code in (413, 422)
    assert client.get("/v1/events", params={"limit": MAX_PAGE}).status_code == 200
    assert client.get("/v1/events", params={"limit": MAX_PAGE + 1}).status_code == 422
