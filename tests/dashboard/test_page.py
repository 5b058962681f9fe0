"""The dashboard in Chromium. Every test also fails on a console error or a request elsewhere."""

import contextlib
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.forecasts import wording
from app.formats.event import Event
from app.regions import activation
from app.replay.playback import Playback, SetClock
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US
from app.service import open_service
from app.track_record import issuing
from tests.dashboard.browsing import Site, chromium, find_chromium
from tests.dashboard.sequences import sequence
from tests.service import KEY, NOW_US, report, simulated_events, sqlite_only, store, variant

pytestmark = [pytest.mark.slow, sqlite_only]

PATIENCE_MS = 90_000
PHONE = {"width": 375, "height": 667}
FIJI = ((176.0, -20.0), (184.0, -20.0), (184.0, -15.0), (176.0, -15.0))
FAILED_REQUEST = "Failed to load resource"
# The page also asks every ten seconds, which would hide a broken stream.
NO_POLLING = "{ const later = setTimeout; setTimeout = (run, ms) => ms >= 10000 || later(run, ms) }"


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a site's page. The browser's zone and clock differ from the service's."""
    with contextlib.ExitStack() as contexts:
        errors, strays = [], []

        def open_page(site, query="", *, allowed=None, **options):
            def note(message):
                if message.type == "error" and not (allowed and allowed in message.text):
                    errors.append(message.text)

            context = browser.new_context(timezone_id="Asia/Tokyo", **options)
            page = contexts.enter_context(context).new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.on("console", note)
            page.on("pageerror", errors.append)
            page.on("request", lambda r: r.url.startswith(site.url) or strays.append(r.url))
            page.add_init_script(NO_POLLING)
            page.goto(site.url + query)
            return page

        yield open_page
        assert (errors, strays) == ([], [])


@pytest.fixture
def site(service):
    """Name it before `visit`, so that the page closes before the server does."""
    with Site(service) as running:
        yield running


def trace(page, plot, name):
    page.locator(f"#{plot} .trace").first.wait_for(state="attached")
    return page.evaluate(
        "([plot, name]) => document.getElementById(plot).data.find((t) => t.name === name)",
        [plot, name],
    )


def test_a_posted_event_changes_the_page_without_a_reload(italy, site, visit):
    page = visit(site)
    expect(page.locator("#summary")).to_have_text(site.call("GET", "v1/forecast").json()["summary"])
    expect(page.locator("#status")).to_contain_text("Live, data current")
    expect(page.locator(".banner")).to_have_count(0)
    page.evaluate("window.sameLoad = true")

    site.call("POST", "v1/events", json=report(id="big", magnitude=6.4, place="Norcia"))

    answer = site.call("GET", "v1/forecast").json()
    expect(page.locator("#summary")).to_have_text(answer["summary"])
    expect(page.locator("#events li").first).to_contain_text("M6.4Norcia1 min ago")
    expect(page.locator("#map .annotation")).to_have_text("M6.4")
    (level,) = (each for each in answer["probabilities"] if each["magnitude"] == 5)
    expect(page.locator("#chances tr", has_text="M5+")).to_have_text(
        f"M5+{wording.chance(level['probability'])}{wording.against_normal(level['times_normal'])}"
    )
    assert answer["rules"]
    expect(page.locator("#rules li")).to_have_count(len(answer["rules"]))
    tree = site.call("GET", "v1/tree").json()
    expect(page.locator("#tree li")).to_have_count(len(tree["path"]) + 1)
    expect(page.locator("#equation")).to_have_text(tree["equation"])
    etas = site.call("GET", "v1/forecast?model=etas").json()["probabilities"][-1]
    expect(page.locator("#models tr").last).to_contain_text(wording.chance(etas["probability"]))

    site.call("DELETE", "v1/events/big")
    expect(page.locator("#events")).not_to_contain_text("Norcia")
    assert page.evaluate("window.sameLoad")


def test_region_horizon_and_time_are_kept_in_the_url(italy, bundle, site, visit):
    activation.activate(italy, "pacific", variant(bundle, outline=FIJI))
    store(italy, [Event("east", NOW_US - 2 * DAY_US, -17.0, -178.0, 10.0, 4.4)])
    page = visit(site)
    expect(page.locator("#window")).to_contain_text("Italy, next hour")

    page.get_by_label("Region").select_option("pacific")
    page.get_by_label("Horizon").select_option("24")
    page.get_by_label("Past time").fill("2025-02-27T12:30")

    query = "?region=pacific&hours=24&at=2025-02-27T12:30Z"
    expect(page).to_have_url(site.url + query)
    summary = site.call("GET", f"v1/forecast{query}").json()["summary"]
    expect(page.locator("#summary")).to_have_text(summary)
    page.reload()
    expect(page.locator("#summary")).to_have_text(summary)
    expect(page.get_by_label("Past time")).to_have_value("2025-02-27T12:30")
    expect(page.locator(".banner.past")).to_be_visible()
    assert trace(page, "map", "Last hour")["x"] == [182]  # inside an outline past the date line

    page.get_by_role("button", name="Now").click()
    expect(page.locator("#window")).to_contain_text("Pacific, next 24 hours")
    page.go_back()
    expect(page.locator("#summary")).to_have_text(summary)


