import re

import pytest

from app.forecasts import wording
from app.regions import activation
from app.seismology.area import Area
from app.seismology.times import DAY_US, SECOND_US, to_iso
from tests.forecasts.asking import chances, forecast, mainshock
from tests.service import NOW_US, simulated_events, sqlite_only, store

pytestmark = sqlite_only


def test_it_leads_with_the_driving_event_and_gives_damaging_magnitudes_and_a_range(italy, client):
    store(italy, [mainshock(6.2, latitude=42.85)])
    answer = forecast(client, hours=24)
    said, chance, size = answer["summary"], chances(answer), answer["magnitude"]
    assert re.match(
        r"The forecast is driven by the sequence of the magnitude 6\.2 earthquake at 11:40 UTC on "
        r"1 March 2025 \(\d km N of Norcia\)\. ",
        said,
    )
    assert "For Italy, in the 24 hours from 12:00 UTC on 1 March 2025, the chance" in said
    assert f"of magnitude 5 or more, {wording.chance(chance[5])};" in said
    assert f"of magnitude 6 or more, {wording.chance(chance[6])}." in said
    assert f"of magnitude {size['p05']:.1f} to {size['p95']:.1f}" in said
    driver = answer["driver"]
    assert (driver["id"], driver["advisory"]) == ("main", "v1/events/main/advisory?region=italy")
    assert driver["share"] > 0.5


def test_the_driver_has_the_agencys_place_and_both_magnitudes(italy, client):
    store(italy, [mainshock(5.5, magnitude_type="ML", place="Preci (PG)")])
    driver = forecast(client)["driver"]
    assert (driver["place"], driver["reported_magnitude"]) == ("Preci (PG)", 5.5)
    assert driver["magnitude"] > 5.6


def test_a_revised_driver_is_named_as_it_was_known(italy, client, clock):
    store(italy, [mainshock(place="first")])
    clock.advance(SECOND_US)
    known_at = to_iso(clock())
    clock.advance(SECOND_US)
    store(italy, [mainshock(place="second")])
    assert forecast(client)["driver"]["place"] == "second"
    assert forecast(client, known_at=known_at)["driver"]["place"] == "first"


def test_a_quiet_region_has_no_driver_and_goes_by_its_display_name(service, client):
    area = Area.box(south=36, north=42, west=-125, east=-119)
    activation.add(service, "norcal", area, 2.0, "Northern California")
    answer = forecast(client)
    assert (answer["driver"], answer["region_name"]) == (None, "Northern California")
    assert answer["summary"].startswith("Little history is on record")
    assert "For Northern California, in the hour from" in answer["summary"]


def test_an_event_far_beyond_the_record_draws_a_note(italy, client):
    store(italy, [mainshock(9.9)])
    answer = forecast(client)
    assert "The M9.9 of 2025-03-01 11:40 UTC is larger than any" in answer["data"]["notes"][0]
    assert "far beyond the region's record" in answer["summary"]
    assert max(chances(answer)) == 9.5


def test_a_cut_record_is_named(service, client, bundle):
    activation.activate(service, "italy", bundle)
    store(service, [e for e in simulated_events(bundle, days=300) if e.magnitude >= 2.5])
    answer = forecast(client)
    assert any("cut at M2.5" in note for note in answer["data"]["notes"])
    assert "The record is cut at magnitude 2.5." in answer["summary"]


def test_another_magnitude_scale_reaches_the_summary(service, client, bundle):
    activation.activate(service, "italy", bundle)
    store(service, [e._replace(magnitude_type="mb") for e in simulated_events(bundle, days=40)])
    assert "Recent events differ in magnitude scale" in forecast(client)["summary"]


@pytest.mark.parametrize(("hours", "words"), [(2, "2 hours"), (720, "30 days"), (8760, "year")])
def test_the_period_is_in_everyday_words(italy, client, hours, words):
    assert (
        f"in the {words} from"
        in forecast(client, hours=hours, at=to_iso(NOW_US - DAY_US))["summary"]
    )
