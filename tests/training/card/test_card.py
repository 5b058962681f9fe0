from dataclasses import replace

import lxml.html
import numpy as np
import pytest

from app.models.forecaster import Forecaster
from app.models.tree import ModelTree
from app.seismology.catalog import Catalog
from app.seismology.indicators import NAMES
from app.seismology.times import DAY_US, HOUR_US, to_us
from tests.planted import Seismicity
from training.card import write_card
from training.evaluation.skill import evaluate

FIGURES = {"map", "rate", "magnitudes", "completeness", "background", "reliability", "sequences"}


@pytest.fixture(scope="module")
def end_us(bundle):
    return to_us(bundle.manifest.span.end)


@pytest.fixture(scope="module")
def catalog(bundle, end_us):
    """Simulated events on both sides of the end of the bundle's span."""
    seismicity = Seismicity(bundle.manifest.area, bundle.manifest.mc, background_per_day=10)
    return seismicity.simulate(end_us - 60 * DAY_US, end_us + 60 * DAY_US, np.random.default_rng(1))


@pytest.fixture
def card(tmp_path):
    def written(bundle, catalog, *period):
        scored = (
            evaluate(Forecaster(bundle, catalog), *period, sample=20)
            if period
            else bundle.manifest.held_out
        )
        write_card(
            tmp_path / "card.html",
            bundle,
            bundle.manifest.counting,
            catalog,
            scored,
            source="a.csv",
        )
        return lxml.html.parse(tmp_path / "card.html").getroot()

    return written


def words(element):
    return " ".join(element.text_content().split())


def figures(page):
    return {image.get("id").removesuffix("-figure") for image in page.iter("img")} - {"learning"}


def test_the_card_holds_every_figure_score_rule_and_leaf_and_needs_no_other_file(
    card, bundle, catalog
):
    page = card(bundle, catalog)
    assert figures(page) == FIGURES
    assert all(link.startswith(("#", "data:")) for _, _, link, _ in page.iterlinks())
    gain = bundle.manifest.held_out.scores.models["lstm"].gain_over_etas
    assert f"LSTM over ETAS{gain.value:+z.3f} (" in words(page.get_element_by_id("gains"))
    texts = [rule.text for rule in bundle.rules] + [
        f"{leaf.intercept:.4g}" for leaf in bundle.tree.leaves
    ]
    texts += [value for _, value in bundle.processes["etas"].parameters.described()]
    for text in ["The validation fit's 1-hour forecasts", bundle.manifest.span.reason, *texts]:
        assert text in words(page)


def test_the_card_scores_place_and_counts_beside_plain_etas(card, bundle, catalog, end_us):
    page = card(bundle, catalog, end_us, end_us + 30 * DAY_US)
    assert "LSTM over plain ETAS" in words(page.get_element_by_id("gains"))
    assert "20 events of M1.5 and above" in words(page.find_class("place")[0])
    observed = len(catalog.between(end_us, end_us + 30 * DAY_US).inside(bundle.manifest.area))
    assert str(observed) in words(page.get_element_by_id("event-counts"))


def test_the_card_explains_what_would_seem_to_contradict_itself(card, bundle, catalog, end_us):
    lucky = {"hits": 380, "misses": 0, "confidence": 1.0, "episodes": 4, "qualifies": False}
    rule = bundle.rules[0].model_copy(update=lucky | {"confidence_interval": (0.4, 1)}).reworded()
    span = bundle.manifest.span.model_copy(update={"events": 97})
    manifest = bundle.manifest.model_copy(update={"span": span})
    page = card(replace(bundle, rules=(rule,), manifest=manifest), catalog)
    cells = [words(cell) for cell in page.find_class("rules")[0].iter("td")]
    assert cells == ["4", "100% (40% to 100%)", "no: could be chance"]
    shown = len(catalog.between(None, end_us).inside(bundle.manifest.area))
    assert f"97 of the {shown:,} shown" in words(page)
    assert "Catalog: a.csv" in words(page)


def test_only_a_period_outside_the_fitted_span_is_called_held_out(card, bundle, catalog, end_us):
    later = words(card(bundle, catalog, end_us, end_us + 30 * DAY_US))
    assert "Over 720 held-out 1-hour windows" in later
    overlapping = words(card(bundle, catalog, end_us - DAY_US, end_us + 29 * DAY_US))
    assert "held-out" not in overlapping.lower()
    assert "overlaps the fitted span" in overlapping


@pytest.mark.parametrize("events", [0, 1])
def test_too_few_events_give_a_card_that_claims_no_skill(card, bundle, catalog, end_us, events):
    few = catalog.between(end_us, None)[:events]
    page = card(bundle, few, end_us, end_us + 48 * HOUR_US)
    assert f"Skill is unknown: only {events} of the " in words(page)
    assert figures(page) == (FIGURES - {"reliability"} if events else set())


def test_markup_in_a_bundle_stays_text(card, bundle):
    markup = "<script>alert(1)</script>"
    marked = replace(bundle, manifest=bundle.manifest.model_copy(update={"credit": markup}))
    page = card(marked, Catalog.of())
    assert markup in words(page)
    assert not page.findall(".//script")


def test_the_drawn_tree_puts_each_equation_under_its_condition(card, bundle):
    left, right = ({"intercept": m, "coefficients": {"b_value": -1}, "rows": 7} for m in (3, 4))
    root = {"feature": "hours_since_event", "threshold": 2.5, "left": left, "right": right}
    tree = ModelTree(features=NAMES, means=[0] * len(NAMES), root=root)
    planted = replace(bundle, tree=tree)
    branches = card(planted, Catalog.of()).find_class("tree")[0].iter("li")
    equation = "- 1 \N{MULTIPLICATION SIGN} b-value of the last 100 events"
    assert list(map(words, branches)) == [
        f"time since the last event ≤ 2.5 hours equation, fitted on 7 hours M = 3 {equation}",
        f"time since the last event > 2.5 hours equation, fitted on 7 hours M = 4 {equation}",
    ]
