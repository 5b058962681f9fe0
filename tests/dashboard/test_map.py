"""The map, and the forecast for a place on it."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.formats.event import Event
from app.seismology.times import HOUR_US
from tests.dashboard.browsing import FAILED_REQUEST, PHONE, in_firefox_too, in_page, settled
from tests.service import NOW_US, report, store

pytestmark = pytest.mark.slow

OPACITY_AT = """([x, y]) => {
    const [tile, box] = [...document.querySelectorAll(".leaflet-rates-pane canvas")]
        .map((tile) => [tile, tile.getBoundingClientRect()])
        .findLast(([, box]) => x >= box.left && x < box.right && y >= box.top && y < box.bottom);
    const [across, down] = [x - box.left, y - box.top].map((side) => (256 * side) / box.width);
    return tile.getContext("2d").getImageData(across, down, 1, 1).data[3];
}"""


def pixel(page, latitude, longitude):
    """Where a place is on the screen."""
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map").bounding_box()
    point = in_page(
        page, "map", f"({{...m.map.latLngToContainerPoint([{latitude}, {longitude}])}})"
    )
    return box["x"] + point["x"], box["y"] + point["y"]


def frame(page):
    return in_page(page, "map", "m.map.getBounds().toBBoxString()")


@pytest.mark.parametrize(
    ("area", "mc", "epicentre", "far", "town", "meridians"),
    [
        ("40.75,40.9,14.0,14.25", 1, (40.82, 14.14), (40.76, 14.01), "Pozzuoli", ["14.10°E"]),
        (
            "-20,-15,176,-176",
            3,
            (-17.0, 182.0),
            (-19.5, 176.5),
            "Labasa",
            ["178°E", "180°", "178°W"],
        ),
        ("world", 5, (38.3, 142.4), (20.0, 10.0), "Shanghai", ["100°W", "0°", "100°E"]),
    ],
    ids=["volcano", "date line", "world"],
)
def test_the_forecast_is_darkest_at_the_sequence(
    service, site, visit, area, mc, epicentre, far, town, meridians
):
    site.call("PUT", "v1/regions/here", json={"area": area, "mc": mc})
    latitude, longitude = epicentre[0], (epicentre[1] + 180) % 360 - 180
    store(service, [Event("main", NOW_US - HOUR_US, latitude, longitude, 5.0, mc + 3.0)])
    page = visit(site, "?hours=24")
    settled(page)

    near, away = (page.evaluate(OPACITY_AT, pixel(page, *place)) for place in (epicentre, far))
    assert near > 200
    assert away < 150
    marker = page.locator("#map .quake").bounding_box()
    centre = marker["x"] + marker["width"] / 2, marker["y"] + marker["height"] / 2
    assert centre == pytest.approx(pixel(page, *epicentre), abs=2)
    expect(page.locator("#map .town", has_text=town)).to_have_count(1)
    assert set(meridians) <= set(page.locator("#degrees .left").all_text_contents())


def test_the_legend_spans_the_served_map_of_the_chosen_magnitude(italy, site, visit):
    site.call("POST", "v1/events", json=report(magnitude=6.0))
    page = visit(site, "?hours=24")
    page.get_by_label("Magnitude on the map").select_option("5")
    expect(page).to_have_url(f"{site.url}?region=italy&hours=24&magnitude=5")
    expect(page.locator("#scale")).to_contain_text("M5 or more to expect in 24 hours")

    served = site.call("GET", "v1/forecast/map?hours=24&magnitude=5").json()
    top = 10 ** -np.ceil(np.log10(np.nanmax(np.array(served["expected"], float))))
    expect(page.locator(".marks > span").last).to_have_text("1" if top == 1 else f"1 in {top:,.0f}")
    row, column = int((43.05 - served["south"]) / 0.1), int((13.45 - served["west"]) / 0.1)
    shown = in_page(page, "rates", "m.rateAt({lat: 43.05, lng: 13.45})")
    assert shown == served["expected"][row][column]
    expect(page.locator("#map .border")).not_to_have_attribute("d", "M0 0")


@in_firefox_too
def test_a_place_is_typed_clicked_or_chosen_with_the_keyboard(italy, site, visit):
    site.call("POST", "v1/events", json=report(magnitude=6.0))
    page = visit(site, "?hours=168", allowed=FAILED_REQUEST)
    settled(page)
    field = page.get_by_label("Town, or latitude")
    field.fill("Nowhere at all")
    field.press("Enter")
    expect(page.locator("#local .trouble")).to_contain_text("No town in the region")

    field.fill("norcia")
    for key in ("Tab", "1", "5", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(f"{site.url}?region=italy&hours=168&place=norcia&radius_km=15")
    page.reload()
    place = site.call("GET", "v1/place?q=norcia").json()
    circle = f"latitude={place['latitude']}&longitude={place['longitude']}&radius_km=15"
    rows = site.call("GET", f"v1/forecast?hours=168&{circle}").json()["probabilities"]
    (chance,) = (row["probability"] for row in rows if row["magnitude"] == 5)
    expect(page.locator("#local tr", has_text="M5+").locator("strong")).to_have_text(
        f"{chance:.0%}"
    )
    expect(page.locator("#map .circled")).to_contain_text("M4+ here")

    page.mouse.click(*pixel(page, 40.0, 9.0))
    expect(page).to_have_url(re.compile(r"place=(39\.9|40\.0)\d,(8\.9|9\.0)\d&radius_km=15"))
    expect(page.locator("#local h3")).to_have_text("Within 15 km, next week")

    field.fill("0, 0")
    field.press("Enter")
    expect(page.locator("#local .trouble")).to_contain_text("outside")
    expect(page.locator("#local table")).to_be_hidden()
    page.locator("#map").press("Enter")
    expect(page.locator("#local table")).to_be_visible()


@in_firefox_too
def test_a_zoom_by_keyboard_outlasts_an_event_and_a_choice(italy, site, visit):
    page = visit(site)
    settled(page)
    whole = frame(page)
    zoom = in_page(page, "map", "m.map.getZoom()")
    in_page(page, "map", "void m.map.once('moveend', () => (window.moved = true))")
    page.locator("#map").focus()
    page.keyboard.press("=")
    page.wait_for_function("() => window.moved")
    assert in_page(page, "map", "m.map.getZoom()") == pytest.approx(zoom + 1)
    centre = in_page(page, "map", "Object.values(m.map.getCenter())")

    site.call("POST", "v1/events", json=report(magnitude=6.9))
    expect(page.locator("#map .largest")).to_have_text("M6.9")
    page.get_by_label("Horizon").select_option("24")
    expect(page.locator("#scale")).to_contain_text("24 hours")
    assert in_page(page, "map", "m.map.getZoom()") == pytest.approx(zoom + 1)
    assert in_page(page, "map", "Object.values(m.map.getCenter())") == pytest.approx(
        centre, abs=0.1
    )
    assert frame(page) != whole


def test_pointing_names_the_largest_event_under_the_pointer(italy, site, visit):
    pair = [report(30, id="large", magnitude=6.0), report(1, id="small", magnitude=2.0)]
    site.call("POST", "v1/events", json=pair)
    page = visit(site)
    settled(page)
    page.mouse.move(*pixel(page, 42.8, 13.1))
    expect(page.locator("#map .pointed")).to_have_text("Mw 6.0, 1 Mar 2025, 11:30 UTC")


def test_a_finger_zooms_and_chooses_and_the_colours_follow_the_scheme(italy, site, visit):
    page = visit(site, viewport=PHONE, has_touch=True, color_scheme="light")
    settled(page)
    page.touchscreen.tap(*pixel(page, 42.0, 12.5))
    expect(page.locator("#local h3")).to_contain_text("Within 50 km")
    whole = frame(page)
    page.get_by_role("button", name="Zoom in", exact=True).tap()
    assert frame(page) != whole

    ramp = page.locator(".ramp")
    light = ramp.evaluate("(ramp) => ramp.toDataURL()")
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(
        "(old) => document.querySelector('.ramp').toDataURL() !== old", arg=light
    )
    expect(page.locator("#map .land")).to_have_css("fill", "rgb(35, 42, 53)")
