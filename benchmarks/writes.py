"""Sending events, beside the conventional service. Both sync every commit to disk."""

import time
from collections.abc import Iterator
from datetime import datetime

import httpx
import numpy as np

from app.seismology.times import to_iso, to_us
from app.service import system_clock
from benchmarks import sites
from benchmarks.harness import Row, sized
from benchmarks.sites import PEER, Site
from tests.service import KEY, report

JOB = "POST, then a GET that reflects it"


def round_trip() -> Iterator[Row]:
    trips = range(sized(60, 3))
    for site in sites.with_peers():
        clients = site.ours, site.theirs
        ours, theirs = np.median([[_trip_ms(site, c, n) for c in clients] for n in trips], axis=0)
        yield Row(f"{JOB}; {site.name}", ours, "ms", PEER, theirs, 1)
    usual, large = sites.italy("quiet", "SQLite"), sites.tenfold()
    pairs = [[_trip_ms(site, site.ours, 100 + n) for site in (large, usual)] for n in trips]
    ours, before = np.median(pairs, axis=0)
    yield Row(f"{JOB}; {large.name}", ours, "ms", usual.name, before)


def _trip_ms(site: Site, client: httpx.Client, number: int) -> float:
    """A small event, at the place of an earlier one."""
    earlier, now_us = site.catalog[number * 20 :], system_clock()
    place = {"latitude": earlier.latitude[0], "longitude": earlier.longitude[0]}
    event = report(0, now_us, id=f"trip-{number}", magnitude=1.6, **place)
    began = time.perf_counter()
    client.post("/v1/events", json=event).raise_for_status()
    answer = client.get("/v1/forecast", params={"region": site.region})
    seconds = time.perf_counter() - began
    seen = datetime.fromisoformat(answer.json()["data"]["last_event"])
    assert to_us(seen) == now_us, "a read did not reflect the write before it"
    return 1000 * seconds


def posting() -> Iterator[Row]:
    for site in sites.with_peers():
        if site is not sites.italy("quiet", "SQLite"):  # the history plays no part
            second, before = to_iso(system_clock())[:19], _stored(site)
            we, they = (sites.load(c, "/v1/events", KEY, second) for c in (site.ours, site.theirs))
            assert _stored(site) >= before + we.requests
            yield Row(f"POST, one event each; {site.kind}", we.per_s, "/s", PEER, they.per_s, 2)
            yield Row(f"Its p99; {site.kind}", we.p99_ms, "ms", PEER, they.p99_ms)


def _stored(site: Site) -> float:
    metrics = site.ours.get("/metrics").text
    return float(metrics.partition("\nquakecast_ingested_total ")[2].split()[0])
