import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.http import paging
from app.regions import activation
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, to_iso
from app.service import open_service
from app.track_record import forecast_log, schedule
from app.track_record.issuing import issue_due, issue_next_hour
from tests.service import NOW_US, report, sqlite_only, store, variant
from tests.track_record.reading import board, records


def test_each_hour_gets_one_record_and_missed_hours_stay_missing(italy, client, clock):
    for minutes in 0, 1, 30, 60.5, 190, 240:
        clock.now_us = NOW_US + int(minutes * MINUTE_US)
        issue_next_hour(italy)
    assert [r["start"] for r in records(client)] == [
        to_iso(NOW_US + h * HOUR_US) for h in (0, 1, 4)
    ]
    assert client.get("/v1/scores").json()["scores"][0]["missing_hours"] == 2


def test_the_day_and_the_week_go_on_record_at_midnight(italy, client, clock):
    for minutes in 0, 719, 723, 724, 780:
        clock.now_us = NOW_US + minutes * MINUTE_US
        issue_due(italy)
    daily = records(client, trigger="daily")
    assert [(r["start"], r["hours"]) for r in daily] == [
        ("2025-03-02T00:00:00Z", h) for h in (24, 168)
    ]
    assert records(client, hours=168) == daily[1:]
    assert {r["hours"] for r in records(client)} == {1}
    assert len(records(client, trigger="all")) == len(records(client)) + 2
    for record in daily:
        query = {"at": record["start"], "known_at": record["issued_at"], "hours": record["hours"]}
        again = client.get("/v1/forecast", params=query).json()
        assert again == {key: record[key] for key in again}


def test_records_return_to_normal_after_a_clock_that_ran_a_day_ahead(italy, client, clock):
    clock.now_us = NOW_US + DAY_US
    issue_next_hour(italy)
    clock.now_us = NOW_US + 2 * SECOND_US
    client.post("/v1/events", json=report(magnitude=6.0))
    for hours in 0, 1:
        clock.advance(hours * HOUR_US)
        issue_next_hour(italy)
    issued = records(client)
    assert [record["trigger"] for record in issued] == ["hourly", "event", "hourly"]
    assert all(record["issued_at"].startswith("2025-03-01") for record in issued)

    for hours in 23, 24:  # the hour that was issued early is issued again, and counts once
        clock.now_us = NOW_US + hours * HOUR_US
        issue_next_hour(italy)
    assert records(client)[-1]["issued_at"] >= records(client)[-1]["start"][:19]
    found = board(client)
    assert found["windows"] + sum(found["left_out"].values()) == 4 == len(records(client)) - 2


@sqlite_only
def test_a_fast_standby_does_not_cost_the_hourly_record(italy, client, clock, settings):
    with open_service(settings, lambda: clock() + 3 * MINUTE_US) as standby:
        store(standby, [])
    issue_next_hour(italy)
    assert [record["start"] for record in records(client)] == [to_iso(NOW_US)]


@sqlite_only
def test_a_region_that_fails_stops_no_other(italy, client, bundle, monkeypatch):
    activation.activate(italy, "broken", bundle)
    working = schedule.next_hour
    monkeypatch.setattr(
        schedule,
        "next_hour",
        lambda s, region: working(s, region) if region.name == "italy" else 1 / 0,
    )
    with pytest.raises(ExceptionGroup):
        issue_due(italy)
    assert [record["region"] for record in records(client)] == ["italy"]


def test_processes_that_issue_at_once_store_one_record(italy, client, settings, clock):
    with open_service(settings, clock) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(issue_next_hour, [italy, other] * 2))
    assert len(records(client)) == 1


@sqlite_only
@pytest.mark.parametrize(
    ("changes", "issued"),
    [
        ({"magnitude": 4.0}, 1),
        ({"magnitude": 3.9}, 0),
        ({"magnitude": 6.0, "minutes_ago": 61}, 0),
        ({"magnitude": 6.0, "longitude": 100}, 0),
        ({"magnitude": 6.0, "event_type": "quarry blast"}, 0),
    ],
)
def test_only_a_recent_large_earthquake_in_the_area_is_followed_by_a_record(
    italy, client, clock, changes, issued
):
    client.post("/v1/events", json=report(**changes))
    for _ in range(3):
        clock.advance(SECOND_US)
        issue_next_hour(italy)
    assert len(records(client, trigger="event")) == issued


def test_a_revision_up_to_a_large_magnitude_is_followed_by_a_record(italy, client, clock):
    for magnitude in 3.0, 4.5, 5.5:
        client.post("/v1/events", json=report(id="a", magnitude=magnitude))
        issue_next_hour(italy)
        clock.advance(SECOND_US)
    assert [r["features"]["largest_1h"] for r in records(client, trigger="event")] == [4.5, 5.5]


@sqlite_only
def test_an_event_from_a_fast_clock_gets_its_record_once_its_time_has_come(italy, client, clock):
    client.post("/v1/events", json=report(minutes_ago=-1, magnitude=5.0))
    for _ in range(3):
        issue_next_hour(italy)
        clock.advance(40 * SECOND_US)
    assert [r["features"]["largest_1h"] for r in records(client, trigger="event")] == [5.0]


