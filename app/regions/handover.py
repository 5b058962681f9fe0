"""Changing a region's models without holding up its forecasts.

New models must first work through the region's events. So a change is announced before it is made.
Each process that is forecasting then prepares a second copy of the region, and serves on from the
first. The process that makes the change does the same, and makes it once its own copy is ready.
"""

from dataclasses import replace

from app.forecasts import region_cache
from app.models.bundle import Bundle
from app.regions import store
from app.regions.record import Coming, Definition, RegionRecord
from app.service import Service

FEW_COMMITS = 20_000  # with no more events than this on record, nobody waits long


def prepare(service: Service, region: RegionRecord, definition: Definition, bundle: Bundle) -> None:
    if definition.mc is None or service.database.version() <= FEW_COMMITS:
        return
    with service.database.write() as write:
        store.keep_bundle(write, bundle.id, bundle.content)
        store.announce(write, region.name, Coming(bundle_id=bundle.id, definition=definition))
    coming = replace(region, bundle_id=bundle.id, definition=definition)
    region_cache.stand_by(service, coming).result()
