"""The timeline and the scoreboard."""

import re

import pytest
from playwright.sync_api import expect

from app.regions import activation
from app.replay.playback import Playback, SetClock
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US
from app.service import open_service
from app.track_record import issuing
from tests.dashboard.browsing import Site, in_firefox_too, in_page, settled
from tests.dashboard.sequences import sequence
from tests.service import NOW_US, report, simulated_events, store

pytestmark = pytest.mark.slow

WATCH_MOMENTS = """() => {
    window.apart = [];
    setInterval(() => {
        const moment = document.querySelector("#window small").textContent.replace("from", "As of");
        const { dataset, textContent } = document.getElementById("record");
        if (!dataset.state && !textContent.includes(moment)) apart.push(moment);
    }, 20);
}"""


def test_the_record_is_drawn_with_its_gaps_and_keeps_up_with_a_replay(settings, bundle, visit):
    clock = SetClock(NOW_US - 2 * DAY_US)
    with open_service(settings, clock, "replay") as service, Site(service) as site:
        activation.activate(service, "italy", bundle)
        end_us = NOW_US - 3 * HOUR_US
        playback = Playback(service, clock, simulated_events(bundle), end_us)
        page = visit(site)
        expect(page.locator("#verdict")).to_contain_text("As of 27 Feb 2025, 12:00 UTC")

        page.evaluate(WATCH_MOMENTS)
        playback.advance(end_us)
        clock.now_us = NOW_US
        issuing.issue_due(service)
        clock.now_us += 10 * MINUTE_US
        site.call("POST", "v1/events", json=report())

        (board,) = site.call("GET", "v1/scores").json()["scores"]
        expect(page.locator("#verdict")).to_contain_text("As of 1 Mar 2025, 12:10 UTC")
        expect(page.locator("#verdict")).to_contain_text(board["summary"])
        expect(page.locator("#verdict")).to_contain_text("Scored: the hours from 27 Feb 2025")
        expect(page.locator("#verdict")).to_contain_text("3 hours without a forecast")
        expect(page.locator("#counts")).to_contain_text("ETAS expected")
        (daily,) = (
            each for each in board["horizons"] if each["trigger"] == "daily" and each["windows"]
        )
        level = next(level for level in daily["events"]["lstm"] if level["magnitude"] == 2)
        expect(
            page.locator("#horizons > div", has_text="Daily forecasts, 24 hours")
        ).to_contain_text(f"M2+{level['observed']}{level['expected']:.2g}")
        bins = board["models"]["etas"]["reliability"]
        expect(page.locator("#reliability circle.etas")).to_have_count(len(bins))

        issued = site.call("GET", "v1/forecasts/timeline").json()
        expect(page.locator("#timeline-caption")).to_contain_text(
            f"{len(issued['start'])} forecasts"
        )
        path = page.locator("#timeline .median").get_attribute("d")
        assert (path.count("M"), path.count(",")) == (2, 2 * len(issued["start"]))
        assert page.evaluate("apart") == []
        page.close()


@in_firefox_too
def test_a_zoom_by_mouse_or_buttons_outlasts_an_update(italy, clock, site, visit):
    page = visit(site)
    settled(page)
    marks = page.locator("#timeline .across")
    whole = marks.all_text_contents()
    page.locator("#timeline").hover(position={"x": 300, "y": 100})
    box = page.locator("#timeline").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 100, steps=4)
    page.mouse.up()
    zoomed = marks.all_text_contents()
    assert zoomed != whole

    clock.advance(HOUR_US)
    site.call("POST", "v1/events", json=report(magnitude=6.9))
    expect(page.locator("#timeline title", has_text="6.9")).to_have_count(1)
    assert marks.all_text_contents() == zoomed

    for _ in range(3):
        page.get_by_role("button", name="Zoom out of the timeline").press("Enter")
    assert "23 Feb" in marks.all_text_contents()
    page.get_by_role("button", name="Zoom in on the timeline").press("Enter")
    assert "23 Feb" not in marks.all_text_contents()


def test_a_long_sequence_hides_no_event_and_has_every_one_of_its_last_hour(italy, site, visit):
    events = sequence(10_000, NOW_US)
    store(italy, events)
    page = visit(site, "?days=30")
    expect(page.locator("#map-caption")).to_contain_text(re.compile(r"1\d,\d{3} events"))
    expect(page.locator("#timeline .quake")).to_have_count(1000)
    assert page.locator("#timeline .new").count() >= sum(
        e.time_us > NOW_US - HOUR_US for e in events
    )
    cells = page.locator("#timeline .density").evaluate_all(
        "(shades) => shades.map((shade) => shade.getAttribute('d')).join('').split('M').length - 1"
    )
    assert cells == len(site.call("GET", "v1/activity?days=30").json()["unlisted"]["count"]) > 50


def test_an_axis_has_at_least_the_ticks_that_it_asks_for(site, visit):
    ranges = [[0.75, 1.25], [0.51, 1.49], [1.3, 6.9], [179.2, 181.9], [0, 0.0031]]
    for ticks in in_page(visit(site), "chart", f"{ranges}.map((range) => m.ticks(...range, 2))"):
        assert 2 <= len(ticks) <= 6
