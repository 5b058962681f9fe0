"""What the dashboard is served from, and the routes that its plots read."""

import pytest
import shapely

from app.regions import activation
from app.seismology.times import DAY_US, MINUTE_US, to_iso
from tests.dashboard.sequences import sequence
from tests.service import NOW_US, report, sqlite_only, store, variant

pytestmark = sqlite_only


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


@pytest.mark.parametrize("name", ["absent.js", "..%2Fdashboard.py", "widgetbundle.js"])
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


@pytest.mark.parametrize(
    ("box", "on_land", "at_sea"),
    [
        ((6, 36, 19, 47), [(12.5, 41.9), (9.0, 40.1)], [(12.0, 40.0)]),  # Rome, Sardinia
        ((176, -20, 190, -12), [(178.0, -17.8), (187.6, -13.6)], [(183, -15)]),  # Fiji, Samoa
    ],
)
def test_land_lies_where_it_should(service, bundle, client, box, on_land, at_sea):
    outline = shapely.box(*box).exterior.coords[:-1]
    activation.activate(service, "somewhere", variant(bundle, outline=outline))
    land = shapely.from_geojson(client.get("/v1/land").text)
    assert shapely.contains_xy(land, on_land).all()
    assert not shapely.contains_xy(land, at_sea).any()
