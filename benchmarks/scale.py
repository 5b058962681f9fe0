"""The other routes and commands of the service, as history grows.

Each later size is set beside the first, so a ratio near 1 means no slowing. Routes show the median
of a few requests that no kept answer serves; commands include their start-up. The database is
SQLite.
"""

import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
import polars as pl

from app.formats import writers
from app.models.bundle import Bundle, find_bundle
from app.seismology.times import DAY_US, HOUR_US, YEAR_US, to_iso
from app.service import system_clock
from app.settings import Settings
from benchmarks.harness import SMOKE, Row, sized, timed
from benchmarks.sites import SIMULATED_YEARS, simulated
from tests.service import environment, report, serving, variant

REPEATS = sized(9, 1)
REGIONAL = re.compile(r"/v1/(forecast|features|rules|tree|scores|activity|events/\w+/rules)")

Figures = Iterator[tuple[str, float, str]]


def rows() -> Iterator[Row]:
    first: dict[str, tuple[str, float]] = {}
    for events in [6000] if SMOKE else [10_000, 100_000, 1_000_000]:
        name = f"{events:,} events"
        with tempfile.TemporaryDirectory() as folder:
            for job, figure, unit in measured(Path(folder), events):
                yield Row(f"{name}: {job}", figure, unit, *first.get(job, ()))
                first.setdefault(job, (name, figure))


def measured(folder: Path, events: int) -> Figures:
    bundle, settings = find_bundle("italy"), Settings(data_dir=folder, database_url=None)
    write_catalog(folder / "catalog.csv", events)

    def command(words: str) -> tuple[str, float, str]:
        options = {"cwd": folder, "env": os.environ | environment(settings), "check": True}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        line = [sys.executable, "-m", "app", *words.split()]
        return (
            f"quakecast {words}",
            timed(lambda: subprocess.run(line, **options, **quiet), 1)[0],
            "s",
        )

    yield from map(
        command, ["--help", "key", "import catalog.csv", "activate italy --region italy"]
    )
    with serving(settings, stderr=subprocess.DEVNULL) as client:
        yield from routes(client, bundle)

    yield from map(command, ["forecast --region italy", "scores --region italy", "region list"])
    yield from map(
        command, ["feed list", "convert catalog.csv", "export", "copy sqlite:///copy.db"]
    )


def routes(client: httpx.Client, bundle: Bundle) -> Figures:
    numbers, began_us = itertools.count(), system_clock()

    def ask(method: str, url: str, **body: object) -> None:
        params = httpx.URL(url).params.merge({"_": next(numbers)})
        if REGIONAL.match(url):
            params = params.set("region", "italy")
        client.request(method, url, params=params, **body).raise_for_status()

    def post(age_us: int = 0) -> str:
        name = f"new-{next(numbers)}"
        event = report(0, system_clock() - age_us, id=name, magnitude=2.0, source="ingv")
        ask("POST", "/v1/events", json=event)
        return name

    def median(job: str, action: Callable[[], object]) -> tuple[str, float, str]:
        return job, 1000 * statistics.median(timed(action, 1)[0] for _ in range(REPEATS)), "ms"

    past = to_iso(began_us - SIMULATED_YEARS * YEAR_US // 2)[:10]
    for url in (
        *("/v1/forecast", f"/v1/forecast?at={past}", f"/v1/forecast?known_at={to_iso(began_us)}"),
        *("/v1/features", "/v1/rules", "/v1/rules/fired", f"/v1/rules/{bundle.rules[0].id}"),
        *("/v1/tree", "/v1/events", f"/v1/events?start={past}&limit=100"),
        *("/v1/events?min_magnitude=6", "/v1/events/e5000", "/v1/events/e5000/rules"),
        *("/v1/events/export?min_magnitude=5", "/v1/regions", "/v1/regions/italy", "/v1/feeds"),
        *("/v1/forecasts", "/v1/scores", "/v1/subscriptions", "/healthz", "/readyz", "/metrics"),
        *("/v1/forecasts/timeline", "/v1/forecasts/export", "/v1/activity", "/docs", "/"),
    ):
        job = url.partition("known_at=")[0] + "known_at=" * ("known_at" in url)
        yield median(f"GET {job}", lambda url=url: ask("GET", url))

    years = iter(range(1, SIMULATED_YEARS, 2))
    yield median(
        "GET /v1/forecast, each `at` in a year not asked about before",
        lambda: ask("GET", f"/v1/forecast?at={to_iso(began_us - next(years) * YEAR_US)}"),
    )
    yield median("POST /v1/events", post)
    ages = {
        "current": 0,
        "hour-old": HOUR_US,
        "month-old": 30 * DAY_US,
        "ten-year-old": 10 * YEAR_US,
    }
    for age, age_us in ages.items():
        job = f"POST one {age} event, then GET /v1/forecast"
        yield median(job, lambda age_us=age_us: (post(age_us), ask("GET", "/v1/forecast")))
    sent = [post() for _ in range(REPEATS)]
    yield median("DELETE /v1/events/{id}", lambda: ask("DELETE", f"/v1/events/{sent.pop()}"))
    file = f"time,latitude,longitude,magnitude\n{past}T00:00Z,0,0,2\n"
    yield median("POST /v1/events/import", lambda: ask("POST", "/v1/events/import", content=file))
    other = variant(bundle, credit="another").content
    for method, path, body in (
        ("PUT", "/bundle", other),
        ("POST", "/rollback", b""),
        ("DELETE", "", b""),
    ):
        began = time.perf_counter()
        ask(method, f"/v1/regions/italy{path}", content=body)
        yield f"{method} /v1/regions/{{name}}{path}", 1000 * (time.perf_counter() - began), "ms"
    ask("PUT", "/v1/regions/italy/bundle", content=bundle.content)


def write_catalog(path: Path, events: int) -> None:
    """Simulated events up to now, as an agency lists them: in ML, which the bundle converts."""
    table = pl.DataFrame(vars(simulated(events))).with_row_index("id")
    table.with_columns(
        writers.iso_time("time_us"),
        id=pl.format("e{}", "id"),
        magnitude_type=pl.lit("ML"),
        source=pl.lit("ingv"),
    ).rename({"time_us": "time"}).write_csv(path)
