import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import make_url

from app.events import ingestion
from app.feeds import following, polling
from app.feeds.providers import provider
from app.main import create_app
from app.seismology.times import DAY_US, MINUTE_US
from app.settings import Settings
from app.track_record import issuing
from tests.feeds import stand_ins
from tests.processes import wait_until
from tests.service import HEADERS, KEY, report, serving, sqlite_only


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    [value] = (
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"quakecast_{name}" and sample.labels == labels
    )
    return value


def test_the_service_is_ready_with_no_bundle_and_no_event(client):
    assert client.get("/healthz").status_code == client.get("/readyz").status_code == 200


@sqlite_only
def test_a_request_keeps_its_own_id_only_if_that_is_plain(client):
    def answered(given):
        return client.get("/healthz", headers={"X-Request-ID": given}).headers["x-request-id"]

    assert answered("proxy-7f3a") == "proxy-7f3a"
    assert len({answered('a "b"'), answered("a" * 65), answered(""), 'a "b"', "a" * 65, ""}) == 6


@sqlite_only
def test_a_failure_is_counted_and_has_an_id_like_any_answer(service, monkeypatch):
    monkeypatch.setattr(ingestion, "ingest_each", lambda *_: 1 / 0)
    labels = {"method": "POST", "route": "/v1/events", "status": "500"}
    with TestClient(create_app(service, jobs=[]), raise_server_exceptions=False) as client:
        client.post("/v1/events", json=report(), headers=HEADERS)
        before = metric(client, "request_seconds_count", **labels)
        assert client.post("/v1/events", json=report(), headers=HEADERS).headers["x-request-id"]
        assert metric(client, "request_seconds_count", **labels) == before + 1


@sqlite_only
def test_new_paths_add_no_series(client):
    for path in "/v1/regions/unheard-of", "/unheard-of":
        client.get(path)
    assert "unheard-of" not in client.get("/metrics").text


def test_ingestion_counts_what_was_stored_and_not_repeats(client):
    for magnitude in 3, 3, 4:
        client.post("/v1/events", json=[report(id="a", magnitude=magnitude), report(id="b")])
    assert metric(client, "ingested_total") == 3
    assert metric(client, "database_up") == 1


def test_a_worker_that_issues_nothing_and_data_that_stop_both_show(italy, client, clock):
    assert metric(client, "data_current", region="italy") == 1
    clock.advance(10 * DAY_US)
    assert metric(client, "data_current", region="italy") == 0
    assert metric(client, "forecast_age_seconds", region="italy") == pytest.approx(10 * 86400)
    issuing.issue_due(italy)
    clock.advance(MINUTE_US)
    assert metric(client, "forecast_age_seconds", region="italy") == pytest.approx(60, abs=1)


@sqlite_only
def test_a_feed_that_is_no_longer_read_lags_and_goes_down(italy, client, clock):
    labels = {"region": "italy", "feed": "ingv"}
    with stand_ins.serving(stand_ins.Ingv([])) as agency:
        following.add(italy, provider(agency.url, "ingv"), "italy", since_us=clock() - MINUTE_US)
        clock.advance(MINUTE_US)
        polling.Poller().poll_due(italy)
    assert metric(client, "feed_up", **labels) == 1
    clock.advance(20 * MINUTE_US)
    assert metric(client, "feed_up", **labels) == 0
    assert metric(client, "feed_lag_seconds", **labels) == pytest.approx(1200, abs=1)


@pytest.mark.slow
def test_two_workers_give_one_count_and_a_log_without_secrets(postgres_url, tmp_path):
    url = make_url(postgres_url)
    url = url.set(password=url.password or "database-password")
    settings = Settings(data_dir=tmp_path, database_url=url.render_as_string(hide_password=False))
    log, env = tmp_path / "log", {"QUAKECAST_LOG_LEVEL": "debug"}
    with (
        log.open("w") as output,
        serving(settings, "--workers", 2, env=env, stdout=output, stderr=output) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        wait_until(lambda: log.read_text().count("startup complete") == 2)
        client.headers["Connection"] = "close"  # so that the requests spread over the workers
        answers = list(pool.map(lambda n: client.post("/v1/events", json=report(n)), range(100)))
        client.get("/v1/events", params={"key": KEY})
        client.post("/v1/events", headers={"Authorization": "Bearer mistyped-key"})
        labels = {"method": "POST", "route": "/v1/events", "status": "200"}
        assert {metric(client, "request_seconds_count", **labels) for _ in range(10)} == {100}
        assert metric(client, "ingested_total") == 100

    text = log.read_text()
    entries = {entry.get("request_id"): entry for entry in map(json.loads, text.splitlines())}
    for answer in answers:
        entry = entries[answer.headers["x-request-id"]]
        assert (entry["method"], entry["path"], entry["status"]) == ("POST", "/v1/events", 200)
    for secret in KEY, "mistyped-key", url.password:
        assert secret not in text
