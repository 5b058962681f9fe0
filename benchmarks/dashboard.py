"""The dashboard in Chromium, from a first visit to live updates, over simulated sequences."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from app.models.bundle import read_bundle, shipped_bundle
from app.regions import activation
from app.service import open_service
from app.settings import Settings
from benchmarks.harness import Row, Skipped
from tests.dashboard.browsing import Site, find_browser, launched, settled
from tests.dashboard.sequences import sequence
from tests.service import KEY, NOW_US, FixedClock, report, simulated_events, store

UPDATES = 5
WATCH_FRAMES = """() => {
    let last = performance.now();
    window.longestFrame = 0;
    requestAnimationFrame(function frame() {
        longestFrame = Math.max(longestFrame, performance.now() - last);
        last = performance.now();
        requestAnimationFrame(frame);
    });
}"""


def rows() -> Iterator[Row]:
    if not find_browser():
        raise Skipped("chromium is not on the PATH")
    bundle = read_bundle(shipped_bundle("italy"))
    for count in (5_000, 50_000):
        with (
            tempfile.TemporaryDirectory() as folder,
            open_service(_settings(Path(folder)), FixedClock()) as service,
            Site(service) as site,
            launched() as browser,
        ):
            activation.activate(service, "italy", bundle)
            store(service, simulated_events(bundle) + sequence(count, NOW_US))
            for path in ("v1/forecast", "v1/basemap?west=5&south=35&east=20&north=48"):  # warm
                site.call("GET", path, timeout=60)
            yield from _visit(browser.new_page(), site, f"Dashboard, {count:,} events")


def _settings(folder: Path) -> Settings:
    return Settings(data_dir=folder, database_url=f"sqlite:///{folder / 'events.db'}", api_key=KEY)


def _visit(page: Page, site: Site, subject: str) -> Iterator[Row]:
    def seconds_until(condition: str, began: float) -> float:
        page.wait_for_function(f"() => {condition}")
        return time.perf_counter() - began

    began = time.perf_counter()
    page.goto(site.url, wait_until="commit")
    shown = seconds_until("document.querySelector('#chances td')", began)
    settled(page)
    drawn = time.perf_counter() - began
    yield Row(f"{subject}: first visit, until the forecast shows", shown)
    yield Row(f"{subject}: first visit, until every plot is drawn", drawn)

    page.evaluate(WATCH_FRAMES)
    delays = []
    for step in range(UPDATES):
        page.wait_for_timeout(1500)  # past the page's rest between two refreshes
        magnitude, began = (71 + step) / 10, time.perf_counter()
        site.call("POST", "v1/events", json=report(magnitude=magnitude, id=f"new-{step}"))
        label = "document.querySelector('#map .largest').textContent"
        delays.append(seconds_until(f"{label} === 'M{magnitude}'", began))
    yield Row(f"{subject}: from a POST to the map, median", statistics.median(delays))
    yield Row(f"{subject}: longest frame while updating", page.evaluate("longestFrame") / 1000)
