import random

import pytest

from app.errors import Conflict
from app.events import ingestion
from app.forecasts import answers as forecast_answers
from app.forecasts import region_cache
from app.formats.event import Event, Withdrawal
from app.models.forecaster import Forecaster
from app.regions import activation, registry
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, to_us
from app.seismology.windows import Window
from app.service import open_service
from tests.service import simulated_events, sqlite_only, store, variant

CENTRE = ((12, 42), (14, 42), (14, 43.5), (12, 43.5))


def answers(service, **when):
    return [
        read(service, "italy", **when)
        for read in (forecast_answers.forecast, forecast_answers.features)
    ]


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_after_any_series_of_changes_the_cache_equals_a_rebuild(
    service, settings, clock, bundle, seed, monkeypatch
):
    monkeypatch.setattr(region_cache, "VERSIONS_AT_ONCE", 97)
    rng, bundles = random.Random(seed), [bundle, variant(bundle, outline=CENTRE, mc=2.0)]
    live = {event.id: event for event in simulated_events(bundle, days=10, seed=seed)}
    store(service, list(live.values()))
    activation.activate(service, "italy", bundle)
    said = {}

    def some_event(name):
        age_us = rng.randrange(rng.choice([MINUTE_US, HOUR_US, 20 * DAY_US]))
        time_us = rng.choice([clock() - age_us, rng.choice(list(live.values())).time_us])
        place = rng.choice([(42.8, 13.1), (45.0, 9.0), (10.0, 10.0)])
        kind = rng.choice([None, None, "earthquake", "quarry blast"])
        size = rng.choice([None, 1.4, 1.5, 2.0, 3.3, 5.1])
        return Event(name, time_us, *place, rng.choice([None, 8.0]), size, event_type=kind)

    with open_service(settings, clock) as replica:
        for step in range(80):
            writer, actions = rng.choice([service, replica]), rng.choice([1, 3])
            for action in rng.choices(
                ["add", "revise", "withdraw", "swap"], [4, 4, 3, 1], k=actions
            ):
                name = f"new-{step}" if action == "add" else rng.choice(list(live)[-20:])
                if action == "swap":
                    activation.activate(writer, "italy", rng.choice(bundles))
                elif action == "withdraw":
                    with writer.database.write(only_events=True) as write:
                        ingestion.withdraw(write, [Withdrawal(live.pop(name).id)])
                else:
                    live[name] = some_event(name)
                    store(writer, [live[name]])
            clock.advance(rng.randrange(SECOND_US, 10 * MINUTE_US))
            said[clock()] = served = answers(service)
            clock.advance(1)

            counted = [
                e[1:6] for e in live.values() if e.magnitude and e.event_type != "quarry blast"
            ]
            active = registry.bundle(service, served[0].bundle)
            rebuilt = Forecaster(active, Catalog.of(*zip(*counted, strict=True)))
            until = served[0].data.known_until
            window = Window(forecast_answers.window_start(service), 1)
            expected = rebuilt.forecast(window, known_until_us=until and to_us(until))
            levels = [row.magnitude for row in served[0].probabilities]
            assert [row.probability for row in served[0].probabilities] == pytest.approx(
                expected.probabilities(levels), rel=1e-6
            )

    with open_service(settings, clock) as restarted:
        assert answers(restarted) == answers(service)
    for known_us in rng.sample(list(said), len(said)):
        assert answers(service, known_us=known_us) == said[known_us]


@sqlite_only
def test_a_catch_up_that_fails_midway_leaves_no_half_state(italy, settings, clock, monkeypatch):
    answers(italy)
    store(italy, [Event("late", clock() - HOUR_US, 42.8, 13.1, None, 5.0)])
    revise = Forecaster.revise

    def revise_then_fail(self, **changes):
        revise(self, **changes)
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Forecaster, "revise", revise_then_fail)
        with pytest.raises(MemoryError):
            answers(italy)
    with open_service(settings, clock) as restarted:
        assert answers(italy) == answers(restarted)


@sqlite_only
def test_an_activation_that_expects_another_bundle_is_refused(italy, bundle):
    with pytest.raises(Conflict, match="no longer the active one"):
        activation.activate(italy, "italy", variant(bundle, credit="new"), replacing="0123456789ab")
    assert registry.find(italy, "italy").bundle_id == bundle.id
