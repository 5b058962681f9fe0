"""Finding a region's Mc, and the rounding of its magnitudes, once it has events."""

from app.events import store as event_store
from app.feeds import following
from app.formats.event import MAGNITUDE_RANGE
from app.regions import registry, store
from app.regions.record import EVENTS_FOR_MC, Definition, RegionRecord, lowest_mc
from app.seismology import magnitudes
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import YEAR_US
from app.service import Service

RECENT_EVENTS = 1000  # or else the last year's, if those are more: networks change


class _Tallies(dict[int, tuple[int, int]]):
    """For each state that waits: the version up to which it has counted, and its events then."""


def settle(service: Service) -> None:
    """Complete each region that has enough events, unless a feed is still reading its history.

    A feed that is added later is taken for the region's own catalog, and Mc is found again.
    """
    for region in registry.active(service).values():
        if (lacking := _lacking(service, region)) and _has_enough(service, region, lacking):
            definition = completed(service, lacking)
            with service.database.write() as write:
                if (
                    definition != lacking
                    and store.active(write.connection).get(region.name) == region
                ):
                    store.put(write, region.name, definition, region.bundle_id, region.fallback)


def completed(service: Service, definition: Definition) -> Definition:
    """With what it lacks found from the events on record; unchanged if those are too few."""
    version = service.database.version()
    events, _ = _changes(service, definition, 0, version)
    if len(events) < EVENTS_FOR_MC:
        return definition
    last_year = len(events.between(events.time_us[-1] - YEAR_US, None))
    recent = events.magnitude[-max(RECENT_EVENTS, last_year) :]
    found: dict[str, float] = {}
    if definition.mc is None:
        found = {"mc": magnitudes.round_completeness(recent), "mc_found_at": version}
    counted = recent[recent >= found.get("mc", recent.min())]
    bin_width = definition.bin_width or magnitudes.bin_width(counted if len(counted) else recent)
    return Definition(**vars(definition) | found | {"bin_width": bin_width})


def _lacking(service: Service, region: RegionRecord) -> Definition | None:
    """The definition without what is to be found now; None if that is nothing."""
    definition, found_at = region.definition, region.definition.mc_found_at
    if definition.bin_width and definition.mc is not None and found_at is None:
        return None
    feeds = following.followed(service, region.name)
    if any(not (feed.filled or feed.failures) for feed in feeds):
        return None
    if found_at is not None and any(feed.filled and feed.id > found_at for feed in feeds):
        return definition.model_copy(update={"mc": None, "bin_width": None})
    return definition if definition.mc is None or definition.bin_width is None else None


def _has_enough(service: Service, region: RegionRecord, definition: Definition) -> bool:
    """Counts only what has changed since it was last asked."""
    tallies, version = service.state(_Tallies), service.database.version()
    since, events = tallies.get(region.sequence, (0, 0))
    if since != version:
        came, went = _changes(service, definition, since, version)
        events += len(came) - len(went)
        tallies[region.sequence] = version, events
    return events >= EVENTS_FOR_MC


def _changes(service: Service, definition: Definition, since: int, until: int) -> list[Catalog]:
    """The events that came and those that went, from the lowest Mc that the region may have."""
    area = Area(definition.outline)
    lowest = lowest_mc(area) if definition.mc is None else definition.mc
    lowest = MAGNITUDE_RANGE[0] if lowest is None else lowest
    with service.database.connect() as connection:
        changes = event_store.changes(connection, since, until, area, lowest - 0.001)
    return [Catalog.of(*[*zip(*rows, strict=True)][:5]).inside(area) for rows in changes]
