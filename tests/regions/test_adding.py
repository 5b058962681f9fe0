"""Regions that the pretrained model serves, with no fit."""

import numpy as np
import pytest
from typer.testing import CliRunner

from app.alerts import deliveries, watching
from app.cli import commands
from app.errors import InvalidInput
from app.feeds import following, polling
from app.feeds.providers import provider
from app.formats.event import events_of
from app.regions import activation, completeness, registry
from app.seismology.area import Area
from app.seismology.boxes import parse_area
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, to_iso
from app.service import system_clock
from app.track_record import issuing
from tests import service as real
from tests.feeds.stand_ins import Emsc, Usgs, quake, serving
from tests.planted import Seismicity
from tests.processes import wait_until
from tests.service import NOW_US, environment, report, sqlite_only, store

GREECE = Area.box(south=34, north=42, west=19, east=29)
pytestmark = sqlite_only


def put(client, name="greece", **wanted):
    return client.put(f"/v1/regions/{name}", json=wanted).raise_for_status().json()


def forecast(client, **query):
    return client.get("/v1/forecast", params=query).raise_for_status().json()


def chance(answer, magnitude):
    return next(r["probability"] for r in answer["probabilities"] if r["magnitude"] == magnitude)


def planted(area=GREECE, mc=3.0, days=100, per_day=3, seed=0):
    process, rng = Seismicity(area, mc, per_day), np.random.default_rng(seed)
    return events_of(process.simulate(NOW_US - days * DAY_US, NOW_US, rng), f"p{mc}-{seed}-")


def test_with_an_mc_and_no_history_it_forecasts_and_says_what_it_lacks(client):
    region = put(client, area="34,42,19,29", mc=3, display_name="Greece and the  Aegean")
    assert (region["mc"], region["pretrained"], region["problem"]) == (3, True, None)
    quiet = forecast(client)
    assert quiet["data"]["status"] == "short_history"
    assert any("full strength with a year" in note for note in quiet["data"]["notes"])
    assert "Greece and the Aegean" in quiet["summary"]
    client.post("/v1/events", json=report(latitude=38.0, longitude=22.0, magnitude=6.5))
    assert chance(forecast(client), 4) > 100 * chance(quiet, 4)


def test_the_forecast_waits_for_mc_and_then_starts_from_the_one_found(service, client):
    assert put(client, area={"south": 34, "north": 42, "west": 19, "east": 29})["mc"] is None
    events = planted()
    store(service, events[:49])
    waiting = client.get("/v1/forecast")
    assert waiting.status_code == 409
    assert "waiting for 50 events" in waiting.json()["detail"]
    assert "waiting for 50 events" in client.get("/v1/regions/greece").json()["problem"]
    store(service, events[49:])
    assert forecast(client)["probabilities"][0]["magnitude"] == 3
    region = client.get("/v1/regions/greece").json()
    assert (region["mc"], region["mc_found"], region["events"]) == (3, True, len(events))
    assert put(client, area=region["area"]) == region


def test_a_feed_reads_its_history_once_and_mc_is_found_from_all_of_it(service, client, clock):
    store(service, planted(mc=4.5, per_day=1))  # such as a worldwide feed leaves
    assert put(client, area="34,42,19,29")["mc"] == 4.5
    listed = [quake(e.id, e.time_us, e.magnitude, *e[2:4]) for e in planted(mc=2.5, seed=1)]
    with serving(Emsc(listed)) as agency:
        following.add(service, provider(agency.url, "emsc"), "greece")
        poller = polling.Poller()
        for _ in range(2):
            completeness.settle(service)
            agency.queries.clear()
            clock.advance(2 * MINUTE_US)
            poller.poll_due(service)
    assert registry.find(service, "greece").mc == 2.5
    assert min(query["starttime"] for query in agency.queries) > to_iso(NOW_US - 40 * DAY_US)
    assert forecast(client)["data"]["status"] == "current"


def test_the_world_starts_from_what_is_complete_everywhere(service, client):
    store(service, planted(mc=1.0, per_day=20) + planted(Area.world(), 4.5, seed=1))
    assert put(client, "world", area="world")["mc"] == 4.5
    assert registry.find(service, "world").lowest_fetched == 4.0
    assert 0 < chance(forecast(client), 5) < 0.5


def test_a_region_across_the_date_line_counts_both_sides(service, client):
    events = planted(Area.box(south=-22, north=-15, west=175, east=-175), 4.0)
    assert {event.longitude > 0 for event in events} == {True, False}
    store(service, events + planted(Area.box(south=-22, north=-15, west=0, east=9), 4.0, seed=1))
    assert put(client, "fiji", area="-25,-12,170,-170")["events"] == len(events)
    assert forecast(client)["data"]["status"] == "current"


def test_the_rounding_of_magnitudes_is_found_beside_a_stated_mc(service, client):
    assert put(client, area="34,42,19,29", mc=3)["bin_width"] == 0.1
    store(
        service, [e._replace(magnitude=e.magnitude + n % 9 / 100) for n, e in enumerate(planted())]
    )
    completeness.settle(service)
    region = client.get("/v1/regions/greece").json()
    assert (region["mc"], region["mc_found"], region["bin_width"]) == (3, False, 0.01)


def test_a_rollback_returns_to_the_pretrained_model_and_the_name_stays(client, bundle):
    first = put(client, "italy", area="36,47,6,19", mc=2)
    client.put("/v1/regions/italy/bundle", content=bundle.content).raise_for_status()
    renamed = put(client, "italy", display_name="the Peninsula")
    assert (renamed["bundle"]["id"], renamed["mc"]) == (bundle.id, 1.5)
    back = client.post("/v1/regions/italy/rollback").json()
    assert (back["pretrained"], back["mc"], back["area"]) == (True, 2, first["area"])
    assert back["display_name"] == "the Peninsula"