def test_records_stay_and_known_at_reproduces_them_whatever_comes_later(
    italy, client, clock, bundle
):
    client.post("/v1/events", json=report(id="main", magnitude=5.8))
    issue_next_hour(italy)
    issued = records(client)

    client.post("/v1/events", json=[report(id="main", magnitude=6.4), report(minutes_ago=9)])
    clock.advance(DAY_US)
    client.delete("/v1/events/main")
    activation.activate(italy, "italy", variant(bundle, default_model="etas", credit="another"))

    assert [{key: r[key] for key in issued[0]} for r in records(client)] == issued
    assert [r["trigger"] for r in records(client)] == ["hourly", "event"]
    for record in records(client):
        query = {"at": record["start"], "known_at": record["issued_at"]}
        again = client.get("/v1/forecast", params=query).json()
        assert record["rules"]
        assert again == {key: record[key] for key in again}
        seen = client.get("/v1/features", params=query).json()
        assert seen["features"] == record["features"]
        for model, output in record["outputs"].items():
            again = client.get("/v1/forecast", params=query | {"model": model}).json()
            assert output == {key: again[key] for key in output}
        assert client.get(f"/v1/forecasts/{record['id']}").json() == record


def test_records_issued_amid_writes_are_reproduced(italy, client, clock):
    def send(sender):
        for number in range(8):
            client.post("/v1/events", json=report(id=f"{sender}", magnitude=4 + number / 4))
            clock.advance(SECOND_US)
            issue_next_hour(italy)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send, range(3)))
    assert len(records(client)) > 2
    for record in records(client):
        query = {"at": record["start"], "known_at": record["issued_at"]}
        again = client.get("/v1/forecast", params=query).json()
        assert again["probabilities"] == record["probabilities"]


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_pages_hold_every_record_once(italy, client, clock, bundle, order):
    activation.activate(italy, "twin", bundle)
    for _ in range(4):
        issue_next_hour(italy)
        clock.advance(HOUR_US)
    paged, query = [], {"limit": 3, "order": order, "cursor": ""}
    while query["cursor"] is not None:
        page = client.get("/v1/forecasts", params=query).json()
        paged, query["cursor"] = paged + page["forecasts"], page["next"]
    assert len(paged) == 8
    assert paged == records(client)[:: 1 if order == "oldest" else -1]
    period = {"start": to_iso(NOW_US + HOUR_US), "end": to_iso(NOW_US + 3 * HOUR_US)}
    assert [r["region"] for r in records(client, region="twin", **period)] == ["twin"] * 2


@sqlite_only
def test_the_csv_and_the_timeline_repeat_the_records(played, client, monkeypatch):
    whole = records(client)
    timeline = client.get("/v1/forecasts/timeline").json()
    monkeypatch.setattr(paging, "MAX_PAGE", 20)
    monkeypatch.setattr(forecast_log, "ROWS_AT_ONCE", 20)
    rows = list(csv.DictReader(io.StringIO(client.get("/v1/forecasts/export").text)))
    assert [row["start"] for row in rows] == timeline["start"] == [r["start"] for r in whole]
    assert [float(row["p95"]) for row in rows] == [r["magnitude"]["p95"] for r in whole]
    assert timeline["median"] == [r["magnitude"]["median"] for r in whole]
    chances = [r["probabilities"][5]["probability"] for r in whole]
    assert [float(row["p_ge_4.0"]) for row in rows] == pytest.approx(chances, rel=1e-5)
    assert timeline["probabilities"][5] == pytest.approx(chances, rel=1e-3)
    latest = client.get("/v1/forecasts/timeline?_=anew").json()
    assert (latest["truncated"], latest["start"]) == (True, timeline["start"][-20:])


def test_an_empty_log_answers_with_nothing_in_it(italy, client):
    assert client.get("/v1/forecasts").json() == {"forecasts": [], "next": None}
    assert client.get("/v1/forecasts/timeline").json()["start"] == []
    assert client.get("/v1/forecasts/export").text.startswith("id,region,start,end,issued_at,")


def test_a_removed_region_keeps_its_records_and_scores(italy, client, clock):
    issue_next_hour(italy)
    clock.advance(HOUR_US)
    activation.remove(italy, "italy")
    assert len(records(client, region="italy")) == 1
    assert client.get("/v1/scores?region=italy").json()["scores"][0]["windows"] == 1


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/v1/forecasts?region=peru", 404, "peru"),
        (f"/v1/forecasts?cursor={paging.cursor_at(0, 'an-event')}", 422, "cursor"),
        ("/v1/forecasts/7", 404, "no forecast 7"),
        ("/v1/scores?start=2020-01-02&end=2020-01-01", 422, "later than start"),
    ],
)
@sqlite_only
def test_a_bad_request_names_its_cause(italy, client, path, status, cause):
    answer = client.get(path)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
