"""The forecast, the choice of view, and the states in which the page cannot be trusted."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.feeds import following
from app.feeds import store as feed_store
from app.feeds.providers import provider
from app.forecasts import wording
from app.formats.event import Event
from app.http.keys import Keys, Role
from app.regions import activation
from app.seismology.times import DAY_US, MINUTE_US
from app.service import open_service
from tests.dashboard.browsing import FAILED_REQUEST, PHONE, Site, in_firefox_too, in_page, settled
from tests.service import NOW_US, report, simulated_events, store

pytestmark = pytest.mark.slow


@in_firefox_too
def test_a_large_event_puts_its_sequence_first_without_a_reload(italy, site, visit):
    page = visit(site, "?hours=720")
    quiet = site.call("GET", "v1/forecast?hours=720").json()
    expect(page.locator("#summary")).to_have_text(quiet["summary"])
    expect(page.locator("#window")).to_contain_text("Italy, next 30 days")
    expect(page.locator("#status")).to_contain_text("Live, data current")
    expect(page.locator(".banner")).to_have_count(0)
    page.evaluate("window.sameLoad = true")

    site.call("POST", "v1/events", json=report(id="big/1", magnitude=6.4, place="Norcia"))

    answer = site.call("GET", "v1/forecast?hours=720").json()
    expect(page.locator("#summary")).to_have_text(answer["summary"])
    expect(page.locator("#board section").first).to_contain_text("in progress M6.4, Norcia")
    expect(page.locator("#events li").first).to_contain_text("M6.4Norcia1 min ago")
    expect(page.locator("#map .largest")).to_have_text("M6.4")
    (row,) = (each for each in answer["probabilities"] if each["magnitude"] == 6)
    cells = page.locator("#chances tr", has_text="M6+").locator("td")
    expect(cells.first).to_have_text(f"{row['probability']:.0%}")
    expect(cells.nth(1)).to_have_text(f"{row['expected']:.2g} (0\N{EN DASH}{row['range'][1]})")
    expect(page.locator("#chances tbody th").last).to_have_text("M7+")

    advisory = site.call("GET", "v1/events/big/1/advisory").json()
    (week,) = (window for window in advisory["windows"] if window["label"] == "week")
    larger = page.locator("#aftershocks tr", has_text="Larger").locator("td").nth(2)
    expect(larger).to_have_text(f"{week['larger']['probability']:.0%}")
    heights = page.locator("#decay circle").evaluate_all(
        "(dots) => dots.map((d) => d.cy.baseVal.value)"
    )
    assert heights[0] < heights[1] < heights[-1]

    lines = [rule["line"] for rule in answer["rules"] if rule["strongest"]]
    assert lines
    expect(page.locator("#rules li")).to_have_text(lines)
    expect(page.locator("#rules-title")).to_contain_text("next hour")
    tree = site.call("GET", "v1/tree").json()
    expect(page.locator("#tree p").first).to_have_text(tree["summary"])
    assert "_" not in page.locator("#path").text_content()
    expect(page.locator("#equation tbody tr")).to_have_count(len(tree["terms"]) + 1)

    links = [page.locator(f"{part} a").first for part in ("#driver", "#largest", "#events")]
    (address,) = {link.get_attribute("href") for link in links}
    assert "Norcia" in site.call("GET", address.removeprefix(site.url)).text

    site.call("DELETE", "v1/events/big/1")
    expect(page.locator("main")).not_to_contain_text("Norcia", use_inner_text=True)
    assert page.evaluate("window.sameLoad")


def test_magnitudes_say_their_scale_and_an_event_ahead_says_that_it_waits(italy, site, visit):
    converted = report(5, id="local", magnitude=5.5, magnitude_type="ML")
    site.call("POST", "v1/events", json=[converted, report(-2.5, id="ahead", latitude=44)])
    counted = site.call("GET", "v1/activity").json()["largest"][0]["magnitude"]
    page = visit(site)
    for part in ("#driver", "#largest", "#events"):
        expect(page.locator(part)).to_contain_text(f"Mw {counted:.1f} (reported ML 5.5)")
    expect(page.locator("#events li").first).to_contain_text(re.compile("2 min ahead.*not counted"))


def test_the_url_always_holds_the_region_and_the_view(italy, bundle, site, visit):
    page = visit(site, "?days=14", allowed=FAILED_REQUEST)
    expect(page).to_have_url(f"{site.url}?region=italy&days=14")
    expect(page.locator("#days option:checked")).to_have_text("14 days")

    activation.activate(italy, "albania", bundle)
    site.call("POST", "v1/events", json=report())
    expect(page.locator("#region option")).to_have_count(2)
    expect(page.locator("#window")).to_contain_text("Italy")

    page.goto(f"{site.url}?region=italy&at=2031-01-01T00:00Z")
    expect(page.locator("#notice")).to_contain_text("is in the future")
    page.get_by_role("link", name="Show the present forecast").click()
    expect(page.locator("#window")).to_contain_text("Italy, next hour")
    page.get_by_label("Region").select_option("albania")
    expect(page.locator("#window")).to_contain_text("Albania")
    page.go_back()
    expect(page.locator("#window")).to_contain_text("Italy")


@in_firefox_too
def test_a_past_time_is_picked_or_typed_in_utc(italy, site, visit):
    site.call("POST", "v1/events", json=report(60, magnitude=7.1, place="Later"))
    page = visit(site)
    date, time = page.get_by_label("Past date"), page.get_by_label("Time (UTC)")
    expect(date).to_have_attribute("max", "2025-03-01")

    date.fill("2025-03-01")
    expect(page).to_have_url(f"{site.url}?region=italy&at=2025-03-01T00:00Z")
    expect(page.locator(".banner.past")).to_be_visible()
    settled(page)
    assert not re.search(r"M7\.1|Later", page.locator("main").inner_text())

    time.fill("13:00")  # the present, on a clock in Rome
    expect(page.locator("#past-trouble")).to_contain_text("It is 1 Mar 2025, 12:00 UTC")
    expect(page.locator("#window")).to_contain_text("00:00 UTC")
    expect(page.locator(".banner.past")).to_be_visible()

    steps = page.evaluate("history.length")
    time.click(position={"x": 12, "y": 16})
    page.keyboard.type("0945A")
    page.keyboard.press("Enter")
    expect(page.locator("#window")).to_contain_text("09:45 UTC")
    assert page.evaluate("history.length") == steps + 1
    page.reload()
    expect(time).to_have_value("09:45")
    page.get_by_role("button", name="Now").click()
    expect(page).to_have_url(f"{site.url}?region=italy")


def test_hindsight_and_held_out_scores_are_called_so(italy, site, visit):
    page = visit(site, "?at=2010-01-01T00:00Z")
    expect(page.locator("#caveats")).to_contain_text("fitted on data from after this time")
    expect(page.locator("#verdict")).to_contain_text(re.compile("Too few.*held-out hours"))


@in_firefox_too
def test_markup_stays_text_and_the_policy_stops_an_inline_script(italy, site, visit):
    markup = '<img src="x" onerror="window.ran = true"><b>' + "W" * 100
    site.call("POST", "v1/events", json=report(0, magnitude=6, place=markup))
    page = visit(site, viewport=PHONE, allowed="inline script")
    expect(page.locator("#events .place").first).to_have_text(markup)
    settled(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None

    page.goto(f"{site.url}?region=<b>x</b>")
    expect(page.locator("#notice")).to_contain_text("There is no region “<b>x</b>”")


def test_an_empty_service_names_each_command_until_it_can_forecast(site, visit):
    page = visit(site, polling=True)
    notice = page.locator("#notice")
    expect(notice).to_contain_text("quakecast region add")

    region = {"area": "40,45,10,15", "display_name": "Central Italy"}
    site.call("PUT", "v1/regions/centre", json=region)
    site.call("POST", "v1/events", json=report(latitude=0))  # elsewhere
    problem = site.call("GET", "v1/regions/centre").json()["problem"]
    expect(notice).to_contain_text(problem.replace("`", ""))
    expect(notice).to_contain_text("Central Italy is waiting for events")
    expect(notice).to_contain_text("quakecast feed add usgs --region centre")

    site.call("PUT", "v1/regions/centre", json=region | {"mc": 2})
    site.call("POST", "v1/events", json=report())
    expect(page.locator(".banner")).to_contain_text("Short history")
    expect(page).to_have_title("Short history · Central Italy · Quakecast")
    expect(page.locator("#credit")).to_contain_text("The pretrained model")
    expect(page.locator("#timeline-caption")).to_contain_text("A b-value needs 100 events")
    settled(page)
    expect(page.locator("#map .quake")).to_have_count(1)


def test_stale_data_are_never_called_live_and_say_what_to_do(italy, clock, site, visit):
    clock.advance(20 * DAY_US)
    page = visit(site, viewport=PHONE)
    expect(page.locator("#status")).to_have_text(re.compile("^Stale data.*Last event 20 days ago"))
    expect(page.locator("#advice")).to_contain_text("quakecast feed add ingv --region italy")
    expect(page.locator("#largest-title")).to_have_text("None reached M1.5 in 7 days")
    page.locator("footer").scroll_into_view_if_needed()
    expect(page.locator(".banner.stale")).to_be_in_viewport()


def test_a_failing_feed_is_named_once_with_its_next_try(italy, site, visit):
    added = following.add(italy, provider("ingv"), "italy")  # no job runs, so it is never called
    failing = added._replace(failures=3, problem="HTTP 503", due_us=NOW_US + 4 * MINUTE_US)
    with italy.database.write() as write:
        feed_store.put(write, failing)
    page = visit(site)
    expect(page.locator("#advice")).to_contain_text("quakecast feed list")
    line = page.locator(".caveat", has_text="failing")
    expect(line).to_have_count(1)
    expect(line).to_contain_text("the next try is at 12:04 UTC")


@pytest.mark.parametrize(("label", "name"), [("simulated", "Simulated"), ("replay", "Replay")])
def test_unreal_data_are_named_on_a_phones_first_screen(
    settings, clock, bundle, visit, label, name
):
    with open_service(settings, clock, label) as service, Site(service) as site:
        activation.activate(service, "italy", bundle)
        store(service, [*simulated_events(bundle), Event("big", NOW_US - 1, 42.8, 13.1, 9, 6.0)])
        page = visit(site)
        expect(page.locator(".banner")).to_contain_text(name)
        expect(page.locator("#status")).to_contain_text(name)
        expect(page.locator("#status")).not_to_contain_text("Live")
        settled(page)
        page.set_viewport_size(PHONE)
        for part in (".banner", "#driver", "#aftershocks"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        page.close()


def test_a_lost_connection_is_said_and_what_was_missed_is_caught_up(italy, visit):
    site = Site(italy)
    with site:
        page = visit(site, allowed=FAILED_REQUEST, polling=True)
        settled(page)
    expect(page.locator(".banner.lost")).to_contain_text("forecast of 1 Mar 2025, 12:00 UTC")
    expect(page.locator("#status")).to_have_text("Not updating", use_inner_text=True)

    page.get_by_label("Horizon").select_option("24")
    expect(page.locator("#notice")).to_contain_text("Not loaded yet")
    expect(page.locator("#chances")).to_be_hidden()
    expect(page.locator(".banner.lost")).not_to_contain_text("Shown")

    store(italy, [Event("missed", NOW_US - MINUTE_US, 42.8, 13.1, 9.0, 6.9)])
    with site:
        expect(page.locator("#largest")).to_contain_text("M6.9")
        expect(page.locator("#window")).to_contain_text("next 24 hours")
        expect(page.locator(".banner.lost")).to_have_count(0)
        page.close()


def test_a_route_that_fails_stops_its_own_panel_alone(italy, site, visit):
    page = visit(site, allowed=FAILED_REQUEST)
    settled(page)
    page.route("**/v1/tree?*", lambda route: route.fulfill(status=500, body="{}"))
    site.call("POST", "v1/events", json=report(magnitude=6.9))
    expect(page.locator("#path .trouble")).to_contain_text("status 500")
    expect(page.locator("#map .largest")).to_have_text("M6.9")
    expect(page.locator("#largest")).to_contain_text("M6.9")
    expect(page.locator(".trouble:visible, .banner")).to_have_count(1)


@in_firefox_too
def test_closed_reads_work_with_a_key_and_stop_asking_once_it_is_retired(
    settings, clock, bundle, visit
):
    settings.private_reads = True
    with open_service(settings, clock) as service, Site(service) as site:
        activation.activate(service, "italy", bundle)
        store(service, simulated_events(bundle))
        keys = Keys(settings)
        key = keys.current(Role.READ)
        page = visit(
            site, http_credentials={"username": "", "password": key}, allowed=FAILED_REQUEST
        )
        settled(page)
        store(service, [Event("new", NOW_US - 1, 42.8, 13.1, 9.0, 6.9)])
        expect(page.locator("#largest")).to_contain_text("M6.9")

        keys.rotate(Role.READ)
        keys.retire(Role.READ)
        expect(page.locator("#notice")).to_contain_text("Signed out")
        expect(page.get_by_role("link", name="Sign in")).to_have_attribute("href", "?region=italy")
        page.wait_for_timeout(1500)  # one more refresh may be under way
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.wait_for_timeout(3000)  # past the stream's retry, and three of the page's rests
        assert asked == []
        page.close()


def test_the_page_updates_where_a_proxy_blocks_the_stream(italy, site, visit):
    page = visit(site, polling=True, held="**/v1/stream")
    settled(page)
    site.call("POST", "v1/events", json=report(0, place="Found by asking"))
    expect(page.locator("#events")).to_contain_text("Found by asking")


def test_chances_are_all_percentages_and_ratios_read_as_in_the_summary(site, visit):
    page = visit(site)
    chances = [0, 0.0000123, 0.0059, 0.0149, 0.02, 0.714, 0.99, 1]
    expected = ["<0.001%", "0.0012%", "0.59%", "1.5%", "2%", "71%", "99%", ">99%"]
    assert in_page(page, "words", f"{chances}.map(m.chance)") == expected
    ratios = (10 ** np.random.default_rng(0).uniform(-1, 5, 300)).tolist()
    worded = in_page(page, "words", f"{ratios}.map(m.againstNormal)")
    assert worded == list(map(wording.against_normal, ratios))
