"""Real server processes, and the things that go wrong around them."""

import contextlib
import itertools
import json
import random
import resource
import socket
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from app.regions import activation
from app.seismology.times import SECOND_US, to_iso
from app.service import open_service
from app.settings import Settings
from tests.operations.servers import Postgres, replicas, shared_folder, small_disk
from tests.processes import wait_until
from tests.service import KEY, NOW_US, report, serving, sqlite_only

pytestmark = pytest.mark.slow


def stored_ids(client):
    ids, parameters = [], {"limit": 1000}
    while True:
        page = client.get("/v1/events", params=parameters).raise_for_status().json()
        ids += [event["id"] for event in page["events"]]
        if not page["next"]:
            return ids
        parameters["cursor"] = page["next"]


def batch(name, size=5):
    return [report(id=f"{name}/{index}", place="x" * 100) for index in range(size)]


def with_italy(url, folder, bundle):
    settings = Settings(data_dir=folder, database_url=url)
    with open_service(settings) as service:
        activation.activate(service, "italy", bundle)
    return settings


def assert_writes_are_refused(client, events):
    refusal = client.post("/v1/events", json=events)
    assert refusal.status_code == 503
    assert refusal.headers["content-type"] == "application/problem+json"
    assert "retry-after" in refusal.headers
    assert client.get("/readyz").status_code == 503
    assert client.get("/healthz").status_code == 200


def assert_recovery(client, earlier):
    wait_until(lambda: client.get("/readyz").is_success)
    assert client.post("/v1/events", json=report(id="after")).status_code == 200
    assert client.get("/v1/forecast").status_code == 200
    assert sorted(stored_ids(client)) == sorted([*earlier, "after"])


@contextlib.contextmanager
def half_sent(client, event):
    """A POST that the server has begun to handle. Gives the call that sends the rest."""
    body = json.dumps(event).encode()
    head = (
        f"POST /v1/events HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {KEY}\r\n"
        f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n"
    )
    address = client.base_url.host, client.base_url.port
    with socket.create_connection(address, 120) as link, link.makefile("rb") as answer:
        link.sendall(head.encode())
        assert b"100 Continue" in answer.readline() + answer.readline()
        link.sendall(body[:10])

        def finish():
            link.sendall(body[10:])
            return int(answer.readline().split()[1])

        yield finish


def test_twenty_kills_lose_no_acknowledged_event_and_halve_no_batch(settings):
    rng, names, acknowledged = random.Random(1), itertools.count(), []

    def write_until_cut_off(client):
        with contextlib.suppress(httpx.TransportError):
            for name in names:
                client.post("/v1/events", json=batch(name, 20)).raise_for_status()
                acknowledged.append(str(name))

    for _ in range(20):
        with replicas(settings) as [client], ThreadPoolExecutor(6) as pool:
            enough = len(acknowledged) + 6
            writers = [pool.submit(write_until_cut_off, client) for _ in range(6)]
            try:
                wait_until(lambda: len(acknowledged) >= enough)  # noqa: B023
                time.sleep(rng.uniform(0, 0.03))
            finally:
                client.process.kill()
            for writer in writers:
                writer.result()

    with replicas(settings) as [client]:
        sizes = Counter(name.split("/")[0] for name in stored_ids(client))
    assert set(sizes.values()) == {20}
    assert set(acknowledged) <= set(sizes)


def test_sixteen_writers_on_two_replicas_leave_the_newest_revision_of_each_event(settings):
    revisions = [
        report(
            id=f"e{event}", magnitude=2 + turn / 10, updated_at=to_iso(NOW_US + turn * SECOND_US)
        )
        for event in range(10)
        for turn in range(4)
    ]
    repeats = [report(minutes_ago=60 + minutes) for minutes in range(5)]  # these have no id

    with replicas(settings, 2) as clients, ThreadPoolExecutor(16) as pool:

        def write(number):
            mine = random.Random(number).sample(revisions + repeats, 45)
            answers = [clients[number % 2].post("/v1/events", json=event) for event in mine]
            return sum(answer.raise_for_status().json()["created"] for answer in answers)

        assert sum(pool.map(write, range(16))) == 15
        for client in clients:
            events = client.get("/v1/events").json()["events"]
            assert sorted(event["magnitude"] for event in events) == [2.3] * 10 + [3.0] * 5


def test_a_write_on_one_replica_is_in_the_next_forecast_of_every_other(settings, bundle):
    with replicas(settings, 3) as clients, ThreadPoolExecutor(6) as pool:
        clients[0].put("/v1/regions/italy/bundle", content=bundle.content).raise_for_status()

        def write_then_read(number):
            """Each in an hour of its own, so that the others' events do not matter."""
            now_us = NOW_US - number * 7200 * SECOND_US
            question = {"at": to_iso(now_us)}
            for turn in range(1, 10):
                event = report(10 - turn, now_us)
                clients[(number + turn) % 3].post("/v1/events", json=event).raise_for_status()
                for client in clients:
                    answer = client.get("/v1/forecast", params=question).raise_for_status().json()
                    assert answer["data"]["last_event"] == event["time"]

        list(pool.map(write_then_read, range(6)))