def test_a_past_time_shows_nothing_that_came_after_it(italy, site, visit):
    site.call("POST", "v1/events", json=report(60, magnitude=7.1, place="Later"))
    page = visit(site, "?at=2025-03-01T11:00Z")
    page.locator("#map .annotation").wait_for()
    assert not re.search(r"M7\.1|Later", page.locator("main").inner_text())


def test_hindsight_and_held_out_scores_are_called_so(italy, site, visit):
    page = visit(site, "?at=2010-01-01T00:00Z")
    expect(page.locator("#caveats")).to_contain_text("fitted on data from after this time")
    expect(page.locator("#verdict")).to_contain_text(re.compile("Too few.*held-out hours"))


def test_markup_in_a_place_or_in_the_url_stays_text(italy, site, visit):
    markup = '<img src="x" onerror="window.ran = true"><b>' + "W" * 100
    site.call("POST", "v1/events", json=report(0, place=markup))
    page = visit(site, viewport=PHONE)
    expect(page.locator("#events .place").first).to_have_text(markup)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.goto(f"{site.url}?region=<b>x</b>")
    expect(page.locator("#notice")).to_contain_text("There is no region “<b>x</b>”")


def test_the_policy_stops_an_inline_script(site, visit):
    page = visit(site, allowed="Content Security Policy")
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None


def test_a_time_that_is_refused_hides_the_forecast_and_says_why(italy, site, visit):
    page = visit(site, allowed=FAILED_REQUEST)
    page.get_by_label("Past time").fill("2031-01-01T00:00")
    expect(page.locator("#notice")).to_contain_text("is in the future")
    expect(page.locator("#summary")).to_be_hidden()
    page.get_by_role("button", name="Now").click()
    expect(page.locator("#summary")).to_be_visible()


def test_an_empty_service_names_each_command_until_it_can_forecast(service, bundle, site, visit):
    page = visit(site)
    expect(page.locator("#notice")).to_contain_text("quakecast activate italy --region italy")
    activation.activate(service, "italy", bundle)
    site.call("POST", "v1/events", json=report(latitude=0))  # elsewhere
    expect(page.locator("#notice")).to_contain_text("quakecast import")
    site.call("POST", "v1/events", json=report())
    expect(page.locator(".banner")).to_contain_text("Short history")
    expect(page.locator("#timeline-caption")).to_contain_text("A b-value needs 100 events")
    expect(page.locator("#map .point")).to_have_count(1)


def test_stale_data_are_never_called_live(italy, clock, site, visit):
    clock.advance(20 * DAY_US)
    page = visit(site, viewport=PHONE)
    expect(page.locator("#status")).to_have_text(re.compile("^Stale data.*Last event 20 days ago"))
    expect(page.locator("#largest")).to_have_text("No event reached M1.5 in 7 days.")
    expect(page).to_have_title("Stale data · Italy · Quakecast")
    page.locator("footer").scroll_into_view_if_needed()
    expect(page.locator(".banner.stale")).to_be_in_viewport()


