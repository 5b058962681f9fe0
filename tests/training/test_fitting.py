import numpy as np
import pytest

from app.errors import InvalidInput
from app.models.forecaster import Forecaster
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, to_us
from app.seismology.windows import largest_magnitudes
from tests.catalogs import START_US, events, simulated
from training.evaluation.skill import evaluate
from training.fitting import fit

UNTIL_US, END_US = START_US + 600 * DAY_US, START_US + 1600 * DAY_US


def fitted_and_scored(catalog):
    bundle = fit(catalog, mc=1.5, until_us=UNTIL_US)
    return bundle, evaluate(Forecaster(bundle, catalog), UNTIL_US, END_US)


@pytest.mark.slow
def test_on_a_poisson_catalog_no_model_shows_skill():
    bundle, evaluation = fitted_and_scored(simulated(1600, productivity=0))
    for model in evaluation.scores.models.values():
        assert -0.02 < model.gain_over_constant.value < 0.002
    assert not any(rule.qualifies for rule in bundle.rules)
    # Magnitudes with b = 1 have a standard deviation of 0.43, which nothing can undercut.
    assert min(error.root_mean_squared for error in evaluation.headline_errors.values()) > 0.42


@pytest.mark.slow
def test_the_network_learns_what_etas_cannot_and_serves_it():
    catalog = simulated(1600, per_day=8)
    by_day = (catalog.time_us // HOUR_US % 24 >= 12) & (catalog.magnitude < 2)
    bundle, evaluation = fitted_and_scored(catalog[~by_day])
    assert bundle.manifest.default_model == "lstm"
    assert evaluation.scores.models["lstm"].gain_over_etas.low > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_on_a_small_etas_catalog_the_default_stays_with_etas_and_is_calibrated(seed):
    catalog = simulated(1600, per_day=0.6, seed=seed)
    bundle, evaluation = fitted_and_scored(catalog)
    default = evaluation.scores.models[bundle.manifest.default_model]
    assert default.gain_over_etas.value > -0.005
    assert default.gain_over_constant.value > 0.05
    assert default.counts[0].forecast == pytest.approx(default.counts[0].observed, rel=0.15)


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
        (simulated(40)[:150], r"only \d+ events reach M1.5; a fit needs 200"),
        (simulated(10, per_day=50), r"cover only \d+.\d days"),
        (events(0, 3.0) + events(99 * DAY_US + np.arange(300), 2.0), "nothing can be held out"),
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