def test_the_service_outlives_a_restart_of_postgresql(tmp_path, bundle):
    with (
        shared_folder() as folder,
        Postgres(folder) as postgres,
        replicas(with_italy(postgres.url, tmp_path, bundle)) as [client],
    ):
        client.post("/v1/events", json=report(id="before")).raise_for_status()
        client.get("/v1/forecast").raise_for_status()
        postgres.stop()
        assert_writes_are_refused(client, report(id="refused"))
        assert client.get("/v1/forecast").status_code == 503
        assert "quakecast_database_up 0" in client.get("/metrics").text
        postgres.start()
        assert_recovery(client, ["before"])


def test_a_postgresql_that_hangs_gives_503_on_every_route_and_holds_up_no_exit(tmp_path, bundle):
    paths = "forecast", "events", "events/export", "regions", "forecasts", "scores", "stream"
    with (
        shared_folder() as folder,
        Postgres(folder) as postgres,
        replicas(with_italy(postgres.url, tmp_path, bundle)) as [client],
        ThreadPoolExecutor(16) as pool,
    ):
        client.post("/v1/events", json=report(id="before")).raise_for_status()
        with postgres.frozen():
            reads = [pool.submit(client.get, f"/v1/{path}") for path in paths]
            removal = pool.submit(client.delete, "/v1/events/before")
            metrics = pool.submit(client.get, "/metrics")
            assert_writes_are_refused(client, report(id="refused"))
            for answer in *reads, removal:
                assert answer.result().status_code == 503
                assert "database" in answer.result().json()["detail"]
            assert "quakecast_database_up 0" in metrics.result().text
        assert_recovery(client, ["before"])
        with postgres.frozen():
            client.process.terminate()
            wait_until(lambda: not client.process.is_alive())


@sqlite_only
def test_streams_past_the_limit_of_open_files_are_refused_and_writes_go_on(settings):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 256))

    with serving(settings, preexec_fn=few_files) as client, contextlib.ExitStack() as stack:
        address, statuses = (client.base_url.host, client.base_url.port), Counter()
        for _ in range(300):
            link = stack.enter_context(socket.create_connection(address, 120))
            link.sendall(b"GET /v1/stream HTTP/1.1\r\nHost: test\r\n\r\n")
            statuses[int(link.recv(12).split()[1])] += 1
        assert statuses == {200: 128, 429: 172}
        assert client.post("/v1/events", json=report()).status_code == 200


def test_the_service_outlives_a_lock_on_sqlite(tmp_path, bundle):
    file = tmp_path / "test.db"
    with replicas(with_italy(f"sqlite:///{file}", tmp_path, bundle)) as [client]:
        with contextlib.closing(sqlite3.connect(file, timeout=60)) as other_program:
            other_program.execute("BEGIN EXCLUSIVE")
            assert_writes_are_refused(client, report(id="refused"))
            assert client.get("/v1/forecast").status_code == 200
        assert_recovery(client, [])


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_service_outlives_a_full_disk(kind, tmp_path, bundle):
    with contextlib.ExitStack() as stack:
        disk = stack.enter_context(small_disk())
        url = f"sqlite:///{disk}/test.db"
        if kind == "postgresql":
            url = stack.enter_context(Postgres(disk)).url
        [client] = stack.enter_context(replicas(with_italy(url, tmp_path, bundle)))
        with contextlib.suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))

        accepted = []
        for name in range(100):  # the database may have room left in its own files
            events = batch(name, 500)
            if not client.post("/v1/events", json=events).is_success:
                break
            accepted += [event["id"] for event in events]
        assert_writes_are_refused(client, events)
        (disk / "filler").unlink()
        assert_recovery(client, accepted)


def test_forecasts_are_answered_throughout_a_large_import(italy, settings):
    rows = (f"{to_iso(n * 600 * SECOND_US)},42.8,13.1,{1 + n % 30 / 10}" for n in range(100_000))
    file = "\n".join(["time,latitude,longitude,magnitude", *rows])
    with replicas(settings) as [client], ThreadPoolExecutor(1) as pool:
        importing = pool.submit(client.post, "/v1/events/import", content=file)
        answered_while_it_wrote = 0
        while not importing.done():
            writing = italy.database.in_long_write()
            client.get("/v1/forecast").raise_for_status()
            answered_while_it_wrote += writing and italy.database.in_long_write()
            time.sleep(0.02)
        assert importing.result().json()["created"] == 100_000
    assert answered_while_it_wrote


@sqlite_only
def test_slow_clients_hold_up_nobody(italy, settings):
    with replicas(settings) as [client], contextlib.ExitStack() as stack:
        slow = [stack.enter_context(half_sent(client, report(id=f"e{n}"))) for n in range(100)]
        assert client.get("/v1/forecast").status_code == 200
        assert client.post("/v1/events", json=report()).status_code == 200
        assert {finish() for finish in slow} == {200}


@sqlite_only
@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_requests_in_flight_finish(settings, workers, tmp_path):
    log = tmp_path / "log"
    with (
        log.open("w") as stderr,
        serving(settings, "--workers", workers, stderr=stderr) as client,
        half_sent(client, report(id="in-flight")) as finish,
        client.stream("GET", "/v1/stream") as stream,
    ):
        stream.raise_for_status()
        client.process.terminate()
        wait_until(lambda: "Waiting for connections to close" in log.read_text())
        assert finish() == 200
        client.process.wait(120)
    assert "graceful shutdown exceeded" not in log.read_text()
    with replicas(settings) as [client]:
        assert stored_ids(client) == ["in-flight"]
