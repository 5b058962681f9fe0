import numpy as np
import pytest
from typer.testing import CliRunner

from app.formats.event import Event
from app.models.bundle import find_bundle, read_bundle, write_bundle
from app.regions import activation, registry
from app.seismology.times import DAY_US, to_datetime
from tests.planted import Seismicity
from tests.service import NOW_US, environment, simulated_events, sqlite_only, store, variant
from tests.training.alarmist import alarmist
from training import fitting
from training import refit as refitting
from training.cli import commands


@pytest.fixture
def refit(settings):
    def run(*options):
        words = ["refit", "--region", "italy", "--trial-days", "40", *options]
        result = CliRunner().invoke(commands, words, env=environment(settings))
        return result.output if result.exit_code == 0 else repr(result.exception)

    return run


def active(service):
    return registry.bundle(service, registry.find(service, "italy").bundle_id)


@pytest.mark.slow
@sqlite_only
def test_a_challenger_that_beats_a_pretrained_bundle_is_activated_once(
    service, bundle, refit, monkeypatch
):
    monkeypatch.setattr("training.process.fitting.FINE_TUNING_STEPS", 4)
    before = activation.add(service, "italy", bundle.manifest.area, 1.5)
    good = active(service)
    poor = write_bundle(good.manifest, alarmist(good.processes).models, good.rules, good.tree)
    activation.activate(service, "italy", read_bundle(poor))
    process = Seismicity(bundle.manifest.area, 1.5, 4)
    catalog = process.simulate(NOW_US - 150 * DAY_US, NOW_US, np.random.default_rng(1))
    rows = zip(*(column.tolist() for column in catalog.columns), strict=True)
    store(service, [Event(str(number), *row) for number, row in enumerate(rows)])

    assert "was clearly better" in refit()
    assert active(service).manifest.span.end <= to_datetime(NOW_US - 40 * DAY_US)
    assert active(service).manifest.counting == registry.find(service, "italy").counting
    assert (active(service).manifest.area, active(service).manifest.mc) == (before.area, 1.5)
    assert "A challenger needs 30 newer days" in refit()
    activation.roll_back(service, "italy")
    assert active(service).is_pretrained


@sqlite_only
def test_a_challenger_that_is_no_better_is_not_activated(italy, bundle, refit, monkeypatch):
    monkeypatch.setattr(fitting, "fit", lambda *_, **__: variant(bundle, credit="the same models"))
    assert "not clearly better" in refit()
    assert active(italy).id == bundle.id


@sqlite_only
def test_a_bundle_is_not_challenged_on_days_that_it_was_fitted_on(italy, bundle, refit):
    span = bundle.manifest.span.model_dump() | {"end": to_datetime(NOW_US - 20 * DAY_US)}
    activation.activate(italy, "italy", variant(bundle, span=span))
    assert "that neither was fitted on" in refit()
    assert active(italy).manifest.span.end == span["end"]


@sqlite_only
def test_too_few_events_keep_the_bundle_and_are_no_failure(service, bundle, refit):
    activation.activate(service, "italy", bundle)
    assert "has no events" in refit()
    store(service, simulated_events(bundle, days=42)[-3:])
    assert "too few hours had an event" in refit()
    activation.activate(service, "italy", find_bundle("pretrained"))
    store(service, simulated_events(bundle, days=42))
    assert "A challenger needs 30 days to learn from" in refit()


def test_a_refit_does_nothing_while_another_runs(italy, refit):
    lock = italy.database.lock("refit-italy")
    assert lock.hold()
    assert "Another refit" in refit()
    lock.release()


@sqlite_only
def test_a_winner_replaces_neither_in_a_dry_run_nor_a_bundle_activated_meanwhile(
    italy, bundle, refit, monkeypatch
):
    verdict = refitting.Verdict(variant(bundle, credit="challenger"), "it won")
    monkeypatch.setattr(refitting, "challenge", lambda *_, **__: verdict)
    assert "Would activate" in refit("--dry-run")
    assert active(italy).id == bundle.id

    def overtaken(*_, **__):
        activation.activate(italy, "italy", variant(bundle, credit="by hand"))
        return verdict

    monkeypatch.setattr(refitting, "challenge", overtaken)
    assert "no longer the active one" in refit()
    assert active(italy).manifest.credit == "by hand"
