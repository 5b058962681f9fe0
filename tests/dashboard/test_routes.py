"""What the dashboard is served from, and the routes that its plots read."""

import pytest
import shapely

from app.dashboard import basemap
from app.regions import activation
from app.seismology.times import DAY_US, MINUTE_US, to_iso
from tests.dashboard.sequences import sequence
from tests.service import NOW_US, report, store


def test_the_page_allows_no_inline_code_and_no_other_host(client):
    answer = client.get("/")
    assert answer.headers["content-type"] == "text/html; charset=utf-8"
    policy = answer.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert not any(word in policy for word in ("unsafe", "*", "http", "data:"))


def test_a_file_is_sent_packed_or_plain_and_not_twice(client):
    packed = client.get("/page/main.js")
    plain = client.get("/page/main.js", headers={"Accept-Encoding": "identity"})
    assert packed.headers["content-encoding"] == "gzip"
    assert "content-encoding" not in plain.headers
    assert packed.content == plain.content
    again = client.get("/page/main.js", headers={"If-None-Match": packed.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("name", ["absent.js", "..%2Fdashboard.py", "leaflet/..%2F__init__.py"])
def test_only_the_pages_own_files_are_served(client, name):
    assert client.get(f"/page/{name}").status_code == 404


def test_activity_lists_the_counted_events_of_its_period(service, bundle, client):
    activation.activate(service, "italy", bundle)
    first, at = report(24 * 60 + 5, magnitude=2.0), report(5, magnitude=5.0)
    uncounted = [report(10, magnitude=1.0), report(11, latitude=0), report(24 * 60 + 6)]
    client.post("/v1/events", json=[first, report(30), at, *uncounted])

    answer = client.get("/v1/activity", params={"at": at["time"], "days": 1}).json()

    assert (answer["total"], answer["events"]["magnitude"]) == (2, [2.0, 3.0])
    assert set(answer["b_values"]["b_value"]) == {None}


def test_activity_does_not_reach_back_before_the_year_1(italy, client):
    assert client.get("/v1/activity?at=0001-01-02T00:00Z").json()["start"] == "0001-01-01T00:00:00Z"


def test_the_b_values_are_those_that_the_models_saw(italy, client):
    series = client.get("/v1/activity").json()["b_values"]
    for row in (0, 80, -1):
        features = client.get("/v1/features", params={"at": series["time"][row]}).json()["features"]
        for name in ("b_value", "b_error", "b_positive"):
            assert series[name][row] == pytest.approx(features[name], abs=0.0005)


def test_thinning_keeps_the_largest_events_and_the_quiet_days(italy, client):
    store(italy, sequence(5000, NOW_US))
    whole, thinned = (client.get(f"/v1/activity?limit={n}").json() for n in (10_000, 1000))
    every, kept = (
        list(zip(answer["events"]["time"], answer["events"]["magnitude"], strict=True))
        for answer in (whole, thinned)
    )
    assert (len(every), len(kept)) == (thinned["total"], 1000)
    assert set(sorted(every, key=lambda event: -event[1])[:400]) <= set(kept)
    before = to_iso(NOW_US - 3 * DAY_US - 60 * MINUTE_US)
    quiet_hours = {time[:13] for time, _ in every if time < before}
    assert len(quiet_hours) > 20
    assert quiet_hours <= {time[:13] for time, _ in kept}


def test_every_event_is_listed_or_counted_and_the_latest_are_listed(italy, client):
    store(italy, sequence(5000, NOW_US))
    whole, thinned = (client.get(f"/v1/activity?days=30&limit={n}").json() for n in (10_000, 1000))
    assert thinned["events"]["time"][-100:] == whole["events"]["time"][-100:]
    assert whole["unlisted"]["count"] == []
    unlisted = thinned["unlisted"]
    assert sum(unlisted["count"]) == thinned["total"] - 1000
    lowest = sum(
        n for n, m in zip(unlisted["count"], unlisted["magnitude"], strict=True) if m < 1.6
    )
    all_small, listed = (sum(m < 1.7 for m in a["events"]["magnitude"]) for a in (whole, thinned))
    assert lowest == pytest.approx(all_small - listed, abs=5)  # listed magnitudes are rounded
    assert max(unlisted["slice"]) < unlisted["slices"]


def test_land_is_geojson_around_the_region(service, bundle, client):
    activation.activate(service, "italy", bundle)
    land = shapely.from_geojson(client.get("/v1/land").text)
    assert shapely.contains_xy(land, [(12.5, 41.9), (12.0, 40.0)]).tolist() == [True, False]


def test_a_basemap_runs_past_the_date_line_and_refuses_an_empty_box(client):
    box = {"west": 176, "south": -20, "east": 190, "north": -12}
    towns = client.get("/v1/basemap", params=box).json()["towns"]
    assert {"Suva", "Apia"} <= {town["name"] for town in towns}
    assert client.get("/v1/basemap", params=box | {"east": 170}).status_code == 422


@pytest.mark.parametrize(
    ("typed", "name", "latitude", "longitude"),
    [
        ("norcia ", "Norcia", 42.79, 13.10),
        ("Naples", "Naples", 40.85, 14.27),
        ("Lodi", "Lodi", 45.31, 9.50),  # the one in California is larger
        ("42.83, 13.11", "4 km N of Norcia", 42.83, 13.11),
        ("42.83°N 13.11°E", "4 km N of Norcia", 42.83, 13.11),
        ("50 s; 120 w", None, -50, -120),
        ("-50 240", None, -50, -120),
    ],
)
def test_a_place_is_a_town_of_the_region_or_coordinates(bundle, typed, name, latitude, longitude):
    place = basemap.place(typed, bundle.manifest.area)
    assert place.name == name
    assert (place.latitude, place.longitude) == pytest.approx((latitude, longitude), abs=0.01)


@pytest.mark.parametrize(
    ("typed", "status", "words"),
    [
        ("Roma", 404, "Is it Rome?"),
        ("Tokyo", 404, "No town in the region"),
        ("113,42", 422, "not on"),
    ],
)
def test_a_place_that_is_not_found_says_why(service, bundle, client, typed, status, words):
    activation.activate(service, "italy", bundle)
    answer = client.get("/v1/place", params={"q": typed})
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)
