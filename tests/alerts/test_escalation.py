"""Alerts that follow a sequence as it grows, and those that must be taken back."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.formats.event import events_of
from app.formats.reader import read_catalog
from app.regions import activation
from app.seismology.area import Area
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, YEAR_US, to_us
from tests.alerts.watching import LIKELY, listed, received, told, work
from tests.service import report, sqlite_only, store, variant


@pytest.fixture
def post(italy, client, clock):
    def posted(name, magnitude, **changes):
        event = report(now_us=clock(), minutes_ago=0, id=name, magnitude=magnitude, **changes)
        client.post("/v1/events", json=event).raise_for_status()
        work(italy)
        return event

    return posted


def quiet_chance(client, magnitude=4.0):
    rows = client.get("/v1/forecast").json()["probabilities"]
    return next(row["probability"] for row in rows if row["magnitude"] == magnitude)


def test_a_larger_event_is_told_and_an_ordinary_aftershock_is_not(client, clock, subscribe, post):
    subscription = subscribe()
    for name, magnitude, wait_us in ("first", 5.3, 10), ("small", 3.5, 110), ("main", 6.3, 20):
        post(name, magnitude)
        clock.advance(wait_us * MINUTE_US)
    post("aftershock", 4.5)
    assert told(client, subscription) == ["crossing", "escalation"]
    first, second = (each["payload"]["data"] for each in listed(client, subscription))
    assert second["probability"] > second["previous_probability"] == first["probability"]


def test_a_typo_is_retracted_and_does_not_use_up_a_level_near_the_quiet_chance(
    italy, client, clock, receiver, subscribe, post
):
    subscription = subscribe({"magnitude": 4.0, "probability": 1.5 * quiet_chance(client)})
    post("typo", 9.9)
    clock.advance(2 * MINUTE_US)
    client.delete("/v1/events/typo")
    work(italy)
    assert client.get(f"/v1/subscriptions/{subscription['id']}").json()["phase"] == "armed"
    post("real", 6.0)
    _, retraction, _ = payloads = received(receiver)
    assert [p["type"][9:] for p in payloads] == ["alert", "retraction", "alert"]
    assert retraction["data"]["retracts"] == receiver.calls[0].headers["webhook-id"]
    assert (retraction["data"]["event_id"], retraction["data"]["reason"]) == ("typo", "withdrawn")


@sqlite_only
@pytest.mark.parametrize(
    ("revision", "reasons"),
    [
        ({"magnitude": 6.3}, []),
        ({"magnitude": 2.0}, ["revised"]),
        ({"magnitude": 5.9}, ["revised", "crossing"]),  # the condition still holds
        ({"magnitude": 7.5}, ["escalation"]),
        ({"event_type": "explosion"}, ["withdrawn"]),
        ({"longitude": 113.1}, ["revised"]),
    ],
)
def test_what_follows_a_revision(italy, client, subscribe, post, revision, reasons):
    subscription = subscribe()
    event = post("main", 6.5)
    client.post("/v1/events", json=event | revision)
    for _ in range(2):
        work(italy)
    assert told(client, subscription) == ["crossing", *reasons]


@sqlite_only
def test_a_typo_within_a_sequence_leaves_the_earlier_alert_standing(
    italy, client, clock, subscribe, post
):
    subscription = subscribe()
    for name, magnitude in ("real", 5.8), ("typo", 9.9):
        post(name, magnitude)
        clock.advance(MINUTE_US)
    client.delete("/v1/events/typo")
    work(italy)
    post("aftershock", 3.0)
    assert told(client, subscription) == ["crossing", "escalation", "withdrawn"]


@sqlite_only
def test_an_alert_that_is_still_being_retried_is_not_sent_after_its_retraction(
    italy, client, clock, receiver, subscribe, post
):
    subscribe()
    receiver.answers.append((500, {}))
    post("typo", 9.9)
    client.delete("/v1/events/typo")
    for _ in range(2):
        work(italy)
        clock.advance(MINUTE_US)
    assert [each["type"] for each in received(receiver)] == [
        "forecast.alert",
        "forecast.retraction",
    ]


@sqlite_only
def test_a_test_event_is_stored_and_brings_no_alert(client, receiver, subscribe, post):
    subscribe()
    post("drill", 6.0, event_type="test")
    assert (client.get("/v1/events/drill").status_code, receiver.calls) == (200, [])


@sqlite_only
def test_a_condition_below_a_risen_mc_does_not_fire(
    italy, client, bundle, receiver, subscribe, post
):
    subscribe({"magnitude": 1.5, "probability": 0.8})
    activation.activate(italy, "italy", variant(bundle, mc=2.0))
    post("main", 6.5)
    assert receiver.calls == []


@sqlite_only
@pytest.mark.parametrize(("kept", "calls"), [(True, 1), (False, 0)])
def test_a_subscribed_id_follows_its_rule_and_never_another(
    italy, client, bundle, receiver, subscribe, post, kept, calls
):
    usable = next(rule for rule in bundle.rules if rule.qualifies)

    def rule(name, low):
        condition = {"indicator": "largest_1h", "low": low}
        return type(usable)(**usable.model_dump() | {"id": name, "conditions": [condition]})

    def serve(*rules):
        changed = replace(bundle, rules=rules)
        activation.activate(italy, "italy", variant(changed))

    serve(rule("next_hour-1", 5.5))
    subscribe({"rule": "next_hour-1"})
    serve(rule("next_hour-1", 4.5), *[rule("next_hour-2", 5.5)] * kept)
    post("other", 5.0)
    assert receiver.calls == []
    post("main", 6.0)
    assert len(receiver.calls) == calls
    problem = client.get("/v1/subscriptions").json()["subscriptions"][0]["problem"]
    assert (problem is None) == kept


def test_alerts_and_retries_return_to_normal_after_a_clock_that_ran_a_day_ahead(
    italy, client, clock, receiver, subscribe, post
):
    subscription = subscribe()
    receiver.answers += [(500, {})] * 2
    post("first", 5.5)
    clock.advance(DAY_US)
    work(italy)  # it finds the chance fallen, and sets the next try for tomorrow
    clock.advance(2 * SECOND_US - DAY_US)
    work(italy)
    assert [each["status"] for each in listed(client, subscription)] == ["delivered"]
    assert client.get(f"/v1/subscriptions/{subscription['id']}").json()["phase"] == "fired"


@sqlite_only
def test_an_event_that_arrives_while_the_clock_is_ahead_still_alerts(
    italy, client, clock, receiver, subscribe
):
    subscribe()
    clock.advance(HOUR_US)
    event = report(now_us=clock(), magnitude=6.0)
    clock.advance(DAY_US)
    client.post("/v1/events", json=event)
    work(italy)
    clock.advance(2 * SECOND_US - DAY_US)
    work(italy)
    assert len(receiver.calls) == 1


def test_an_alert_names_its_event_and_links_the_advisory(client, receiver, subscribe, post):
    subscribe()
    post("small", 2.0)
    post("main", 6.0)
    (event,) = [each["data"]["event"] for each in received(receiver)]
    assert client.get(f"/{event['advisory']}").json()["event"] == event
    assert event["id"] == "main"


@sqlite_only
def test_a_circle_and_a_window_have_their_own_alert(client, subscribe, post):
    place = {"hours": 24, "latitude": 42.7, "longitude": 13.2, "radius_km": 30}
    level = {"magnitude": 5.0, "probability": 0.05}
    near, far = (
        subscribe(level | place),
        subscribe(level | place | {"latitude": 38.2, "longitude": 15.6}),
    )
    post("main", 6.3)
    assert (told(client, near), told(client, far)) == (["crossing"], [])
    data = listed(client, near)[0]["payload"]["data"]
    assert data["condition"] == level | place
    assert data["forecast"] == client.get("/v1/forecast", params=place).json()
    assert data["probability"] == pytest.approx(data["forecast"]["probabilities"][7]["probability"])


@sqlite_only
def test_a_pretrained_region_alerts_and_one_without_an_mc_stops_nothing(
    italy, client, subscribe, post
):
    activation.add(italy, "a-waiting", Area.box(south=0, north=1, west=0, east=1))
    activation.add(italy, "centre", Area.box(south=40, north=45, west=10, east=16), 2.0)
    waiting = subscribe(region="a-waiting")
    alerted = [subscribe(condition, "centre") for condition in (LIKELY, {"rule": "any"})]
    post("main", 6.0)
    assert [told(client, each) for each in alerted] == [["crossing"]] * 2
    assert (
        "waiting for events" in client.get(f"/v1/subscriptions/{waiting['id']}").json()["problem"]
    )


@sqlite_only
def test_the_docs_describe_the_deliveries_as_they_are_sent(client, receiver, subscribe, post):
    subscribe()
    post("typo", 9.9)
    client.delete("/v1/events/typo")
    post("small", 2.0)
    described = client.get("/openapi.json").json()
    assert len(receiver.calls) == 2
    for call, payload in zip(receiver.calls, received(receiver), strict=True):
        operation = described["webhooks"][payload["type"]]["post"]
        assert all(call.headers[each["name"]] for each in operation["parameters"])
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        for member in "data", None:
            properties = described["components"]["schemas"][schema["$ref"].split("/")[-1]][
                "properties"
            ]
            schema = properties.get(member)
        assert set(properties) == set(payload["data"])


@sqlite_only
def test_the_metrics_hold_the_regions_chances(client, post):
    post("main", 6.0)
    families = text_string_to_metric_families(client.get("/metrics").text)
    labels = {"region": "italy", "hours": "24", "magnitude": "5"}
    found = {s.name: s.value for f in families for s in f.samples if s.labels == labels}
    row = client.get("/v1/forecast?hours=24").json()["probabilities"][7]
    assert found == {
        f"quakecast_forecast_{name}": pytest.approx(row[name], rel=0.01)
        for name in ("probability", "times_normal")
    }


@pytest.mark.slow
@sqlite_only
def test_central_italy_in_october_2016_is_told_once_for_each_mainshock(
    real_data, service, client, clock, bundle, receiver
):
    start_us, end_us = (to_us(datetime(2016, 10, day, tzinfo=UTC)) for day in (26, 31))
    events = events_of(
        read_catalog([real_data / "catalogs/italy.csv.gz"]).between(start_us - YEAR_US, end_us)
    )
    clock.now_us = start_us
    activation.activate(service, "italy", bundle)
    store(service, [event for event in events if event.time_us < start_us])
    service.settings.webhook_allow = ["127.0.0.1"]
    request = {"condition": {"magnitude": 4, "probability": 0.1}, "url": receiver.url}
    client.post("/v1/subscriptions", json=request).raise_for_status()
    work(service)
    waiting = []
    for event in (event for event in events if event.time_us >= start_us):
        waiting.append(event)
        if event.magnitude >= 3:
            clock.now_us = event.time_us + SECOND_US
            store(service, waiting)
            waiting = []
            work(service)
    alerts = [each["data"] for each in received(receiver)]
    mainshocks = [
        e.id for e in events if e.time_us >= start_us and e.magnitude > 5.3 and e.latitude > 42
    ]
    assert len(mainshocks) == 3
    named = [each["event"]["id"] for each in alerts]
    assert [named.count(each) for each in mainshocks] == [1, 1, 1]
    assert all(
        each["reason"] == "crossing" for each in alerts if each["event"]["id"] not in mainshocks
    )
