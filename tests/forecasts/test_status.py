"""Time that was not observed is no evidence: gaps, dead feeds and reports that are on their way."""

import pytest
from fastapi.testclient import TestClient

from app.feeds import store as feed_store
from app.feeds.store import Feed
from app.formats.event import Event
from app.main import create_app
from app.regions import activation
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, YEAR_US, to_iso
from app.service import open_service
from app.track_record import issuing
from tests.forecasts.asking import chances, cluster, column, forecast, mainshock
from tests.service import NOW_US, simulated_events, sqlite_only, store


def read_until(service, until_us, name="ingv"):
    """Put a feed on record, as its last poll would have left it."""
    times = MINUTE_US, NOW_US - YEAR_US, until_us, until_us + MINUTE_US
    with service.database.write() as write:
        feed = Feed(len(name), "italy", name, "http://127.0.0.1/", *times, filled=True)
        feed_store.put(write, feed)


def report_live(service, clock, minutes_late, count=12):
    for number in range(count):
        clock.advance(20 * MINUTE_US)
        time_us = clock() - minutes_late * MINUTE_US
        store(service, [Event(f"live-{time_us}", time_us, 38 + number / 2, 14, 9.0, 1.8)])
    clock.advance(15 * MINUTE_US)


@sqlite_only
def test_a_dead_feeds_silence_is_no_evidence_and_the_status_stays(italy, client, clock):
    store(italy, [mainshock(minutes_ago=0.1)])
    read_until(italy, NOW_US)
    clock.advance(4 * HOUR_US)
    dead = forecast(client)
    assert (dead["data"]["status"], dead["data"]["known_until"]) == ("stale", to_iso(NOW_US))

    issuing.issue_due(italy)
    (record,) = client.get("/v1/forecasts", params={"start": to_iso(clock())}).json()["forecasts"]
    clock.advance(SECOND_US)
    read_until(italy, clock())
    heard = forecast(client)
    assert (heard["data"]["status"], heard["data"]["known_until"]) == ("current", None)
    assert column(heard, "expected")[4] < 0.7 * column(dead, "expected")[4]
    again = forecast(client, at=record["start"], known_at=record["issued_at"])
    assert (again["data"], chances(again)) == (record["data"], chances(record))


@sqlite_only
def test_with_a_dead_feed_an_hour_is_about_as_it_was_foreseen(italy, client, clock):
    store(italy, [mainshock(minutes_ago=0.1)])
    four, five = (column(forecast(client, hours=hours), "expected")[4] for hours in (4, 5))
    read_until(italy, NOW_US)
    clock.advance(4 * HOUR_US)
    assert column(forecast(client), "expected")[4] == pytest.approx(five - four, rel=0.4)


@sqlite_only
def test_one_feed_that_answers_keeps_the_record_observed(italy, client):
    read_until(italy, NOW_US - DAY_US)
    read_until(italy, NOW_US, "other")
    data = forecast(client)["data"]
    assert (data["status"], data["known_until"]) == ("stale", None)


def test_the_delay_of_reports_is_measured_and_can_be_had_again(italy, client, clock, settings):
    report_live(italy, clock, minutes_late=8)
    then, known_at = forecast(client), to_iso(clock())
    assert then["data"]["known_until"] == to_iso(clock() + SECOND_US - 8 * MINUTE_US)

    report_live(italy, clock, minutes_late=2, count=30)
    assert forecast(client)["data"]["known_until"] == to_iso(clock() + SECOND_US - 2 * MINUTE_US)
    assert forecast(client, at=then["start"])["data"]["known_until"] is None  # all is in by now
    with open_service(settings, clock) as other, TestClient(create_app(other, jobs=[])) as replica:
        assert forecast(replica, known_at=known_at) == forecast(client, known_at=known_at) == then


@sqlite_only
def test_aftershocks_that_cannot_have_been_reported_yet_are_not_missed(italy, client, clock):
    report_live(italy, clock, minutes_late=30)
    store(italy, [Event("main", clock() - 30 * MINUTE_US, 42.8, 13.1, 9.0, 6.0)])
    waiting = forecast(client)
    clock.advance(HOUR_US)
    silent = forecast(client, at=waiting["start"])
    assert column(waiting, "expected")[4] > 1.1 * column(silent, "expected")[4]


@sqlite_only
def test_an_import_that_reaches_the_present_is_no_measure_of_delay(italy, client, clock):
    store(italy, cluster(60, NOW_US - 3 * HOUR_US, NOW_US, 42.8, 13.1))
    clock.advance(HOUR_US)
    assert forecast(client)["data"]["known_until"] is None


@sqlite_only
def test_one_event_from_decades_ago_changes_nothing(service, client, bundle):
    activation.activate(service, "italy", bundle)
    store(service, simulated_events(bundle, days=2))
    before = forecast(client, hours=24)
    store(service, [Event("1980", 10 * YEAR_US, 41.0, 15.0, 9.0, 3.0)])
    after = forecast(client, hours=24)
    # It is one more earlier event for the network to read.
    assert chances(after)[3] == pytest.approx(chances(before)[3], rel=0.02)
    assert after["data"]["reason"] == before["data"]["reason"]