@pytest.mark.parametrize(("label", "name"), [("simulated", "Simulated"), ("replay", "Replay")])
def test_unreal_data_are_named_on_a_phones_first_screen(
    settings, clock, bundle, visit, label, name
):
    with open_service(settings, clock, label) as service, Site(service) as site:
        activation.activate(service, "italy", bundle)
        store(service, simulated_events(bundle))
        page = visit(site, viewport=PHONE)
        expect(page.locator(".banner")).to_contain_text(name)
        expect(page.locator("#status")).to_contain_text(name)
        expect(page.locator("#status")).not_to_contain_text("Live")
        for part in (".banner", "#status", "#chances"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        expect(page.locator("#summary")).to_be_in_viewport()
        page.close()


def test_a_lost_connection_is_said_and_what_was_missed_is_caught_up(italy, visit):
    site = Site(italy)
    with site:
        page = visit(site, allowed=FAILED_REQUEST)
        page.locator("#map .annotation").wait_for()
    expect(page.locator(".banner.lost")).to_contain_text("forecast of 1 Mar 2025, 12:00 UTC")
    expect(page.locator("#status")).to_have_text("Not updating", use_inner_text=True)

    store(italy, [Event("missed", NOW_US - MINUTE_US, 42.8, 13.1, 9.0, 6.9)])
    with site:
        expect(page.locator("#largest")).to_contain_text("M6.9")
        expect(page.locator(".banner.lost")).to_have_count(0)
        page.close()


def test_closed_reads_work_with_the_key_given_to_the_browser(settings, clock, bundle, visit):
    settings.private_reads = True
    with open_service(settings, clock) as service, Site(service) as site:
        activation.activate(service, "italy", bundle)
        store(service, simulated_events(bundle))
        page = visit(site, http_credentials={"username": "", "password": KEY})
        page.locator("#map .annotation").wait_for()
        with page.expect_response("**/v1/stream") as stream:
            page.reload()
        assert stream.value.ok
        site.call("POST", "v1/events", json=report(0, place="Behind the key"))
        expect(page.locator("#events")).to_contain_text("Behind the key")
        page.close()


def test_issued_forecasts_are_drawn_with_their_gaps_and_scored(settings, bundle, visit):
    clock = SetClock(NOW_US - 3 * DAY_US)
    with open_service(settings, clock) as service, Site(service) as site:
        activation.activate(service, "italy", bundle)
        end_us = NOW_US - 3 * HOUR_US
        Playback(service, clock, simulated_events(bundle), end_us).advance(end_us)
        clock.now_us = NOW_US
        issuing.issue_due(service)
        clock.now_us += 10 * MINUTE_US
        page = visit(site)

        issued = site.call("GET", "v1/forecasts/timeline").json()
        medians = trace(page, "timeline", "Issued median")["y"]
        assert [y for y in medians if y is not None][::2] == issued["median"]
        assert medians.count(None) == 1
        first, last = page.evaluate("document.getElementById('timeline').layout.xaxis.range")
        assert "2025-02-21" < first < "2025-02-22 12:11" < "2025-03-01 12:10" < last < "2025-03-03"

        (board,) = site.call("GET", "v1/scores").json()["scores"]
        expect(page.locator("#verdict")).to_contain_text(board["summary"])
        expect(page.locator("#verdict")).to_contain_text("3 hours without a forecast")
        observed = [each["observed"] for each in board["models"]["etas"]["reliability"]]
        assert np.square(trace(page, "reliability", "ETAS")["y"]) == pytest.approx(observed)
        page.close()


def test_a_zoom_outlasts_an_update(italy, clock, site, visit):
    page = visit(site)
    area = page.locator("#timeline .nsewdrag").first
    area.hover(position={"x": 300, "y": 100})
    box = area.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 100, steps=4)
    page.mouse.up()
    timeline = "document.getElementById('timeline')"
    page.wait_for_function(f"() => !{timeline}.layout.xaxis.autorange")
    zoomed = page.evaluate(f"{timeline}.layout.xaxis.range")

    clock.advance(HOUR_US)
    site.call("POST", "v1/events", json=report(magnitude=6.9))
    page.wait_for_function(f"() => {timeline}.data.some((trace) => trace.y.includes(6.9))")
    assert page.evaluate(f"{timeline}.layout.xaxis.range") == zoomed


def test_the_keyboard_reaches_every_control_and_keeps_its_place(italy, site, visit):
    page = visit(site)
    page.locator("#map .annotation").wait_for()
    for key in ("Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#window")).to_contain_text("next 3 hours")
    expect(page.get_by_label("Horizon")).to_be_focused()

    reached = []
    while "A" not in reached[-1:] and len(reached) < 30:
        page.keyboard.press("Tab")
        reached.append(
            page.evaluate("((e) => e.name || e.id || e.tagName)(document.activeElement)")
        )
    assert list(dict.fromkeys(reached)) == ["days", "at", "now", "closer", "SUMMARY", "A"]

    page.get_by_label("Zoom to the largest").press("Space")
    page.wait_for_function(
        "() => document.getElementById('map').layout.yaxis.range.reduce((a, b) => b - a) < 2"
    )


def test_plots_follow_the_colour_scheme_and_the_width(italy, site, visit):
    page = visit(site, color_scheme="light")
    paper = page.locator("#map .main-svg").first
    expect(paper).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    expect(paper).to_have_css("background-color", "rgb(24, 30, 39)")
    expect(paper).to_have_attribute("width", str(page.evaluate("map.clientWidth")))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_page_updates_where_a_proxy_blocks_the_stream(italy, site, browser):
    with browser.new_context() as context:
        context.route("**/v1/stream", lambda route: None)  # held back for ever
        page = context.new_page()
        page.goto(site.url)
        page.locator("#map .annotation").wait_for()
        site.call("POST", "v1/events", json=report(0, place="Found by asking"))
        expect(page.locator("#events")).to_contain_text("Found by asking")


def test_chances_read_as_in_the_services_own_sentence(site, visit):
    rng = np.random.default_rng(0)
    chances = [0, 1, 0.0005, 0.02, 0.99, *(10 ** rng.uniform(-7, 0, 300)).tolist()]
    ratios = (10 ** rng.uniform(-1, 5, 300)).tolist()
    worded = visit(site).evaluate(
        """async ([chances, ratios]) => {
            const { chance, againstNormal } = await import("./page/words.js");
            return [chances.map(chance), ratios.map(againstNormal)];
        }""",
        [chances, ratios],
    )
    assert worded == [list(map(wording.chance, chances)), list(map(wording.against_normal, ratios))]
    assert worded[0][:3] == ["under 1 in 1,000,000", "over 99%", "1 in 2,000"]


def test_a_sequence_of_50_000_events_is_counted_whole_and_drawn_in_part(italy, site, visit):
    store(italy, sequence(50_000, NOW_US))
    page = visit(site, "?days=30")
    expect(page.locator("#map-caption")).to_have_text(re.compile(r"^5\d,\d{3} events.*show 1,000"))
    expect(page.locator("#map .point")).to_have_count(1000)
