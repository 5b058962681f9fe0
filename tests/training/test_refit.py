import numpy as np
import pytest
from typer.testing import CliRunner

from app.formats.event import Event
from app.regions import activation, registry
from app.seismology.times import DAY_US, to_datetime
from tests.planted import Seismicity
from tests.service import NOW_US, environment, simulated_events, sqlite_only, store, variant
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
def test_a_better_challenger_is_activated_once(service, bundle, refit):
    """The network has come to hear nothing after noon, which no weekly recalibration mends."""
    activation.activate(service, "italy", bundle)
    process = Seismicity(bundle.manifest.area, bundle.manifest.mc, 12, productivity=0)
    catalog = process.simulate(NOW_US - 300 * DAY_US, NOW_US, np.random.default_rng(1))
    catalog = catalog[catalog.time_us % DAY_US < DAY_US / 2]
    rows = zip(*(column.tolist() for column in catalog.columns), strict=True)
    store(service, [Event(str(number), *row) for number, row in enumerate(rows)])

    assert "was clearly better" in refit()
    winner, old = active(service).manifest, bundle.manifest
    assert old.span.end < winner.span.end <= to_datetime(NOW_US - 40 * DAY_US)
    assert (winner.outline, winner.mc, winner.profile.conversion) == (
        old.outline,
        old.mc,
        old.profile.conversion,
    )
    assert "A challenger needs 30 newer days" in refit()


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
    store(service, simulated_events(bundle, days=42))
    assert "no challenger could be fitted: only" in refit()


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
