import json
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from standardwebhooks import Webhook

from app.alerts import deliveries
from app.alerts import store as queue
from app.main import create_app
from app.models.rules import Condition
from app.regions import activation
from app.seismology.times import DAY_US, MINUTE_US, SECOND_US
from app.service import open_service
from tests.alerts.watching import LIKELY, told, work
from tests.processes import wait_until
from tests.service import report, sqlite_only, variant


def last_delivery(client, subscription):
    return client.get(f"/v1/subscriptions/{subscription['id']}/deliveries").json()["deliveries"][0]


@pytest.mark.parametrize("condition", [LIKELY, {"rule": "any"}])
def test_a_crossing_is_delivered_once_and_signed(
    italy, client, clock, receiver, subscribe, condition
):
    subscription = subscribe(condition)
    for minute in range(4):
        client.post("/v1/events", json=report(now_us=clock(), magnitude=6.0 - minute))
        work(italy)
        clock.advance(MINUTE_US)
    (call,) = receiver.calls
    payload = Webhook(subscription["secret"]).verify(call.body, dict(call.headers))
    assert (payload["type"], payload["data"]["condition"]) == ("forecast.alert", condition)
    assert payload["data"]["forecast"]["probabilities"][5]["probability"] > 0.05
    assert last_delivery(client, subscription)["status"] == "delivered"


@sqlite_only
def test_a_false_event_does_not_use_up_a_rules_alert(italy, client, receiver, subscribe):
    subscription = subscribe({"rule": "any"})
    for name in "false", "real":
        client.post("/v1/events", json=report(id=name, magnitude=6.0))
        work(italy)
        client.delete(f"/v1/events/{name}")
        work(italy)
    assert told(client, subscription) == ["crossing", "withdrawn"] * 2


def test_imported_history_is_silent_until_a_recent_event(italy, client, clock, receiver, subscribe):
    subscription = subscribe({"magnitude": 4.0, "probability": 0.02})
    old = report(minutes_ago=65, magnitude=7.0)
    client.post("/v1/events/import", content=f"{','.join(old)}\n{','.join(map(str, old.values()))}")
    for _ in range(2):
        work(italy)
        clock.advance(SECOND_US)
    assert client.get(f"/v1/subscriptions/{subscription['id']}").json()["phase"] == "held"
    assert receiver.calls == []
    client.post("/v1/events", json=report())
    work(italy)
    assert len(receiver.calls) == 1


@sqlite_only
def test_an_event_from_a_fast_clock_alerts_though_old_events_arrive_as_its_time_comes(
    italy, client, clock, receiver, subscribe
):
    subscribe()
    client.post("/v1/events", json=report(minutes_ago=-0.1, magnitude=6.0))
    work(italy)
    clock.advance(10 * SECOND_US)
    client.post("/v1/events", json=report(minutes_ago=3000))
    work(italy)
    assert len(receiver.calls) == 1


@sqlite_only
@pytest.mark.parametrize(
    "bystander", [{"latitude": 0}, {"latitude": 0, "minutes_ago": 3000}, {"magnitude": 0.9}]
)
def test_an_event_that_the_region_does_not_count_does_not_silence_a_crossing(
    italy, client, clock, bundle, receiver, subscribe, bystander
):
    quiet = Condition(indicator="hours_since_event", low=1)
    rule = next(rule for rule in bundle.rules if rule.qualifies)
    rules = (rule.model_copy(update={"conditions": (quiet,)}),)
    changed = replace(bundle, rules=rules)
    activation.activate(italy, "italy", variant(changed))
    client.post("/v1/events", json=report(minutes_ago=0))
    subscribe({"rule": rule.id})
    clock.advance(61 * MINUTE_US)
    client.post("/v1/events", json=report(now_us=clock(), **bystander))
    work(italy)
    assert len(receiver.calls) == 1


def test_retries_back_off_keep_their_id_and_survive_a_restart(
    italy, client, clock, receiver, subscribe
):
    subscription = subscribe()
    receiver.answers += [(500, {}), (503, {"Retry-After": "100"})]
    client.post("/v1/events", json=report(magnitude=6.0))
    calls = []
    for seconds in 0, 1, 2, 90, 40, 10_000:
        clock.advance(seconds * SECOND_US)
        with open_service(italy.settings, clock) as restarted:
            work(restarted)
        calls.append(len(receiver.calls))
    assert calls == [1, 1, 2, 2, 3, 3]
    delivery = last_delivery(client, subscription)
    assert {(call.headers["webhook-id"], call.body) for call in receiver.calls} == {
        (delivery["id"], receiver.calls[0].body)
    }
    assert (delivery["status"], delivery["attempts"]) == ("delivered", 3)