def test_another_mc_ends_a_fitted_bundle_until_a_rollback(italy, client, bundle):
    assert put(client, "italy", mc=1.5)["bundle"]["id"] == bundle.id
    changed = put(client, "italy", mc=2.5)
    assert (changed["pretrained"], changed["bundle"]["previous"]) == (True, bundle.id)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({}, "area: the new region 'greece' needs one"),
        ({"area": "42,34,19,29"}, "south (42) must be less than north (34)"),
        ({"area": [34, 42, 19]}, "area"),
        ({"area": {"south": 34, "north": 42, "west": 19}}, "east"),
        ({"area": "world", "mc": 45}, "mc: 45 is not a magnitude of completeness"),
        ({"area": "world", "Mc": 4.5}, "Mc"),
        ({"area": "world", "display_name": "a\0b"}, "display name"),
    ],
)
def test_a_bad_region_is_refused_and_leaves_nothing(client, wanted, cause):
    refused = client.put("/v1/regions/greece", json=wanted)
    assert refused.status_code == 422
    assert cause in refused.json()["detail"]
    assert client.get("/v1/regions").json()["regions"] == []


def test_the_settings_make_a_region_and_never_replace_its_fitted_bundle(service, bundle):
    settings = service.settings
    settings.region = "italy"
    with pytest.raises(InvalidInput, match="QUAKECAST_AREA"):
        activation.add_configured(service)
    settings.area = "36,47,6,19"
    activation.add_configured(service)
    first = registry.find(service, None)
    activation.add_configured(service)
    assert registry.find(service, None) == first
    settings.mc = 2.0
    activation.add_configured(service)
    assert registry.find(service, None).mc == 2
    activation.activate(service, "italy", bundle)
    activation.add_configured(service)
    assert registry.find(service, None).bundle_id == bundle.id


def test_the_command_says_what_it_did_and_what_comes_next(settings):
    def run(words):
        return (
            CliRunner()
            .invoke(commands, words, env=environment(settings), catch_exceptions=False)
            .output
        )

    added = run("region add new-zealand --area -48,-34,165,-178")
    assert "Added new-zealand (New Zealand), with the pretrained model." in added
    assert "quakecast feed add" in added
    assert "waiting for 50 events" in run("region list")
    assert "from M2.5 up" in run("region add new-zealand --mc 2.5")
    with pytest.raises(InvalidInput, match="Create the region first"):
        run("activate pretrained --region elsewhere")


def test_everything_works_in_a_region_that_was_never_fitted(service, client, clock, receiver):
    service.settings.webhook_allow = ["127.0.0.1"]
    put(client, area="34,42,19,29")
    wish = {"condition": {"magnitude": 5, "probability": 0.02}, "url": receiver.url}
    client.post("/v1/subscriptions", json=wish).raise_for_status()
    store(service, planted())
    completeness.settle(service)
    watching.watch(service)
    shock = report(0, id="shock", latitude=38.0, longitude=22.0, magnitude=6.8)
    client.post("/v1/events", json=shock)
    issuing.issue_due(service)
    watching.watch(service)
    for sender in deliveries.deliver(service):
        sender.join()
    assert len(receiver.calls) == 1

    def get(path):
        return client.get(f"/v1/{path}").raise_for_status().json()

    whole, near = forecast(client), forecast(client, latitude=38, longitude=22, radius_km=100)
    assert 0.5 < chance(near, 4) / chance(whole, 4) < 1
    assert get("forecast/map")["total"] == pytest.approx(
        whole["probabilities"][0]["expected"], 0.01
    )
    assert get("events/shock/advisory")["event"]["magnitude"] == 6.8
    assert {rule["record_from"] for rule in whole["rules"]} == {"other_regions"}
    assert min(rule["magnitude_from"] for rule in get("rules")["rules"]) >= 3
    assert get(f"rules/{whole['rules'][0]['id']}")["region"] == "greece"
    assert 3.5 < get("tree")["magnitude"] < 7
    clock.advance(2 * HOUR_US)
    assert get("forecasts?trigger=event")["forecasts"][0]["bundle"] == whole["bundle"]
    assert get("scores")["scores"][0]["windows"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("area", "agency", "complete_from", "mc"),
    [("34,42,19,29", Emsc, 2.0, 2.0), ("world", Usgs, 4.0, 4.5)],
)
def test_a_server_goes_from_its_settings_to_a_live_forecast(
    settings, area, agency, complete_from, mc
):
    now_us = system_clock()
    process = Seismicity(parse_area(area), complete_from, 30, productivity=0.1)
    year = events_of(process.simulate(now_us - 365 * DAY_US, now_us, np.random.default_rng(0)), "e")
    with serving(agency(quake(e.id, e.time_us, e.magnitude, *e[2:4]) for e in year)) as server:
        env = {"QUAKECAST_REGION": "here", "QUAKECAST_AREA": area, "QUAKECAST_FEED": server.url}
        with real.serving(settings, "--first-bundle", "italy", env=env) as client:
            wait_until(lambda: client.get("/v1/forecast").status_code == 200)
            answer = forecast(client)
            (region,) = client.get("/v1/regions").json()["regions"]
    assert (region["name"], region["mc"], answer["data"]["status"]) == ("here", mc, "current")
    assert region["events"] == pytest.approx(sum(event.magnitude >= mc for event in year), abs=5)
    assert not any("full strength" in note for note in answer["data"]["notes"])
