"""Records that rested on an event which proved wrong."""

import csv

import pytest

from app.seismology.times import HOUR_US, MINUTE_US, to_iso
from app.track_record.issuing import issue_due
from tests.service import NOW_US, report, sqlite_only
from tests.track_record.reading import board, records


@pytest.fixture
def typo(italy, client, clock):
    """An M9.9 that has stood for two minutes, over the turn of the hour."""
    clock.advance(-MINUTE_US)
    event = report(id="typo", magnitude=9.9)
    client.post("/v1/events", json=event)
    for _ in range(2):
        issue_due(italy)
        clock.advance(MINUTE_US)
    return event


def test_the_records_of_a_withdrawn_typo_are_marked_corrected_and_not_scored(
    italy, client, clock, typo
):
    issued = records(client)
    client.delete("/v1/events/typo")
    for _ in range(2):
        issue_due(italy)
        clock.advance(MINUTE_US)
    *marked, correction = records(client)
    assert [record["trigger"] for record in marked] == ["event", "hourly"]
    assert (correction["trigger"], correction["corrects"]) == (
        "correction",
        [r["id"] for r in marked],
    )
    assert correction["probabilities"][5]["probability"] < 0.02
    for then, now in zip(issued, marked, strict=True):
        assert client.get(f"/v1/forecasts/{now['id']}").json() == now
        mark = now.pop("superseded")
        assert (mark["reason"], mark["event"]) == ("withdrawn", "typo")
        assert (mark["correction"], now) == (correction["id"], then)
    assert client.get("/v1/forecasts/timeline").json()["superseded"] == [True, True, False]
    rows = csv.DictReader(client.get("/v1/forecasts/export").text.splitlines())
    assert [row["superseded"] for row in rows] == ["withdrawn", "withdrawn", ""]

    clock.advance(HOUR_US)
    assert (board(client)["windows"], board(client)["left_out"]["superseded"]) == (0, 1)
    assert board(client, superseded=True)["windows"] == 1
    assert board(client, known_at=to_iso(NOW_US + MINUTE_US // 2))["left_out"]["superseded"] == 0


@sqlite_only
@pytest.mark.parametrize(
    ("revisions", "reason"),
    [
        ([{"magnitude": 9.5, "latitude": 42.9}], None),
        ([{"magnitude": 3.9}], "revised"),
        ([{"latitude": 38.0}], "revised"),
        ([{"event_type": "quarry blast"}], "withdrawn"),
        ([{"magnitude": 3.9}, {}], None),
    ],
)
def test_only_a_great_revision_that_stands_marks_a_record(client, typo, revisions, reason):
    for revision in revisions:
        client.post("/v1/events", json=typo | revision)
    assert records(client)[0].get("superseded", {}).get("reason") == reason


@sqlite_only
def test_a_window_that_is_over_is_marked_and_gets_no_correction(italy, client, clock, typo):
    clock.advance(HOUR_US + 10 * MINUTE_US)
    client.delete("/v1/events/typo")
    issue_due(italy)
    assert [record["superseded"]["correction"] for record in records(client)] == [None, None]
