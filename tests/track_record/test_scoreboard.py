import pytest

from app.forecasts import region_cache
from app.regions import activation
from app.seismology.area import Area
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, to_iso
from app.track_record.issuing import issue_next_hour
from tests.service import NOW_US, report, sqlite_only, variant
from tests.track_record.reading import board, figures_of
from training.evaluation.skill import evaluate


def outcome(client, row=0):
    record = client.get("/v1/forecasts").json()["forecasts"][row]
    return client.get(f"/v1/forecasts/{record['id']}/outcome").json()


def test_the_scores_of_the_log_equal_those_of_a_backtest(played, client, clock):
    with region_cache.view(played, "italy") as region:
        expected = evaluate(region.forecaster, NOW_US, clock()).scores.model_dump()
    found = board(client)
    assert (found["windows"], found["missing_hours"], set(found["models"])) == (
        48,
        0,
        {"lstm", "etas"},
    )
    assert figures_of(found) == pytest.approx(figures_of(expected), abs=1e-5)
    assert board(client, start=to_iso(NOW_US + DAY_US))["windows"] == 24


@sqlite_only
def test_two_days_give_no_verdict_and_the_answer_has_its_dates(played, client, clock):
    found = board(client)
    assert "cannot yet be ranked against a constant rate or ETAS" in found["summary"]
    dates = [found[key] for key in ("scored_start", "scored_end", "as_of")]
    assert dates == [to_iso(NOW_US), to_iso(clock()), to_iso(clock())]
    shown = [(h["trigger"], h["hours"], h["windows"]) for h in found["horizons"][:3]]
    assert shown == [("hourly", 1, 48), ("daily", 24, 1), ("daily", 168, 0)]


@sqlite_only
def test_scores_up_to_a_past_time_are_those_that_were_given_then(played, client, clock):
    issue_next_hour(played)
    clock.advance(10 * MINUTE_US)
    then, moment = board(client), to_iso(clock())
    clock.advance(30 * MINUTE_US)
    client.post("/v1/events", json=report(now_us=clock(), magnitude=6.6))
    clock.advance(20 * MINUTE_US)
    issue_next_hour(played)
    for parameter in "end", "at", "known_at":
        assert board(client, **{parameter: moment}) == then != board(client), parameter


@sqlite_only
def test_too_many_records_are_refused(played, client, monkeypatch):
    monkeypatch.setattr("app.track_record.scoreboard.MAX_RECORDS", 40)
    assert "at most 40 records" in client.get("/v1/scores").json()["detail"]
    assert board(client, start=to_iso(NOW_US + DAY_US))["windows"] == 24


def test_too_few_windows_are_said_to_be_so(italy, client):
    assert "Too few windows" in board(client)["summary"]
    issue_next_hour(italy)
    found = board(client)
    assert (found["models"], found["windows"], found["left_out"]["pending"]) == ({}, 0, 1)


def test_outcomes_and_the_hits_of_rules_follow_revisions(italy, client, clock):
    client.post("/v1/events", json=report(magnitude=6.0))
    issue_next_hour(italy)
    assert outcome(client)["status"] == "pending"
    assert set(outcome(client)["rules"].values()) == {None}
    clock.advance(HOUR_US)

    def tallies():
        fired = [r for r in board(client)["rules"] if r["id"] in outcome(client)["rules"]]
        return {(r["hits"], r["misses"]) for r in fired if r["kind"] == "next_hour"}

    client.post("/v1/events", json=report(id="next", minutes_ago=-30, magnitude=5.9))
    assert (outcome(client)["largest_magnitude"], tallies()) == (5.9, {(1, 0)})
    client.post("/v1/events", json=report(id="next", minutes_ago=-30, magnitude=1.6))
    assert (outcome(client)["largest_magnitude"], tallies()) == (1.6, {(0, 1)})
    client.delete("/v1/events/next")
    assert (outcome(client)["largest_magnitude"], outcome(client)["status"]) == (None, "settled")


@sqlite_only
def test_a_dead_feed_is_never_scored_as_quiet_hours(italy, client, clock):
    for wait_us in 30 * DAY_US, HOUR_US, HOUR_US:
        issue_next_hour(italy)
        clock.advance(wait_us)
    found = board(client)
    assert found["left_out"] == {
        "stale": 2,
        "superseded": 0,
        "other_mc": 0,
        "pending": 0,
        "unobserved": 1,
    }
    assert found["windows"] == 0

    client.post("/v1/events", json=report(minutes_ago=-70))  # the gap is filled in afterwards
    assert (board(client)["windows"], board(client)["left_out"]["stale"]) == (1, 2)


@sqlite_only
def test_a_record_is_judged_on_the_area_that_it_was_issued_for(italy, client, clock, bundle):
    issue_next_hour(italy)
    sicily = Area.box(south=36, north=38.5, west=12, east=16).outline
    activation.activate(italy, "italy", variant(bundle, outline=sicily))
    clock.advance(HOUR_US)
    issue_next_hour(italy)
    clock.advance(HOUR_US + MINUTE_US)
    client.post("/v1/events", json=[report(minutes_ago=-30), report(minutes_ago=-90)])
    assert [outcome(client, row)["largest_magnitude"] for row in (0, 1)] == [3.0, None]
    assert (board(client)["windows"], board(client)["active_windows"]) == (2, 1)


@sqlite_only
def test_records_for_another_mc_are_left_out_and_counted(italy, client, clock, bundle):
    for each in bundle, variant(bundle, mc=1.6):
        activation.activate(italy, "italy", each)
        issue_next_hour(italy)
        clock.advance(HOUR_US)
    assert board(client)["left_out"]["other_mc"] == 1
    assert client.get("/v1/forecasts/timeline").json()["probabilities"][0][0] is None
