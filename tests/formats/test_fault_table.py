"""Faults that other catalog tools have had, each tried on a file or through the service.

Those that need a polled feed are in `tests/services/test_polling.py`.
"""

import time
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from app.events.listing import counted_events
from app.formats.reader import read_catalog
from app.main import create_app
from app.regions import activation
from app.seismology.area import Area
from app.seismology.distances import distance_km
from app.seismology.magnitudes import b_value, maximum_curvature
from app.seismology.times import HOUR_US
from tests.formats.samples import event, events, magnitude, origin, quakeml, read
from tests.service import sqlite_only

pytestmark = sqlite_only
HEADER = "time,magnitude,id,updated_at,event_type,aliases,source,status,latitude,longitude,depth_km"


def table(*rows):
    """A CSV from rows of (time on 1 March 2025, magnitude, other fields)."""
    lines = [HEADER]
    for clock, size, *fields in rows:
        cells = {
            "time": f"2025-03-01T{clock}",
            "magnitude": size,
            "latitude": 42.8,
            "longitude": 13.1,
        }
        cells |= fields[0] if fields else {}
        lines.append(",".join(f'"{cells.get(name, "")}"' for name in HEADER.split(",")))
    return "\n".join(lines)


@pytest.fixture(autouse=True)
def region(service, bundle, clock):
    activation.activate(service, "italy", bundle)
    clock.advance(HOUR_US)


@pytest.fixture
def send(client):
    def send(*rows):
        return client.post("/v1/events/import", content=table(*rows)).raise_for_status().json()

    return send


def listed(client, *fields):
    return [tuple(found[f] for f in fields) for found in client.get("/v1/events").json()["events"]]


def features(client, clock_time):
    return client.get("/v1/features", params={"at": f"2025-03-01T{clock_time}Z"}).json()


def largest(client, hour):
    return features(client, f"{hour + 1}:00:00")["features"]["largest_1h"]


def test_second_sixty_falls_in_the_next_hour(client, send):
    send(("10:59:60.00", 3.0))
    assert listed(client, "time") == [("2025-03-01T11:00:00Z",)]
    assert (largest(client, 10), largest(client, 11)) == (None, 3.0)


def test_a_missing_magnitude_is_null_and_never_zero(client, send):
    send(("10:00:00", 2.4), ("10:01:00", ""), ("10:02:00", "NaN"))
    assert listed(client, "magnitude") == [(2.4,), (None,), (None,)]


def test_negative_magnitudes_and_depths_and_no_depth_are_kept(client, send):
    send(("10:00:00", -0.4, {"depth_km": -1.3}), ("10:01:00", 0))
    assert listed(client, "magnitude", "depth_km") == [(-0.4, -1.3), (0, None)]


def test_an_area_across_the_date_line_holds_both_sides():
    rows = [
        (f"10:0{n}:00", 3, {"latitude": -37, "longitude": x})
        for n, x in enumerate([179.9, -179.9, 0])
    ]
    catalog = read(table(*rows)).catalog()
    area = Area.box(south=-40, north=-35, west=179, east=-179)
    assert area.contains(catalog.latitude, catalog.longitude).tolist() == [True, True, False]
    assert distance_km(-37.0, catalog.longitude[0], -37.0, catalog.longitude[1]) == pytest.approx(
        17.8, abs=0.05
    )


@pytest.mark.parametrize(("value", "binned"), [(2.15, 2.2), (2.25, 2.3)])
def test_halves_are_binned_upward(value, binned):
    assert maximum_curvature(np.array([value])) == pytest.approx(binned + 0.2)


def test_a_magnitude_reaches_its_own_threshold_despite_rounding(client, send):
    rows = ("10:00:00", 2.3), ("10:01:00", float(np.float32(2.3))), ("10:02:00", 2.29)
    send(*rows)
    assert len(read(table(*rows)).catalog().reaching(23 * 0.1)) == 2
    assert len(client.get("/v1/events", params={"min_magnitude": 23 * 0.1}).json()["events"]) == 2


def test_the_b_value_has_the_bin_correction():
    assert b_value(np.array([2.0, 2.0, 2.1, 2.3, 2.6]), 2.0, 0.1)[0] == pytest.approx(
        1.761, abs=5e-4
    )


def test_a_b_value_from_too_few_events_is_null_with_the_reason(client, send):
    send(("10:00:00", 2.0), ("10:01:00", 2.6))
    answer = features(client, "11:00:00")
    assert answer["features"]["b_value"] is None
    assert "events" in answer["unknown"]["b_value"]


