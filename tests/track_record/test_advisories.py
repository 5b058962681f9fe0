"""Advisories on record, and the scores of the longer windows."""

import numpy as np
import pytest

from app.forecasts.outlook import outlook
from app.regions import activation
from app.seismology.area import Area, Circle
from app.seismology.catalog import Catalog
from app.seismology.grid import Grid
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US
from app.track_record import places
from app.track_record.issuing import issue_due
from tests.service import NOW_US, report, simulated_events, sqlite_only, store
from tests.track_record.reading import board, records


@pytest.fixture
def post(italy, client, clock):
    def posted(name, magnitude, **changes):
        event = report(now_us=clock(), minutes_ago=0, id=name, magnitude=magnitude, **changes)
        client.post("/v1/events", json=event).raise_for_status()
        issue_due(italy)
        clock.advance(MINUTE_US)
        return event

    return posted


def advised(client):
    """The advisories on record for the events that a test has posted."""
    return [r for r in records(client, trigger="advisory", hours=24) if r["event"][:2] != "s0"]


def test_an_advisory_on_record_can_be_had_again_whatever_comes_later(client, post):
    event = post("main", 6.0)
    issued = [r for r in records(client, trigger="advisory") if r["event"] == "main"]
    assert [record["hours"] for record in issued] == [1, 24, 168, 720, 8760]
    client.post("/v1/events", json=event | {"magnitude": 6.3})
    query = {"at": issued[0]["start"], "known_at": issued[0]["issued_at"]}
    advisory = client.get("/v1/events/main/advisory", params=query).json()
    circle = {key: advisory["zone"][key] for key in ("latitude", "longitude", "radius_km")}
    for record in issued:
        assert (record["advisory"], record["circle"]) == (advisory, advisory["zone"])
        again = client.get(
            "/v1/forecast", params=query | circle | {"hours": record["hours"]}
        ).json()
        assert again == {key: record[key] for key in again}


@sqlite_only
def test_an_advisory_is_issued_again_as_the_event_ages(italy, client, clock, post):
    post("main", 6.0)
    for hours in 0.5, 1.5, 20, 200, 31.1 * 24:
        clock.now_us = NOW_US + round(hours * HOUR_US)
        issue_due(italy)
    starts = [record["start"] for record in advised(client)]
    assert starts == ["2025-03-01T12:00:01Z", "2025-03-01T13:30:01Z", "2025-03-09T20:00:01Z"]


@sqlite_only
def test_a_lesser_aftershock_gets_none_and_a_larger_event_takes_over(italy, client, clock, post):
    for name, magnitude in ("first", 5.5), ("aftershock", 4.4), ("main", 6.6):
        post(name, magnitude)
    clock.advance(HOUR_US)
    issue_due(italy)
    assert [record["event"] for record in advised(client)] == ["first", "main", "main"]


@sqlite_only
def test_a_much_revised_event_gets_a_new_advisory(italy, client, post):
    event = post("main", 7.5)
    client.post("/v1/events", json=event | {"magnitude": 5.5})
    issue_due(italy)
    wrong, right = advised(client)
    assert (wrong["superseded"]["reason"], right["advisory"]["event"]["magnitude"]) == (
        "revised",
        5.5,
    )
    correction = client.get(f"/v1/forecasts/{wrong['superseded']['correction']}").json()
    assert (correction["circle"], correction["hours"]) == (wrong["circle"], 24)


def test_an_advisory_is_scored_on_the_events_of_its_zone(italy, client, clock, post):
    far = {"latitude": 37.0, "longitude": 15.0}
    post("main", 6.0)
    clock.advance(HOUR_US)
    for number, changes in enumerate([{}, {"magnitude": 4.2}, {"magnitude": 3.9} | far]):
        client.post(
            "/v1/events", json=report(id=f"a{number}", minutes_ago=-9 * number - 9) | changes
        )
    record = next(r for r in records(client, trigger="advisory", hours=1) if r["event"] == "main")
    outcome = client.get(f"/v1/forecasts/{record['id']}/outcome").json()
    assert outcome["largest_magnitude"] == 4.2
    assert [row["count"] for row in outcome["observed"][:7]] == [2, 2, 2, 2, 1, 1, 0]
    hour = next(
        h for h in board(client)["horizons"] if (h["trigger"], h["hours"]) == ("advisory", 1)
    )
    assert hour["events"]["lstm"][5]["observed"] == 1
    assert hour["place"]["events"] >= 2


