import json
import re
from importlib.resources import files
from string import Formatter
from urllib.parse import urljoin

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po
from bs4 import BeautifulSoup

from app.regions import activation
from app.seismology.area import Area
from app.seismology.times import DAY_US
from tests.dashboard.browsing import find_browser, launched
from tests.forecasts.asking import mainshock
from tests.service import NOW_US, sqlite_only, store

PATH = "/v1/events/main/advisory"


def layout(value):
    """The names and types in a JSON value, without the model's own parameters."""
    if isinstance(value, dict):
        return {name: layout(each) for name, each in value.items() if name != "parameters"}
    return [layout(value[0])] if isinstance(value, list) else type(value)


@sqlite_only
def test_the_usgs_layout_holds_the_advisorys_figures(italy, client):
    store(italy, [mainshock(6.3)])
    ours, usgs = client.get(PATH).json(), client.get(PATH, params={"format": "usgs"}).json()
    assert usgs["creationTime"] == NOW_US // 1000
    assert [each["magnitude"] for each in usgs["observations"]] == [3, 4, 5, 6, 7]
    levels = usgs["fractileProbabilities"]
    for window, own, days in zip(
        usgs["forecast"], ours["windows"][1:], (1, 7, 30, 365), strict=True
    ):
        assert window["timeEnd"] - window["timeStart"] == days * DAY_US // 1000
        larger = window["aboveMainshockMag"]
        assert larger["magnitude"] == 6.3
        assert larger["probability"] == pytest.approx(own["larger"]["probability"], rel=1e-3)
        for each, row in zip(window["bins"], own["probabilities"][1:], strict=True):
            fractiles = dict(zip(levels, each["fractileValues"], strict=True))
            assert [each["p95minimum"], each["p95maximum"]] == row["range"]
            assert [fractiles[0.025], fractiles[0.975]] == row["range"]
            assert fractiles[0.5] == each["median"]
            assert each["barPercentages"][0] == pytest.approx(100 - 100 * row["probability"], abs=1)
            assert sum(each["barPercentages"]) == pytest.approx(100, abs=3)


@sqlite_only
def test_the_usgs_layout_has_the_names_and_types_of_usgss_own_file(italy, client, real_data):
    store(italy, [mainshock(7.1)])
    theirs = json.loads((real_data / "usgs-advisories/ridgecrest-2025.json").read_text())
    ours = client.get(PATH, params={"format": "usgs"}).json()
    assert layout(ours) == layout(theirs)
    for name in "fractileProbabilities", "barLabels":
        assert ours[name] == theirs[name]
    assert [w["label"] for w in ours["forecast"]] == [w["label"] for w in theirs["forecast"]]


@sqlite_only
def test_the_page_needs_nothing_else_keeps_text_as_text_and_leads_on(italy, client):
    place = '<script>alert("{x}")</script>'
    store(
        italy,
        [mainshock(5.4, 120, id="a/b", aliases=("plain",), place=place), mainshock(6.1, id="c d")],
    )
    for name in "a/b", "a%2Fb", "plain":
        answer = client.get(f"/v1/events/{name}/advisory?format=html&language=it")
        page = BeautifulSoup(answer.text, "lxml")
        assert page.h1.text == f"Magnitudo 5,4, {place}"
        assert not page.select("script, [src], link[rel=stylesheet]")
        assert "Emesso alle 12:00 UTC del 1 marzo 2025." in page.header.text
        assert "Norcia" in page.svg.text
        following = client.get(urljoin(str(answer.url), page.a["href"]))
        assert following.status_code == 200, following.url
        assert BeautifulSoup(following.text, "lxml").h1.text.startswith("Magnitudo 6,1")


@pytest.mark.slow
@pytest.mark.skipif(not find_browser(), reason="Chromium is not installed")
@sqlite_only
def test_the_longest_page_prints_on_one_sheet_with_its_figures(service, client, clock):
    area = Area.box(south=50, north=52, west=179, east=-179)
    activation.add(service, "arc", area, 1.0, "The central Aleutian Islands")
    places = {"latitude": 51.5, "longitude": 179.9, "place": "far away, " * 20}
    store(service, [mainshock(8.1, **places), mainshock(9.6, 5, id="larger", **places)])
    clock.advance(400 * DAY_US)
    with launched() as browser:
        page = browser.new_page()
        for language in "en", "it", "es":
            page.set_content(client.get(f"{PATH}?format=html&language={language}").text)
            for paper in "A4", "Letter":
                assert re.findall(rb"/Count (\d+)", page.pdf(format=paper)) == [b"1"]
            page.emulate_media(media="print")
            page.set_viewport_size({"width": 711, "height": 973})  # within both papers' margins
            assert page.locator("figure > svg").first.bounding_box()["height"] > 120


@pytest.mark.parametrize("code", ["it", "es"])
def test_every_message_is_translated_with_the_same_values(code):
    folder = files("app.forecasts.languages")
    with (folder / "babel.cfg").open() as config, (folder / f"{code}.po").open("rb") as source:
        found = extract_from_dir(str(files("app")), *parse_mapping_cfg(config))
        translations = {each.id: each.string for each in read_po(source) if each.id}
    assert translations.keys() == {message for _, _, message, _, _ in found}

    def values(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    for message, translation in translations.items():
        assert translation
        assert values(translation) == values(message)
