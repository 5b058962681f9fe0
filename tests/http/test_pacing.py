import asyncio
import threading
from types import SimpleNamespace

import pytest
from fastapi.responses import StreamingResponse

from app import jobs
from app.http import pacing
from app.http.caching import CachedRoute
from app.http.turns import AT_ONCE, Lane, is_urgent
from tests.http.concurrency import concurrently
from tests.processes import wait_until
from tests.service import report, sqlite_only


@pytest.fixture
def costly(client):
    """Routes that know nothing of turns, and work until they are released."""
    state = SimpleNamespace(started=[], released=threading.Event())

    def work(n: int = 0):
        state.started.append(n)
        state.released.wait(120)
        return {}

    def download():
        return StreamingResponse(str(work()) for _ in range(2))

    for path, endpoint in ("/v1/one", work), ("/v1/two", work), ("/v1/download", download):
        client.app.get(path)(endpoint)
    client.app.router.add_api_route("/v1/shared", work, route_class_override=CachedRoute)
    state.reach = lambda count: asyncio.to_thread(wait_until, lambda: len(state.started) >= count)
    yield state
    state.released.set()


def crowd(other, path, count=20):
    return asyncio.gather(*(other.get(path) for _ in range(count)))


@sqlite_only
@pytest.mark.parametrize("path", ["/v1/one", "/v1/download"])
def test_a_crowd_of_costly_reads_holds_up_no_write_and_no_forecast(italy, client, costly, path):
    async def scenario(other):
        first = crowd(other, path)
        await costly.reach(AT_ONCE - 1)
        cheap = await other.get("/v1/events?limit=1")
        second = crowd(other, "/v1/two", 60)
        await costly.reach(AT_ONCE)
        urgent = [await other.post("/v1/events", json=report())]
        urgent += [await other.get(each) for each in ("/v1/forecast", "/metrics", "/readyz", "/")]
        assert len(costly.started) == AT_ONCE
        costly.released.set()
        return cheap, *urgent, *await first, *await second

    assert {answer.status_code for answer in concurrently(client, scenario)} == {200}


@sqlite_only
@pytest.mark.parametrize("limit", ["MAX_WAIT_S", "DEADLINE_S"])
def test_a_read_is_refused_at_its_deadline_and_late_work_keeps_its_turn(
    client, costly, monkeypatch, limit
):
    statuses, refuse = [], pacing.problem
    monkeypatch.setattr(pacing, "problem", lambda *a: statuses.append(a[0]) or refuse(*a))

    async def scenario(other):
        running = crowd(other, "/v1/one", AT_ONCE - 1)
        await costly.reach(AT_ONCE - 1)
        monkeypatch.setattr(pacing, limit, 0.01)
        late = asyncio.create_task(other.get("/v1/one"))
        await asyncio.to_thread(wait_until, lambda: statuses or late.done())
        assert len(costly.started) == AT_ONCE - 1
        costly.released.set()
        return await late, *await running

    late, *others = concurrently(client, scenario)
    assert (late.status_code, "retry-after" in late.headers) == (503, True)
    assert {answer.status_code for answer in others} == {200}


@sqlite_only
def test_downloads_past_the_limit_are_refused(client, costly, monkeypatch):
    monkeypatch.setattr(pacing, "MAX_DOWNLOADS", 1)

    async def scenario(other):
        first = asyncio.create_task(other.get("/v1/download"))
        await costly.reach(1)
        second = await other.get("/v1/download")
        costly.released.set()
        return await first, second, await other.get("/v1/download")

    assert [answer.status_code for answer in concurrently(client, scenario)] == [200, 429, 200]


@sqlite_only
def test_other_reads_stand_back_for_the_worker_and_then_share_one_fresh_answer(
    italy, client, costly, monkeypatch
):
    monkeypatch.setattr(jobs, "MAX_PRECEDENCE_S", 600)
    costly.released.set()

    async def scenario(other):
        waiting = []
        with italy.state(jobs.Precedence).claimed():
            for minutes in 1, 2, 3:  # each commit outdates the answers that are kept
                waiting.append(asyncio.create_task(other.get("/v1/shared")))
                (await other.post("/v1/events", json=report(minutes))).raise_for_status()
                (await other.get("/v1/forecast")).raise_for_status()
            assert not costly.started
        return await asyncio.gather(*waiting)

    assert {answer.status_code for answer in concurrently(client, scenario)} == {200}
    assert len(costly.started) == 1


@sqlite_only
def test_work_that_began_before_a_commit_serves_no_request_after_it(client, costly):
    async def scenario(other):
        before = asyncio.create_task(other.get("/v1/shared"))
        await costly.reach(1)
        await other.post("/v1/events", json=report())
        after = asyncio.create_task(other.get("/v1/shared"))
        await costly.reach(2)
        costly.released.set()
        return await before, await after

    assert {answer.status_code for answer in concurrently(client, scenario)} == {200}


def test_the_next_turn_goes_to_the_kind_that_has_had_least_time():
    async def order():
        lane, served = Lane(), []

        async def read(kind, seconds):
            await lane.take(kind)
            served.append(kind)
            await asyncio.sleep(0)
            lane.give_back(kind, seconds)

        for blocker in range(AT_ONCE - 1):
            await lane.take(blocker)
        await asyncio.gather(*(read(*r) for r in [("S", 1.0)] * 3 + [("q", 0.3)] * 6))
        return "".join(served)

    assert asyncio.run(order()) == "SqqqqSqqS"


@pytest.mark.parametrize(
    ("query", "urgent"),
    [
        ("", True),
        ("region=a&hours=24&_=1", True),
        ("region=a&at=2016-10-30", False),
        ("%61t=2016-10-30", False),
        ("latitude=42&longitude=13&radius_km=30", False),
    ],
)
def test_only_the_present_forecast_of_a_whole_region_is_urgent(query, urgent):
    assert is_urgent({"path": "/v1/forecast", "query_string": query.encode()}) == urgent