@sqlite_only
@pytest.mark.parametrize("circle", [None, Circle(42.8, 13.1, 40)])
def test_a_kept_map_gives_the_shares_of_the_served_one(italy, client, circle):
    client.post("/v1/events", json=report(magnitude=6.0))
    forecast = outlook(italy).forecast(24)
    grid = Grid.over(forecast.area)
    events = Catalog.of([0, 1, 2], [42.8, 42.5, 43.1], [13.1, 13.2, 12.9], [0] * 3, [2] * 3)
    (served,) = forecast.map(grid, [forecast.mc])
    expected = np.log(served[grid.cells(events.latitude, events.longitude)] / served.sum())
    kept, _ = places.log_shares(places.packed([forecast], circle), forecast.area, events)
    assert np.diff(kept) == pytest.approx(np.diff(expected), abs=places.LOG_STEP)
    # A circle's shares are of the events in the circle.
    assert kept[0] > expected[0] + 0.051 if circle else abs(kept[0] - expected[0]) < 0.051


@sqlite_only
def test_a_pretrained_regions_days_are_scored_with_counts_and_places(
    service, client, clock, bundle
):
    area, start_us = Area.box(south=36, north=46, west=7, east=18), NOW_US - 12 * HOUR_US
    activation.add(service, "waiting", Area.box(south=0, north=1, west=0, east=1))
    activation.add(service, "south", area, 1.5)
    events = simulated_events(bundle, days=112, end_us=start_us + 12 * DAY_US)
    clock.now_us = start_us
    for day in range(13):
        store(
            service,
            [
                event
                for event in events
                if event.time_us < clock() and not (day and event.time_us < clock() - DAY_US)
            ],
        )
        issue_due(service)
        clock.advance(DAY_US * (day < 12) + SECOND_US * (day == 12))
    day = next(
        h
        for h in board(client, region="south")["horizons"]
        if h["hours"] == 24 and h["trigger"] == "daily"
    )
    came = [e for e in events if e.time_us >= start_us and area.holds([e])[0]]
    issued = records(client, trigger="daily", hours=24)[:12]
    counts = day["events"]["lstm"][0]
    assert (day["windows"], counts["observed"], day["place"]["events"]) == (
        12,
        len(came),
        len(came),
    )
    assert counts["expected"] == pytest.approx(
        sum(r["probabilities"][0]["expected"] for r in issued)
    )
    assert day["models"]["lstm"]["gain_over_etas"]["verdict"] is None
    assert (
        day["place"]["gain_over_background"]["low"] < day["place"]["gain_over_background"]["high"]
    )
    assert "region" not in {rule["record_from"] for rule in board(client, region="south")["rules"]}
    assert board(client, region="waiting")["windows"] == 0


@sqlite_only
def test_the_world_puts_an_m6_on_the_date_line_on_record(service, client, clock):
    clock.now_us = NOW_US + 12 * HOUR_US
    activation.add(service, "world", Area.world(), 5.0)
    fiji = {"now_us": clock(), "latitude": -18.0, "longitude": 179.95}
    client.post("/v1/events", json=report(id="main", magnitude=6.4, **fiji))
    issue_due(service)
    triggers = [record["trigger"] for record in records(client, trigger="all")]
    assert sorted(triggers) == [*["advisory"] * 5, "daily", "daily", "event", "hourly"]
    clock.advance(2 * HOUR_US)
    client.post("/v1/events", json=report(-30, magnitude=5.2, **fiji | {"longitude": -179.95}))
    horizons = {(each["trigger"], each["hours"]): each for each in board(client)["horizons"]}
    assert horizons["advisory", 1]["place"]["events"] == 1
