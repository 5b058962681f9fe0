"""From an event's POST to its webhook, while a crowd reads during the Norcia sequence.

The mainshock and the events that followed it are sent in order, one every half second. Each open
dashboard holds a stream and refreshes as the page does. Other readers ask for the costliest
answers without a pause. The crowd runs in a process of its own, on the same machine.
"""

import json
import multiprocessing
import os
import queue
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np

from app.models.bundle import find_bundle
from app.seismology.times import MINUTE_US, YEAR_US, to_iso
from app.service import system_clock
from benchmarks import readers, sites
from benchmarks.harness import SECONDS, Row, sized, timed
from tests.service import report

DASHBOARDS = int(os.environ.get("QUAKECAST_BENCH_DASHBOARDS", sized(1000, 20)))
COSTLY_READERS = sized(44, 8)
EVENTS = sized(40 * SECONDS, 8)
PAUSE_S = 0.5


def rows() -> Iterator[Row]:
    catalog = sites.real_catalog("italy")
    before_us = sites.NORCIA_US - MINUTE_US
    site = sites.Site("Norcia", *sites.until_now(catalog, before_us))
    coming = catalog.between(before_us, None).reaching(1.5)[:EVENTS]
    with site.serving(QUAKECAST_WEBHOOK_ALLOW="127.0.0.1") as client, _receiver() as (url, calls):
        costly = _costly(site)
        for path in costly:
            client.get(f"/v1/{path}").raise_for_status()
        alone_mb, waits, forecasts, sizes = _megabytes(client), [], [], []
        with (
            _crowd(client.base_url.port, costly) as (statuses, refreshes),
            ThreadPoolExecutor(8) as pool,
        ):
            for number, event in enumerate(zip(*coming.columns, strict=True)):
                began = time.monotonic()
                waits.append(_until_webhook(client, url, calls, number, *event))
                forecasts.append(pool.submit(timed, lambda: site.get("/v1/forecast", client), 1))
                sizes.append(_megabytes(client))
                time.sleep(max(began + PAUSE_S - time.monotonic(), 0))
    case = f"{DASHBOARDS:,} dashboards, {COSTLY_READERS} costly readers, {len(waits)} events"
    yield Row(f"POST to webhook, median; {case}", np.median(waits))
    yield Row("POST to webhook, p99", np.percentile(waits, 99), guide=2)
    yield Row("The present forecast, p99", np.percentile([f.result()[0] for f in forecasts], 99))
    yield Row("Dashboard refreshes with every panel answered", len(refreshes), "")
    yield Row("Their median", np.median(refreshes or [np.nan]))
    yield Row("Memory without the crowd", alone_mb, "MB")
    for name, half in zip(("first", "second"), np.array_split(sizes, 2), strict=True):
        yield Row(f"Most memory in the {name} half", half.max(), "MB")
    for (who, status), count in sorted(statuses.items()):
        yield Row(f"Answers to {who} with status {status}", count, "")


def _costly(site: sites.Site) -> list[str]:
    rule, past = find_bundle("italy").rules[0].id, to_iso(site.now_us - YEAR_US // 12)
    return [
        f"rules/{rule}?limit=1000",
        f"forecast?known_at={to_iso(system_clock())}&at={past}",
        "forecast?hours=8760&latitude=42.8&longitude=13.1&radius_km=50",
        "forecast/map?format=geojson",
        "forecast/catalogs?hours=24&count=100",
        f"events/e{site.largest_of_late}/advisory?format=html",
        "events/export?format=csv",
        "scores?region=italy",
    ]


def _until_webhook(client, url, calls, number, _time_us, latitude, longitude, _depth, magnitude):
    """A new subscription whose condition already holds fires at the region's next event."""
    request = {"condition": {"magnitude": 1.5, "probability": 0.001}, "url": url}
    subscription = client.post("/v1/subscriptions", json=request).raise_for_status().json()["id"]
    place = {"latitude": latitude, "longitude": longitude, "magnitude": magnitude}
    began = time.perf_counter()
    event = report(0, system_clock(), id=f"norcia-{number}", **place)
    client.post("/v1/events", json=event).raise_for_status()
    while (call := calls.get(timeout=120))[1]["data"].get("subscription") != subscription:
        pass
    client.delete(f"/v1/subscriptions/{subscription}").raise_for_status()
    return call[0] - began


def _megabytes(client: httpx.Client) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(client.process.pid)])) / 1000


@contextmanager
def _receiver():
    """A webhook's URL, and a queue of the time and payload of each call."""
    calls = queue.SimpleQueue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            calls.put((time.perf_counter(), json.loads(body)))
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", calls
        server.shutdown()


@contextmanager
def _crowd(port: int, costly: list[str]):
    """Afterwards, what it gives holds the count of each status and the seconds of each refresh."""
    context, statuses, refreshes = multiprocessing.get_context("spawn"), Counter(), []
    ours, theirs = context.Pipe()
    arguments = port, DASHBOARDS, costly, COSTLY_READERS, theirs
    process = context.Process(target=readers.run, args=arguments, daemon=True)
    process.start()
    try:
        assert ours.poll(120), "the dashboards' streams did not open"
        ours.recv()
        yield statuses, refreshes
        ours.send("stop")
        counted, timings = ours.recv()
        statuses.update(counted)
        refreshes += timings
    finally:
        process.kill()
