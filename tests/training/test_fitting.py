import numpy as np
import pytest

from app.errors import InvalidInput
from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.seismology.times import DAY_US, MINUTE_US, to_us
from app.seismology.windows import Window, largest_magnitudes
from tests.catalogs import START_US, events, simulated
from tests.training.alarmist import alarmist
from training import fitting
from training.evaluation.skill import evaluate, hourly_gain
from training.fitting import fit

UNTIL_US, END_US = START_US + 300 * DAY_US, START_US + 800 * DAY_US
PRETRAINED = find_bundle("pretrained")


def gain_over_no_fit(bundle, catalog):
    forecasters = (
        Forecaster(each, catalog, bundle.manifest.counting) for each in (bundle, PRETRAINED)
    )
    return hourly_gain(*forecasters, UNTIL_US, END_US)


@pytest.mark.slow
def test_on_a_poisson_catalog_a_fit_gains_and_claims_no_skill():
    catalog = simulated(800, productivity=0)
    bundle = fit(catalog, mc=1.5, until_us=UNTIL_US, steps=20)
    assert gain_over_no_fit(bundle, catalog).value > 0
    evaluation = evaluate(Forecaster(bundle, catalog), UNTIL_US, END_US, sample=10)
    assert all(
        model.gain_over_constant.value < 0.002 for model in evaluation.scores.models.values()
    )
    assert not any(rule.qualifies and rule.record_from == "region" for rule in bundle.rules)
    # Magnitudes with b = 1 have a standard deviation of 0.43, which nothing can undercut.
    assert min(error.root_mean_squared for error in evaluation.headline_errors.values()) > 0.41


@pytest.mark.slow
def test_a_fit_on_a_few_hundred_events_is_no_worse_than_none():
    catalog = simulated(800, per_day=1.2)
    assert gain_over_no_fit(fit(catalog, mc=1.5, until_us=UNTIL_US, steps=20), catalog).high >= 0


def test_a_process_that_does_worse_on_the_held_out_period_is_not_kept(monkeypatch):
    monkeypatch.setattr(fitting, "fine_tune", alarmist)
    bundle = fit(simulated(120), mc=1.5)
    assert bundle.processes["lstm"].network == PRETRAINED.processes["lstm"].network
    assert bundle.manifest.held_out.scores.models


@pytest.mark.parametrize(
    "catalog",
    [
        simulated(40)[:1],
        simulated(60)[:164],
        simulated(10, per_day=50),
        events(0, 3.0) + events(99 * DAY_US + np.arange(300), 2.0),
    ],
)
def test_a_small_catalog_gets_the_pretrained_models_unchanged(catalog):
    bundle = fit(catalog, mc=1.5)
    window = Window(int(catalog.time_us[-1]) + 1, 24)
    fitted, unfitted = (
        Forecaster(each, catalog, bundle.manifest.counting) for each in (bundle, PRETRAINED)
    )
    assert len(fitted.catalog) == len(catalog)
    assert fitted.forecast(window).expected([3]) == unfitted.forecast(window).expected([3])
    assert (fitted.rules, fitted.tree) == (unfitted.rules, unfitted.tree)


def test_a_fit_can_start_from_another_regions_bundle(bundle):
    fitted = fit(simulated(10, mc=2.5), start=bundle, mc=2.5)
    assert fitted.processes["etas"].parameters == bundle.processes["etas"].parameters
    assert {rule.record_from for rule in fitted.rules} == {"other_regions"}
    assert fitted.rules[0].magnitude_from == bundle.rules[0].magnitude_from + 1
    assert fitted.manifest.pretraining.until >= bundle.manifest.span.end


def test_a_bundle_depends_on_the_seed_and_on_nothing_after_until():
    catalog, until_us = simulated(120), START_US + 90 * DAY_US
    scrambled = catalog.between(None, until_us) + events(until_us + np.arange(99), 6.0, latitude=30)
    first, second = (fit(each, until_us=until_us) for each in (catalog, scrambled))
    assert first.content == second.content
    assert (first.manifest.mc, first.manifest.counting.bin_width) == (1.5, 0.1)
    assert to_us(first.manifest.span.end) == until_us


@pytest.mark.parametrize(
    ("catalog", "cause"),
    [
        (events(0, 1.2), "no event reaches M1.5"),
        (events(np.arange(300) * DAY_US, 2.0), "every event has magnitude 2"),
    ],
)
def test_a_catalog_that_cannot_be_fitted_is_refused_with_the_cause(catalog, cause):
    with pytest.raises(InvalidInput, match=cause):
        fit(catalog, mc=1.5)


def test_forecasts_one_minute_after_a_strong_italian_event_are_calibrated(bundle, real_data):
    from app.formats.reader import read_catalog

    forecaster = Forecaster(bundle, read_catalog([real_data / "catalogs/italy.csv.gz"]))
    later = forecaster.catalog.between(to_us(bundle.manifest.span.end), None)
    starts_us = later.reaching(4.5).time_us + MINUTE_US
    forecast = forecaster.exceedance(starts_us)[bundle.manifest.default_model].sum(axis=0)
    largest = largest_magnitudes(forecaster.catalog, starts_us, 1)
    for threshold, magnitude in (3, 3.0), (4, 3.5), (5, 4.0):
        assert 1 / 1.5 < forecast[threshold] / (largest >= magnitude).sum() < 1.5
