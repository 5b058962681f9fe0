import pytest

from app.regions import activation
from app.seismology.area import Area, Circle
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, to_iso
from tests.forecasts.asking import chances, cluster, forecast, mainshock
from tests.service import NOW_US, sqlite_only, store


def advisory(client, event_id="main", **query):
    answer = client.get(f"/v1/events/{event_id}/advisory", params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def circle(answer):
    return {name: answer["zone"][name] for name in ("latitude", "longitude", "radius_km")}


def test_it_is_the_forecast_for_its_zone(italy, client):
    store(italy, [mainshock(), mainshock(4.2, 5, id="after"), mainshock(5, 5, 38, id="far")])
    answer = advisory(client)
    assert [window["hours"] for window in answer["windows"]] == [1, 24, 168, 720, 8760]
    for window in answer["windows"]:
        served = forecast(client, hours=window["hours"], **circle(answer))["probabilities"]
        rows = {row["magnitude"]: row for row in served}
        assert window["probabilities"] == [rows[magnitude] for magnitude in (2, 3, 4, 5, 6, 7)]
        assert window["larger"] == rows[6]
    assert [each["count"] for each in answer["observed"]] == [1, 1, 1, 0, 0, 0]
    assert answer["largest_aftershock"]["id"] == "after"
    assert (answer["taken_over_by"], answer["aftershock_of"]) == (None, None)
    decay = [day["probability"] for day in answer["decay"]["days"]]
    assert decay[0] == chances(forecast(client, hours=24, **circle(answer)))[5]
    assert decay == sorted(decay, reverse=True)
    assert decay[0] > 100 * answer["decay"]["normal"]


@sqlite_only
def test_the_zone_follows_the_size_and_then_the_aftershocks(service, client):
    activation.add(service, "world", Area.world(), 2.0)
    store(service, [mainshock(7.0, 600, 0, 179.9), mainshock(5.0, 600, 30, id="small")])
    # A subsurface rupture length of Wells and Coppersmith (49 and 3 km), and 15 km.
    assert circle(advisory(client)) == {"latitude": 0, "longitude": 179.9, "radius_km": 64}
    assert advisory(client, "small")["zone"]["radius_km"] == 18
    aftershocks = cluster(200, NOW_US - 9 * HOUR_US, NOW_US, 0, -179.8, mc=2, km=25)
    store(service, aftershocks)
    answer = advisory(client)
    zone = Circle(**circle(answer))
    assert zone.longitude == pytest.approx(-179.85, abs=0.06)
    assert answer["observed"][0]["count"] >= 0.95 * len(aftershocks)
    given = {"latitude": 0, "longitude": 179.9, "radius_km": 10}
    assert circle(advisory(client, radius_km=10)) == given


@sqlite_only
def test_a_larger_event_takes_the_sequence_over(italy, client):
    store(italy, [mainshock(5.4, 120, id="fore/shock"), mainshock(6.1, 20, 42.9)])
    store(italy, [mainshock(4.0, 5, id="after"), mainshock(6.5, 10, 38, id="elsewhere")])
    answer = advisory(client, "fore/shock")
    assert answer["taken_over_by"]["advisory"] == "v1/events/main/advisory?region=italy"
    assert "taken over by the magnitude 6.1 earthquake at 11:40" in answer["sentences"][0]
    assert not advisory(client, "fore/shock", at=to_iso(NOW_US - HOUR_US))["taken_over_by"]
    assert not advisory(client)["taken_over_by"]
    assert advisory(client, "after")["aftershock_of"]["id"] == "main"


@sqlite_only
def test_it_can_be_had_again_and_sees_nothing_later(italy, client, clock):
    store(italy, [mainshock(aliases=("other-name",))])
    clock.advance(MINUTE_US)
    issued = advisory(client)
    clock.advance(DAY_US)
    store(italy, [mainshock(6.4, -60, id="later")])
    assert advisory(client, at=issued["start"])["windows"] == issued["windows"]
    client.delete("/v1/events/main")
    assert advisory(client, "other-name", known_at=issued["issued_at"]) == issued


@sqlite_only
def test_it_is_there_from_the_events_own_second_even_on_a_fast_clock(italy, client):
    store(italy, [mainshock(minutes_ago=-2)])
    for query in {}, {"at": to_iso(NOW_US + 2 * MINUTE_US)}:
        answer = advisory(client, **query)
        assert answer["start"] == "2025-03-01T12:02:01Z"
        assert answer["windows"][1]["larger"]["times_normal"] > 100


@sqlite_only
def test_the_smallest_region_answers_and_leaves_out_what_is_below_its_mc(italy, client):
    activation.add(italy, "world", Area.world(), 4.5)
    store(italy, [mainshock()])
    assert advisory(client)["region"] == "italy"
    answer = advisory(client, region="world")
    assert [row["magnitude"] for row in answer["windows"][0]["probabilities"]] == [5, 6, 7]
    assert "magnitude 3" not in " ".join(answer["sentences"])


@sqlite_only
def test_a_mistyped_magnitude_of_ten_gets_numbers_and_a_caution(italy, client):
    store(italy, [mainshock(10.0)])
    answer = advisory(client)
    assert "far beyond the region's record" in answer["cautions"][0]
    assert answer["windows"][0]["larger"]["times_normal"] > 1


@sqlite_only
def test_an_event_that_can_have_none_gets_the_reason(italy, client):
    activation.add(italy, "alps", Area.box(south=45, north=48, west=5, east=12), 1.0)
    store(italy, [mainshock(), mainshock(id="gone", minutes_ago=5), mainshock(1.0, 7, id="tiny")])
    store(italy, [mainshock(3, 9, id="blast", event_type="quarry blast")])
    store(italy, [mainshock(None, 11, id="unsized"), mainshock(7, 13, 0, id="abroad")])
    client.delete("/v1/events/gone")
    for path, status, cause in [
        ("nothing/advisory", 404, "there is no event 'nothing'"),
        ("gone/advisory", 409, "it was withdrawn at 2025-03-01T12:00:00"),
        ("blast/advisory", 409, "'quarry blast', which is not an earthquake"),
        ("unsized/advisory", 409, "no magnitude"),
        ("tiny/advisory", 409, "below the Mc of 'italy', 1.5"),
        ("abroad/advisory", 409, "outside every region"),
        ("main/advisory?region=alps", 409, "outside the region 'alps'"),
        ("main/advisory?at=2025-01-01", 422, "at: must not be earlier than the event"),
        ("main/advisory?radius_km=2001", 422, "radius_km"),
        ("main/advisory?language=fr", 422, "'en', 'it' or 'es'"),
    ]:
        answer = client.get(f"/v1/events/{path}")
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), path
