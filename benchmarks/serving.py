"""HTTP beside the conventional service, under wrk with 16 connections, on each database.

Both run as one uvicorn worker with default settings, on ten years of simulated events.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import sqlalchemy as sa

from app.events import listing
from app.models.bundle import Bundle, read_bundle, shipped_bundle
from app.models.forecaster import Forecaster
from app.regions import activation
from app.seismology.times import to_iso, to_us
from app.service import Service, open_service, system_clock
from app.settings import Settings
from benchmarks.harness import Row, Skipped
from benchmarks.peers import conventional
from tests.postgres import fresh_database
from tests.processes import free_port, started, wait_until_serving
from tests.service import KEY, report, serving, simulated_events, store

SECONDS = int(os.environ.get("QUAKECAST_BENCH_SECONDS", "2"))
ARRIVALS_PER_S = 50
ROUND_TRIPS = 200
PEER = "conventional"


class Load(NamedTuple):
    requests: int
    per_s: float
    p99_ms: float


def rows() -> Iterator[Row]:
    if not shutil.which("wrk"):
        raise Skipped("the load generator wrk is not installed")
    with tempfile.TemporaryDirectory() as folder:
        urls = (f"sqlite:///{folder}/{name}.db" for name in ("ours", "theirs"))
        yield from compared("SQLite", Path(folder), *urls)
        if not (server := os.environ.get("QUAKECAST_TEST_POSTGRES")):
            raise Skipped("QUAKECAST_TEST_POSTGRES does not name a PostgreSQL server")
        with fresh_database(server) as ours, fresh_database(server) as theirs:
            yield from compared("PostgreSQL", Path(folder), ours, theirs)


def compared(kind: str, folder: Path, our_url: str, their_url: str) -> Iterator[Row]:
    bundle = read_bundle(shipped_bundle("italy"))
    history = simulated_events(bundle, days=3650, end_us=system_clock())
    settings = Settings(data_dir=folder, database_url=our_url)
    with ExitStack() as stack:
        service = stack.enter_context(open_service(settings))
        activation.activate(service, "italy", bundle)
        store(service, history)
        log = stack.enter_context((folder / "log").open("w"))
        ours = stack.enter_context(serving(settings, stderr=log))
        theirs, their_count = stack.enter_context(conventional_service(their_url, history))
        both = ours, theirs
        for client in both:
            round_trip_ms(client)  # compiles and loads what the first answer needs

        empty = load(theirs, "/empty")
        for path in "/v1/forecast", "/v1/rules/fired":
            we, they = (load(client, path) for client in both)
            yield Row(f"{kind}: GET {path}", we.per_s, "/s", PEER, they.per_s, 5)
            if kind == "SQLite":
                yield Row(f"{kind}: GET {path}", we.per_s, "/s", "empty route", empty.per_s, 0.5)

        for path in "/v1/forecast", "/v1/rules/fired":
            we, they = (load_while_events_arrive(client, path) for client in both)
            job = f"{kind}: GET {path} while {ARRIVALS_PER_S} events a second arrive"
            yield Row(job, we.per_s, "/s", PEER, they.per_s, 3)
            yield Row(f"{job}, p99", we.p99_ms, "ms", PEER, they.p99_ms, 1)

        in_turns = [[round_trip_ms(client) for client in both] for _ in range(ROUND_TRIPS)]
        our_ms, their_ms = np.median(in_turns, axis=0)
        yield Row(f"{kind}: POST, then a GET that reflects it", our_ms, "ms", PEER, their_ms, 1)

        before = len(listing.counted_events(service)), their_count()
        second = to_iso(system_clock())[:19]
        we, they = (load(client, "/v1/events", KEY, second) for client in both)
        assert len(listing.counted_events(service)) >= before[0] + we.requests
        assert their_count() >= before[1] + they.requests
        yield Row(f"{kind}: POST /v1/events", we.per_s, "/s", PEER, they.per_s, 2)
        yield Row(f"{kind}: POST /v1/events, p99", we.p99_ms, "ms", PEER, they.p99_ms, 5)
        check_against_a_rebuild(ours, service, bundle)


@contextmanager
def conventional_service(url, history):
    """A client of it, and a function that counts its events."""
    engine, port = conventional.open_engine(url), free_port()
    conventional.Base.metadata.create_all(engine)
    with engine.begin() as connection:
        fields = "time_us", "latitude", "longitude", "depth_km", "magnitude"
        values = [{field: getattr(event, field) for field in fields} for event in history]
        connection.execute(sa.insert(conventional.Quake), values)

    def count() -> int:
        with engine.connect() as connection:
            return connection.scalar(sa.func.count(conventional.Quake.id).select())

    command = [sys.executable, "-m", "uvicorn", "--factory", f"{conventional.__name__}:create_app"]
    options = ["--port", port, "--log-level", "warning"]
    with (
        started([*command, *options], env={"DATABASE_URL": url}) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client,
    ):
        wait_until_serving(process, f"{client.base_url}/empty")
        yield client, count
    engine.dispose()


def load(client: httpx.Client, path: str, *posting: str) -> Load:
    script = Path(conventional.__file__).with_name("load.lua")
    options = ["-t1", "-c16", f"-d{SECONDS}", "--timeout", "30", "-s", script]
    command = ["wrk", *options, f"{client.base_url}{path}", *posting]
    result = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert result["requests"] > 0
    assert not result["failed"], f"{result['failed']} requests to {path} failed"
    return Load(result["requests"], result["requests"] / result["seconds"], result["p99_ms"])


def load_while_events_arrive(client: httpx.Client, path: str) -> Load:
    """Each event is sent on time, whether or not the one before has been answered."""

    def send(number: int) -> None:
        time.sleep(max(began + number / ARRIVALS_PER_S - time.monotonic(), 0))
        send_event(client)

    with ThreadPoolExecutor(16) as senders:
        began = time.monotonic()
        sent = senders.map(send, range(SECONDS * ARRIVALS_PER_S))
        result = load(client, path)
        list(sent)
    return result


def send_event(client: httpx.Client) -> int:
    now_us = system_clock()
    client.post("/v1/events", json=report(0, now_us, magnitude=1.6)).raise_for_status()
    return now_us


def round_trip_ms(client: httpx.Client) -> float:
    began = time.perf_counter()
    sent_us = send_event(client)
    answer = client.get("/v1/forecast").json()
    seconds = time.perf_counter() - began
    seen_us = answer.get("last_event_us") or iso_us(answer["data"]["last_event"])
    assert seen_us == sent_us, "a read did not reflect the write before it"
    return 1000 * seconds


def check_against_a_rebuild(client: httpx.Client, service: Service, bundle: Bundle) -> None:
    answer = client.get("/v1/forecast").json()
    rebuilt = Forecaster(bundle, listing.counted_events(service)).forecast(iso_us(answer["start"]))
    served = [row["probability"] for row in answer["probabilities"]]
    np.testing.assert_allclose(served, rebuilt.distributions[answer["model"]].exceedance, atol=1e-5)


def iso_us(text: str) -> int:
    return to_us(datetime.fromisoformat(text))
