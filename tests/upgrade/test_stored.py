"""A database and a bundle that commit fe78c5a wrote open whole."""

import csv
import json

import pytest
import sqlalchemy as sa
from standardwebhooks import Webhook

from app.alerts import deliveries
from app.feeds import polling
from app.seismology.times import HOUR_US, MINUTE_US
from app.service import open_service
from app.track_record import issuing
from tests.feeds.stand_ins import Ingv, quake, serving
from tests.service import NOW_US, sqlite_only
from tests.upgrade.stored import THEN, format_1_bundle, restore


@pytest.fixture
def service(settings, clock, tmp_path):
    restore(settings.database, tmp_path)
    clock.now_us = THEN["now_us"]
    with open_service(settings, clock) as opened:
        yield opened


def assert_kept(now, then, where):
    """Fields may have been added; all others have their values."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_kept(now[name], value, f"{where}.{name}")
    elif isinstance(then, list):
        for row, pair in enumerate(zip(now, then, strict=True)):
            assert_kept(*pair, f"{where}[{row}]")
    else:
        assert now == then, where


def point(service, table, url):
    with service.database.write() as write:
        write.connection.execute(sa.text(f"UPDATE {table} SET url = :url"), {"url": url})


def test_events_feeds_records_and_subscriptions_read_back_as_they_were(client):
    for path, then in THEN["answers"].items():
        assert_kept(client.get(path).raise_for_status().json(), then, path)
    exported = client.get("/v1/forecasts/export?region=hills").text
    tables = ([*csv.DictReader(text.splitlines())] for text in (exported, THEN["csv"]))
    assert_kept(*tables, "the export")


def test_a_region_keeps_its_definition_bundle_and_earlier_bundle(client, service, clock):
    (region,) = client.get("/v1/regions").json()["regions"]
    for name in "name", "area", "mc", "bin_width", "events", "feeds":
        assert_kept(region[name], THEN["region"][name], name)
    for name in "id", "activated_at", "previous", "credit", "span":
        assert_kept(region["bundle"][name], THEN["region"]["bundle"][name], name)
    clock.now_us = NOW_US + HOUR_US
    issuing.issue_due(service)
    (board,) = client.get("/v1/scores").raise_for_status().json()["scores"]
    assert board["windows"] >= 12
    earlier = client.post("/v1/regions/hills/rollback").json()["bundle"]["id"]
    assert earlier == region["bundle"]["previous"] == client.get("/v1/forecast").json()["bundle"]


def test_a_feed_carries_on_and_leaves_an_operators_correction(client, service, clock):
    listed = [quake(f"fed{n}", NOW_US - n * HOUR_US - MINUTE_US) for n in range(3)]
    with serving(Ingv([*listed, quake("new", clock())])) as agency:
        point(service, "feeds", agency.url)
        clock.advance(2 * MINUTE_US)
        polling.Poller().poll_due(service)
    assert client.get("/v1/events/new").status_code == 200
    assert client.get("/v1/events/fed1").json()["magnitude"] == 2.9
    assert len(client.get("/v1/events/fed0").json()["revisions"]) == 1


def test_a_queued_alert_is_delivered_with_its_old_secret(service, receiver):
    service.settings.webhook_allow = ["127.0.0.1"]
    point(service, "subscriptions", receiver.url)
    for sender in deliveries.deliver(service):
        sender.join()
    (call,) = receiver.calls
    Webhook(THEN["secret"]).verify(call.body, dict(call.headers))
    assert json.loads(call.body)["data"]["region"] == "hills"


@sqlite_only
def test_a_format_1_bundle_activates_with_its_rules_tree_and_conversion(client):
    region = client.put("/v1/regions/anew/bundle", content=format_1_bundle()).json()
    assert region["bundle"]["id"] == THEN["region"]["bundle"]["id"]
    assert_kept(client.get("/v1/rules?region=anew").json()["rules"], THEN["rules"], "rules")
    tree = client.get("/v1/tree?region=anew").json()
    assert_kept(tree["tree"], THEN["tree"]["tree"], "tree")
    assert tree["magnitude"] == THEN["tree"]["magnitude"]
    forecast = client.get("/v1/forecast?region=anew&model=lstm").raise_for_status().json()
    assert forecast["model"] == "etas"
    assert any("Fitting it again gains more" in note for note in forecast["data"]["notes"])
    assert any("converted to the model's Mw" in note for note in forecast["data"]["notes"])
