"""docs/quickstart.md, followed from nothing, with stand-ins for the agency and the webhook."""

import json
import os
import subprocess
import threading
from contextlib import ExitStack
from http.server import ThreadingHTTPServer

import httpx
import numpy as np
import pytest

from app.formats.event import events_of
from app.seismology.area import Area
from app.seismology.times import DAY_US
from app.service import system_clock
from tests.alerts.receiver import Handler
from tests.feeds import stand_ins
from tests.planted import Seismicity
from tests.processes import free_port, started, wait_until, wait_until_serving
from tests.test_manual import ROOT, SCRIPTS, commands


@pytest.fixture
def webhook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answers, server.may_answer = [], [], threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def agency():
    process = Seismicity(Area.box(south=34, north=42, west=19, east=29), 3, 1)
    now_us = system_clock()
    history = process.simulate(now_us - 360 * DAY_US, now_us, np.random.default_rng(0))
    shock = stand_ins.quake("shock", now_us - 20 * DAY_US, 5.6, 38.3, 22.0)
    events = [stand_ins.quake(e.id, e.time_us, e.magnitude, *e[2:4]) for e in events_of(history)]
    with stand_ins.serving(stand_ins.Emsc([*events, shock])) as service:
        yield service


@pytest.mark.slow
def test_an_operator_gets_from_nothing_to_an_advisory_and_an_alert(agency, webhook, tmp_path):
    port = free_port()
    (tmp_path / ".curlrc").write_text('noproxy = "*"\nfail-with-body\nno-progress-meter\n')
    env = {
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        "CURL_HOME": tmp_path,
        "QUAKECAST_DATA_DIR": tmp_path / "data",
        "QUAKECAST_WEBHOOK_ALLOW": "127.0.0.1",
    }
    ours = {
        "add emsc": f"add {agency.url} --agency emsc --every 1",
        "https://example.org": f"http://127.0.0.1:{webhook.server_port}",
        "quakecast serve": f"quakecast serve --port {port}",
        ":8000/": f":{port}/",
    }
    steps = list(commands(ROOT / "docs" / "quickstart.md"))
    with ExitStack() as running:
        for command in steps[steps.index("quakecast compile") + 1 :]:
            for written, meant in ours.items():
                command = command.replace(written, meant)
            assert command.count("://") == command.count("://127.0.0.1:"), command
            assert "feed add" not in command or agency.url in command
            shell = started(["bash", "-c", command], env=env, cwd=tmp_path, stdout=subprocess.PIPE)
            process = running.enter_context(shell)
            if "serve" in command:
                wait_until_serving(process, f"http://127.0.0.1:{port}/readyz")
                wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/v1/events/shock").is_success)
                continue
            output = process.communicate(timeout=600)[0]
            print(command, output.decode()[:2500], sep="\n")
            assert process.returncode == 0
            if "/v1/events?" in command:
                ours["EVENT_ID"] = json.loads(output)["events"][0]["id"]
            elif '"condition"' in command:
                ours["SUBSCRIPTION_ID"] = json.loads(output)["id"]

        agency.events["new"] = stand_ins.quake("new", system_clock(), 6.8, 38.3, 22.0)
        wait_until(lambda: len(webhook.calls) >= 2)
    kinds = [json.loads(call.body)["type"] for call in webhook.calls[:2]]
    assert kinds == ["test", "forecast.alert"]
    assert "<html" in (tmp_path / "advisory.html").read_text()
