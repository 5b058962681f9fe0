"""Forecasts, maps and advisories. Only `shared` is served by kept answers, on both sides."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from app.seismology.times import MINUTE_US, YEAR_US, to_iso
from benchmarks import sites
from benchmarks.harness import Row, median_ms, sized, timed
from benchmarks.sites import PEER, Site


def shared() -> Iterator[Row]:
    for site in sites.with_peers():
        we, they = (sites.load(client, "/v1/forecast") for client in (site.ours, site.theirs))
        empty, job = sites.load(site.theirs, "/empty"), f"Shared forecast; {site.name}"
        yield Row(job, we.per_s, "/s", "empty route", empty.per_s, 0.5)
        yield Row(job, we.per_s, "/s", f"{PEER}, cached", they.per_s)


def next_hour() -> Iterator[Row]:
    peers = list(sites.with_peers())
    for site in *peers, sites.tenfold():
        for when, span_us in ("ten minutes", 10 * MINUTE_US), ("ten years", 10 * YEAR_US):
            span_us = min(span_us, site.now_us - int(site.catalog.time_us[1000]))
            moments = site.now_us - np.random.default_rng(0).integers(span_us, size=sized(60, 3))
            pairs = [_in_turns(site, to_iso(moment), site in peers) for moment in moments]
            ours, *theirs = np.median(pairs, axis=0)
            versus = (PEER, *theirs, 2) if theirs else ()
            yield Row(f"Next hour, from the last {when}; {site.name}", ours, "ms", *versus, guide=5)
    site = sites.italy("after Norcia", "SQLite")
    yield Row(f"quakecast forecast; {site.name}", site.command("forecast"))


def _in_turns(site: Site, at: str, with_peer: bool) -> list[float]:
    """The milliseconds that each service takes over the same question."""
    clients = [site.ours, site.theirs] if with_peer else [site.ours]
    runs = [timed(partial(site.get, "/v1/forecast", c, at=f"{at[:19]}Z"), 1) for c in clients]
    chances = [[row["probability"] for row in answer.json()["probabilities"]] for _, answer in runs]
    np.testing.assert_allclose(chances[0][0], chances[-1][0], rtol=0.05)
    return [1000 * seconds for seconds, _ in runs]


def horizons() -> Iterator[Row]:
    for site in sites.everywhere():
        shock = site.catalog[site.largest_of_late :]
        circle = {"latitude": shock.latitude[0], "longitude": shock.longitude[0], "radius_km": 50}
        yield _row(site, "Next hour within 50 km", 20, "/v1/forecast", **circle)
        for name, hours in ("day", 24), ("month", 720), ("year", 8760):
            yield _row(site, f"Next {name}", 100, "/v1/forecast", hours=hours)


def maps() -> Iterator[Row]:
    for site in sites.everywhere():
        yield _row(site, "Map at 0.1 degrees", 20, "/v1/forecast/map", cell_degrees=0.1)
    yield _row(sites.world(), "Map at 0.5 degrees", 300, "/v1/forecast/map", cell_degrees=0.5)


def advisory() -> Iterator[Row]:
    for site in sites.everywhere():
        yield _row(site, "Advisory", 300, f"/v1/events/e{site.largest_of_late}/advisory")
    site = sites.italy("after Norcia", "SQLite")
    event = f"e{site.largest_of_late}"
    yield _row(site, "Advisory as a page", 300, f"/v1/events/{event}/advisory", format="html")
    yield Row(f"quakecast advisory; {site.name}", site.command("advisory", event))


def _row(site: Site, job: str, guide_ms: float, path: str, **query: object) -> Row:
    """Each request starts a second later, so nothing worked out for the last one serves it."""
    starts = (to_iso(site.now_us - seconds * 10**6) for seconds in range(20, 0, -1))
    ms = median_ms(lambda: site.get(path, at=next(starts), **query), 9)
    return Row(f"{job}; {site.name}", ms, "ms", guide=guide_ms)
