"""Loading regions, and changing their bundles, while forecasts go on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from app.events import ingestion
from app.forecasts import answers, region_cache
from app.forecasts.region_cache import Region
from app.formats.event import Event, Withdrawal
from app.models.process.sources import SourceTable
from app.regions import activation, handover, overview
from app.seismology.area import Area
from app.service import open_service
from tests.processes import wait_until
from tests.service import simulated_events, sqlite_only, store, variant


def test_a_replica_serves_the_old_bundle_until_the_new_one_is_ready(
    italy, settings, clock, bundle, monkeypatch
):
    other, may_finish, prepared = variant(bundle, mc=2.0), threading.Event(), []
    work_through = Region.work_through

    def held_back(region, now_us):
        work_through(region, now_us)
        prepared.append(region)
        may_finish.wait(60)

    monkeypatch.setattr(handover, "FEW_COMMITS", 0)
    monkeypatch.setattr(Region, "work_through", held_back)
    with open_service(settings, clock) as operator, ThreadPoolExecutor(1) as pool:
        activating = pool.submit(activation.activate, operator, "italy", other)
        try:
            wait_until(lambda: answers.forecast(italy).bundle == bundle.id and len(prepared) == 2)
            store(italy, [Event("meanwhile", clock(), 42.8, 13.1, None, 5.0)])
            assert answers.forecast(italy).bundle == bundle.id
        finally:
            may_finish.set()
        activating.result()
    served = answers.forecast(italy)
    with region_cache.view(italy, "italy") as region:
        assert region in prepared
    assert served.bundle == other.id
    assert served == answers.forecast(replace(italy))


@sqlite_only
def test_regions_loaded_together_equal_those_loaded_alone(italy, bundle, monkeypatch):
    monkeypatch.setattr(region_cache, "VERSIONS_AT_ONCE", 300)
    for name, south, mc in ("north", 43, 2.0), ("middle", 40, 1.5):
        activation.add(italy, name, Area.box(south=south, north=south + 4, west=8, east=16), mc)
    events = simulated_events(bundle)
    store(italy, [event._replace(magnitude=2.6) for event in events[::7]])
    with italy.database.write(only_events=True) as write:
        ingestion.withdraw(write, [Withdrawal(event.id) for event in events[::11]])
    together, alone = replace(italy), replace(italy)
    region_cache.load_all(together)
    monkeypatch.setattr(region_cache, "VERSIONS_AT_ONCE", 10**6)
    for name in "italy", "north", "middle":
        assert together.state(region_cache._Memory).slot(name).region
        assert answers.forecast(together, name) == answers.forecast(alone, name)


@sqlite_only
def test_listing_regions_runs_no_model(italy, bundle, monkeypatch):
    activation.activate(italy, "twin", bundle)
    monkeypatch.delattr(SourceTable, "first")  # where a model reads events
    assert [region.data.status for region in overview.describe_all(italy)] == ["current"] * 2