@sqlite_only
def test_a_delivery_whose_sender_died_is_sent_again(italy, client, clock, receiver, subscribe):
    sent = client.post(f"/v1/subscriptions/{subscribe()['id']}/test").json()
    with italy.database.write() as write:
        queue.update_delivery(
            write, sent["id"], status="sending", due_us=clock() + deliveries.LEASE_US
        )
    work(italy)
    assert receiver.calls == []
    clock.advance(deliveries.LEASE_US)
    work(italy)
    assert json.loads(receiver.calls[0].body)["type"] == "test"


@sqlite_only
def test_a_delivery_under_way_neither_blocks_another_nor_is_sent_twice(
    italy, client, receiver, subscribe
):
    names = [subscribe()["id"] for _ in range(2)]
    receiver.may_answer.clear()
    senders = []
    for name in names:
        client.post(f"/v1/subscriptions/{name}/test")
        senders += deliveries.deliver(italy)
    receiver.may_answer.set()
    for sender in senders:
        sender.join()
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == len(receiver.calls) == 2


@sqlite_only
@pytest.mark.parametrize(("status", "attempts", "problem"), [(500, 11, False), (410, 1, True)])
def test_a_delivery_is_given_up_after_its_last_retry_or_a_410(
    italy, client, clock, receiver, subscribe, status, attempts, problem
):
    subscription = subscribe()
    receiver.answers += [(status, {})] * 20
    client.post(f"/v1/subscriptions/{subscription['id']}/test")
    for _ in range(13):
        work(italy)
        clock.advance(2 * DAY_US)
    assert (len(receiver.calls), last_delivery(client, subscription)["status"]) == (
        attempts,
        "failed",
    )
    assert bool(client.get("/v1/subscriptions").json()["subscriptions"][0]["problem"]) == problem


@sqlite_only
def test_the_address_is_checked_again_at_delivery(italy, client, receiver, subscribe):
    subscription = subscribe()
    italy.settings.webhook_allow = []
    client.post(f"/v1/subscriptions/{subscription['id']}/test")
    work(italy)
    assert "not a public address" in last_delivery(client, subscription)["result"]
    assert receiver.calls == receiver.blocked == []


def test_a_deleted_subscription_sends_nothing_more(italy, client, receiver, subscribe):
    path = f"/v1/subscriptions/{subscribe()['id']}"
    client.post(f"{path}/test")
    assert client.delete(path).status_code == 204
    work(italy)
    assert (receiver.calls, client.get(path).status_code) == ([], 404)


@sqlite_only
def test_subscriptions_need_the_key_and_show_their_secret_once(client, subscribe):
    subscription = subscribe()
    path = f"/v1/subscriptions/{subscription['id']}"
    assert (
        subscription["secret"] not in client.get("/v1/subscriptions").text + client.get(path).text
    )
    del client.headers["Authorization"]
    assert client.post("/v1/subscriptions", json={}).status_code == 401
    for each in "/v1/subscriptions", path, f"{path}/deliveries":
        assert client.get(each).status_code == 401


@sqlite_only
def test_a_subscription_says_when_a_new_bundle_cannot_judge_it(italy, client, bundle, subscribe):
    subscribe({"magnitude": 1.5, "probability": 0.9})
    activation.activate(italy, "italy", variant(bundle, mc=2.0))
    assert "from M2 up" in client.get("/v1/subscriptions").json()["subscriptions"][0]["problem"]


@sqlite_only
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "not a public address"),
        ({"condition": {"magnitude": 4}}, "either magnitude and probability"),
        ({"condition": {"magnitude": 4, "probability": 5}}, "condition.probability"),
        ({"condition": {"magnitude": 0.5, "probability": 0.5}}, "from M1.5 up"),
        ({"condition": {"rule": "descriptive-1"}}, "no rule that can fire"),
        ({"condition": LIKELY | {"hours": 0}}, "condition.hours"),
        ({"condition": LIKELY | {"latitude": 42.8}}, "all of latitude, longitude and radius_km"),
        ({"condition": LIKELY | {"latitude": 0, "longitude": 0, "radius_km": 9}}, "outside region"),
        ({"condition": {"rule": "any", "hours": 24}}, "takes neither hours nor circle"),
        ({"region": "peru"}, "no region 'peru'"),
    ],
)
def test_a_bad_subscription_is_refused_with_its_cause(italy, client, receiver, changes, cause):
    answer = client.post(
        "/v1/subscriptions", json={"condition": LIKELY, "url": receiver.url} | changes
    )
    assert cause in answer.json()["detail"]
    assert client.get("/v1/subscriptions").json() == {"subscriptions": []}


@sqlite_only
def test_the_worker_of_a_default_service_delivers(italy, client, receiver, subscribe):
    subscribe()
    with TestClient(create_app(italy)):
        client.post("/v1/events", json=report(magnitude=6.0))
        assert json.loads(wait_until(lambda: receiver.calls)[0].body)["type"] == "forecast.alert"
