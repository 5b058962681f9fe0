"""The log and the scores at one and at ten years of hourly records, for ten regions.

The events are simulated. One real record is repeated for every hour; the figures are there for all
ten regions, and the whole records for the one whose pages are read.
"""

import tempfile
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.events import ingestion
from app.formats.event import events_of
from app.main import create_app
from app.models.bundle import find_bundle
from app.regions import activation
from app.replay.playback import SetClock
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, YEAR_US, to_iso
from app.service import open_service
from app.settings import Settings
from app.track_record.issuing import issue_next_hour
from benchmarks.harness import SMOKE, Row, timed
from tests.planted import Seismicity

NOW_US = 55 * YEAR_US
REGIONS = 10

_HOURS = "WITH RECURSIVE back(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM back WHERE n < :hours) "
_REPEAT = (
    "INSERT INTO forecast_figures SELECT region, start_us - n * :hour, sequence - n * :regions,"
    " hours, latitude, longitude, radius_km, issued_us - n * :hour, version, trigger, event_id,"
    " bundle_id, mc, status, rules, models, numbers FROM forecast_figures CROSS JOIN back",
    "INSERT INTO forecasts SELECT sequence - n * :regions, region, document"
    " FROM back, (SELECT * FROM forecasts WHERE region = 'r0') ORDER BY 1",
)


def rows():
    for years in [1] if SMOKE else [1, 10]:
        with tempfile.TemporaryDirectory() as folder:
            settings = Settings(data_dir=Path(folder), database_url=None, api_key="benchmark")
            clock = SetClock(NOW_US)
            with open_service(settings, clock) as service:
                hours = _fill(service, years)
                with TestClient(create_app(service, jobs=[])) as client:
                    for job, seconds in _measure(service, client, clock, hours):
                        yield Row(f"{job}; {REGIONS * hours:,} records", 1000 * seconds, "ms")


def _fill(service, years):
    bundle, hours = find_bundle("italy"), years * YEAR_US // HOUR_US
    process = Seismicity(bundle.manifest.area, bundle.manifest.mc, background_per_day=12)
    catalog = process.simulate(NOW_US - years * YEAR_US, NOW_US, np.random.default_rng(0))
    with service.database.write() as write:
        ingestion.ingest(write, events_of(catalog))
        write.version += REGIONS * hours  # room for the earlier records' ids
    for number in range(REGIONS):
        activation.activate(service, f"r{number}", bundle)
    issue_next_hour(service)
    with service.database.write() as write:
        values = {"hours": hours, "hour": HOUR_US, "regions": REGIONS}
        for statement in _REPEAT:
            write.connection.execute(sa.text(_HOURS + statement), values)
    return hours


def _measure(service, client, clock, hours):
    def get(path):
        def uncached():
            clock.now_us += SECOND_US  # answers are kept for the clock's second
            return client.get(path).raise_for_status()

        return timed(uncached)

    month, middle = to_iso(NOW_US - 30 * DAY_US), to_iso(NOW_US - hours // 2 * HOUR_US)
    for job, query, windows in (
        ("Scores, one region, 30 days", f"region=r0&start={month}", [720]),
        ("Scores, one region, all time", "region=r0", [hours]),
        ("Scores, ten regions, all time", "", [hours] * REGIONS),
    ):
        seconds, answer = get(f"/v1/scores?{query}")
        assert [
            b["windows"] + b["left_out"]["unobserved"] for b in answer.json()["scores"]
        ] == windows
        yield job, seconds

    seconds, answer = get(f"/v1/forecasts?region=r0&start={middle}&limit=100")
    assert len(answer.json()["forecasts"]) == 100
    yield "Page of 100 records", seconds
    seconds, answer = get(f"/v1/forecasts/timeline?region=r0&start={month}")
    assert len(answer.json()["start"]) == 721
    yield "Timeline, 30 days", seconds
    seconds, answer = get("/v1/forecasts/export?region=r0")
    assert answer.text.count("\n") == hours + 2
    yield "CSV, one region, all time", seconds

    def next_hour():
        clock.now_us += HOUR_US - clock.now_us % HOUR_US
        issue_next_hour(service)

    yield "Issuing an hour's ten records", timed(next_hour)[0]
    assert len(client.get(f"/v1/forecasts?start={to_iso(clock())}").json()["forecasts"]) == REGIONS
    yield "Finding that nothing is due", timed(lambda: issue_next_hour(service))[0]
