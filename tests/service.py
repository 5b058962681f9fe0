"""Fixtures and helpers for tests of the service."""

import contextlib
import sys
from dataclasses import dataclass
from datetime import datetime

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient

from app.events import ingestion
from app.formats.event import events_of
from app.main import create_app
from app.models.bundle import read_bundle, shipped_bundle, write_bundle
from app.models.counting import Counting
from app.regions import activation
from app.replay.playback import Playback
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, to_iso, to_us
from app.service import open_service
from app.settings import Settings
from tests.planted import Seismicity
from tests.processes import free_port, started, wait_until_serving

KEY = "key-for-tests"
HEADERS = {"Authorization": f"Bearer {KEY}"}
NOW_US = to_us(datetime.fromisoformat("2025-03-01T12:00:00Z"))


@dataclass
class FixedClock:
    now_us: int = NOW_US

    def __call__(self):
        return self.now_us

    def advance(self, span_us):
        self.now_us += span_us


def report(minutes_ago=1, now_us=NOW_US, **changes):
    """An event in central Italy, as it is POSTed."""
    time = to_iso(now_us - round(minutes_ago * MINUTE_US))
    return {"time": time, "latitude": 42.8, "longitude": 13.1, "magnitude": 3.0, **changes}


def simulated_events(bundle, days=100, end_us=NOW_US, seed=0):
    manifest = bundle.manifest
    process = Seismicity(manifest.area, manifest.mc, background_per_day=12)
    catalog = process.simulate(end_us - days * DAY_US, end_us, np.random.default_rng(seed))
    return events_of(catalog, f"s{seed}-")


def store(service, events):
    with service.database.write(only_events=True) as write:
        return ingestion.ingest(write, events)


def variant(bundle, **changes):
    """Another bundle: the same models, with these changes to the manifest."""
    fields = bundle.manifest.model_dump()
    for name in changes.keys() & Counting.model_fields.keys():
        fields["counting"][name] = changes.pop(name)
    manifest = type(bundle.manifest)(**fields | changes)
    return read_bundle(write_bundle(manifest, bundle.processes, bundle.rules, bundle.tree))


def environment(settings):
    return {
        "QUAKECAST_DATA_DIR": str(settings.data_dir),
        "QUAKECAST_DATABASE_URL": settings.database,
        "QUAKECAST_API_KEY": KEY,
    }


@contextlib.contextmanager
def serving(settings, *arguments, command="serve", env=None, **options):
    """A client, with the key, of a real server; the server is its `process`."""
    port = free_port()
    words = [sys.executable, "-m", "app", command, "--port", port, *arguments]
    url = f"http://127.0.0.1:{port}"
    with (
        started(words, env=environment(settings) | (env or {}), **options) as process,
        httpx.Client(base_url=url, headers=HEADERS, timeout=120, verify=False) as client,
    ):
        wait_until_serving(process, f"{url}/healthz")
        client.process = process
        yield client


@pytest.fixture(scope="session")
def bundle():
    return read_bundle(shipped_bundle("italy"))


@pytest.fixture
def clock():
    return FixedClock()


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(data_dir=tmp_path / "data", database_url=database_url, api_key=KEY)


@pytest.fixture
def service(settings, clock):
    """On an empty database of each kind."""
    with open_service(settings, clock) as opened:
        yield opened


@pytest.fixture
def italy(service, bundle):
    """`service` with the region `italy`, and simulated events up to the clock's time."""
    activation.activate(service, "italy", bundle)
    store(service, simulated_events(bundle))
    return service


@pytest.fixture
def played(italy, bundle, clock):
    """`italy` after two more days of simulated events, with their forecasts on record."""
    end_us = NOW_US + 48 * HOUR_US
    events = simulated_events(bundle, days=2, end_us=end_us, seed=1)
    Playback(italy, clock, events, end_us).advance(end_us)
    return italy


@pytest.fixture
def client(service):
    """Sends the key. No background job runs."""
    with TestClient(create_app(service, jobs=[]), headers=HEADERS) as opened:
        yield opened


# For tests in which the kind of database plays no part.
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
