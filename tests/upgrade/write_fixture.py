"""Wrote the fixtures beside it, from simulated events. It runs only in a checkout of fe78c5a:

PYTHONPATH=. python THIS_FILE FOLDER
"""

import json
import lzma
import sqlite3
import sys
import tempfile
from pathlib import Path

import numpy as np
from app.clients.providers import provider
from app.seismology.simulation import Seismicity
from app.services import alerts, feeds, issuing, polling, regions
from app.services.replay import Playback, SetClock
from app.services.service import open_service
from fastapi.testclient import TestClient

from app.formats.event import events_of
from app.main import create_app
from app.seismology.area import Area
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US
from app.settings import Settings
from tests.clients.stand_ins import Ingv, quake, serving
from tests.service import HEADERS, KEY, NOW_US, report, variant
from training.fitting import fit

area, start_us = Area.box(south=41, north=44, west=12, east=15), NOW_US - 12 * HOUR_US
catalog = Seismicity(area, 1.5, 6).simulate(NOW_US - 400 * DAY_US, NOW_US, np.random.default_rng(1))
as_local = [
    event._replace(magnitude=round(event.magnitude - 0.2, 1), magnitude_type="ML", source="ingv")
    for event in events_of(catalog, "ml")
]
bundle = fit(
    catalog,
    mc=1.5,
    until_us=NOW_US - DAY_US,
    area=area,
    credit="Simulated events",
    magnitude_type="Mw",
    convert_from=as_local,
)
folder, clock = Path(tempfile.mkdtemp()), SetClock(start_us)
settings = Settings(data_dir=folder, api_key=KEY, webhook_allow=["127.0.0.1"])
listed = [quake(f"fed{n}", NOW_US - n * HOUR_US - MINUTE_US) for n in range(3)]
with (
    open_service(settings, clock) as service,
    TestClient(create_app(service, jobs=[]), headers=HEADERS) as client,
    serving(Ingv(listed)) as agency,
):
    regions.activate(service, "hills", variant(bundle, credit="Simulated events, at first"))
    regions.activate(service, "hills", bundle)
    regions.activate(service, "removed", variant(bundle, mc=2.0))
    events = events_of(catalog.between(NOW_US - 60 * DAY_US, None), "simulated")
    Playback(service, clock, events, NOW_US).advance(NOW_US)
    regions.remove(service, "removed")
    feeds.add(service, provider(agency.url, "ingv"), "hills", since_us=NOW_US - DAY_US)
    clock.now_us += MINUTE_US
    polling.Poller().poll_due(service)
    corrected = client.get("/v1/events/fed1").json()
    corrected = {name: corrected[name] for name in ("id", "time", "latitude", "longitude")}
    client.post("/v1/events", json=corrected | {"magnitude": 2.9}).raise_for_status()
    client.delete(f"/v1/events/{events[-1].id}").raise_for_status()
    wish = {"condition": {"magnitude": 3.5, "probability": 0.05}, "url": "http://127.0.0.1:1/"}
    subscription = client.post("/v1/subscriptions", json=wish).raise_for_status().json()
    alerts.watch(service)
    client.post("/v1/events", json=report(0, id="large", magnitude=5.8)).raise_for_status()
    issuing.issue_due(service)
    alerts.watch(service)
    paths = [
        "/v1/events?limit=20&order=newest",
        "/v1/events/fed1",
        f"/v1/events/{events[-1].id}",
        "/v1/feeds",
        "/v1/forecasts?region=hills&order=newest&limit=3",
        "/v1/forecasts?region=removed&limit=1",
        "/v1/subscriptions",
        f"/v1/subscriptions/{subscription['id']}/deliveries",
    ]
    answers = {path: client.get(path).raise_for_status().json() for path in paths}
    kept = {
        "now_us": clock(),
        "secret": subscription["secret"],
        "region": client.get("/v1/regions/hills").json(),
        "rules": client.get("/v1/rules").json()["rules"],
        "tree": client.get("/v1/tree").json(),
        "csv": client.get("/v1/forecasts/export?region=hills").raise_for_status().text,
        "answers": answers,
    }
sqlite3.connect(folder / "quakecast.db").execute(f"VACUUM INTO '{folder / 'whole.db'}'")
out = Path(sys.argv[1])
(out / "fe78c5a.db.xz").write_bytes(lzma.compress((folder / "whole.db").read_bytes()))
(out / "fe78c5a.json.xz").write_bytes(lzma.compress(json.dumps(kept).encode()))