def test_an_event_that_changes_its_id_is_one_event_under_both(client, send):
    send(("10:00:00", 4.1, {"id": "us01"}))
    send(("10:00:00", 4.3, {"id": "ci02", "aliases": ",us01,ci02,"}))
    assert listed(client, "magnitude") == [(4.3,)]
    assert [client.get(f"/v1/events/{name}").json()["magnitude"] for name in ("us01", "ci02")] == [
        4.3
    ] * 2


AGENCIES = (
    ("10:00:00", 4.0, {"id": "a1", "source": "A"}),
    ("10:00:01", 4.2, {"id": "b1", "source": "B", "latitude": 42.836}),
    ("10:00:08", 3.1, {"id": "a2", "source": "A"}),
)
FIRST = ("10:59:58", 4.6, {"id": "r", "updated_at": "2025-03-01T11:01:00Z"})
REVISED = ("11:00:01", 4.1, {"id": "r", "updated_at": "2025-03-01T11:05:00Z"})
TYPED = [
    (f"10:0{n}:00", size, {"event_type": name})
    for n, (name, size) in enumerate([("quarry_blast", 2.9), ("unknown", 2.1), ("earthquake", 2.0)])
]


def test_two_agencies_count_once_and_the_aftershock_survives(client, send):
    send(*AGENCIES)
    assert listed(client, "id") == [("a1",), ("a2",)]


def test_an_old_version_sent_again_does_not_undo_a_revision(client, send):
    for row in FIRST, REVISED, FIRST:
        send(row)
    assert (largest(client, 10), largest(client, 11)) == (None, 4.1)


def test_a_deletion_with_no_time_or_magnitude_is_applied(client, send):
    send(FIRST)
    deletion = {"id": "r", "status": "deleted", "time": "", "latitude": "", "longitude": ""}
    assert send(("", "", deletion))["withdrawn"] == 1
    assert listed(client, "id") == []


def test_blasts_are_stored_but_only_they_are_left_out_of_features(client, send):
    send(*TYPED)
    assert listed(client, "event_type") == [("quarry_blast",), ("unknown",), ("earthquake",)]
    assert largest(client, 10) == 2.1


def test_the_preferred_magnitude_is_taken():
    preferred = "<preferredMagnitudeID>smi:test/b</preferredMagnitudeID>"
    content = quakeml(event(origin(), magnitude("a", 5.4), magnitude("b", 5.0), preferred))
    assert events(content)[0].magnitude == 5.0


@pytest.fixture
def in_rome():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Europe/Rome")
        time.tzset()
        yield
    time.tzset()


def test_offsets_give_utc_whatever_the_servers_zone(client, send, in_rome):
    send(("02:30+02:00", 3), ("02:30+01:00", 3), ("02:30", 3))
    assert [text[11:] for (text,) in listed(client, "time")] == [
        "00:30:00Z",
        "01:30:00Z",
        "02:30:00Z",
    ]


def test_an_event_of_centuries_ago_is_stored_and_returned(client, send):
    send(("", 7.3, {"time": "1169-02-04T07:00:00Z"}), ("10:00:00", 3))
    assert listed(client, "time")[0] == ("1169-02-04T07:00:00Z",)
    assert largest(client, 10) == 3


def test_a_late_event_gives_the_features_of_a_fresh_import(client, send, service):
    send(("10:00:00", 3), ("10:30:00", 2))
    before = features(client, "12:30:00")
    send(("10:10:00", 4))
    after = features(client, "12:30:00")
    with TestClient(create_app(replace(service), [])) as fresh:
        assert after == features(fresh, "12:30:00") != before


def test_a_fit_sees_the_events_that_the_service_does(service, send, tmp_path):
    renamed = ("09:00:00", 4.3, {"id": "ci02", "aliases": "us01"})
    files = [
        (FIRST, *AGENCIES[:2], ("09:00:00", 4.1, {"id": "us01"}), ("08:00:00", 5, {"id": "x"})),
        (REVISED, FIRST, AGENCIES[2], renamed, *TYPED, ("07:00:00", "")),
        (("", "", {"id": "x", "status": "deleted"}), *TYPED),
    ]
    for number, rows in enumerate(files):
        (tmp_path / f"{number}.csv").write_text(table(*rows))
        send(*rows)
    fitted = read_catalog(sorted(tmp_path.glob("*.csv")))
    assert fitted.magnitude.tolist() == [4.3, 4.0, 3.1, 2.1, 2.0, 4.1]
    np.testing.assert_equal(fitted.columns, counted_events(service).columns)
