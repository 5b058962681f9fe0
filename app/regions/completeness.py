"""Finding a region's Mc, and the rounding of its magnitudes, once it has events."""

from typing import Any

from app.events import store as event_store
from app.feeds import following
from app.feeds.fdsn import Search
from app.feeds.store import Feed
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

    A feed that has read it since is taken for the region's own catalog, and Mc is found again.
    """
    for region in registry.active(service).values():
        if (lacking := _lacking(service, region)) and _has_enough(service, region, lacking):
            definition = completed(service, region.name, lacking)
            with service.database.write() as write:
                is_unchanged = store.active(write.connection).get(region.name) == region
                if is_unchanged and definition != lacking:
                    store.put(write, region.name, definition, region.bundle_id, region.fallback)


def completed(service: Service, name: str, definition: Definition) -> Definition:
    """With what it lacks found from the events on record; unchanged if those are too few."""
    filled = _filled(following.followed(service, name), definition)
    events, _ = _changes(service, definition, 0, service.database.version())
    if len(events) < EVENTS_FOR_MC:
        return definition
    last_year = len(events.between(events.time_us[-1] - YEAR_US, None))
    recent = events.magnitude[-max(RECENT_EVENTS, last_year) :]
    found: dict[str, Any] = {}
    if definition.mc is None:
        found = {"mc": magnitudes.round_completeness(recent), "mc_found_with": filled}
    counted = recent[recent >= found.get("mc", recent.min())]
    bin_width = definition.bin_width or magnitudes.bin_width(counted if len(counted) else recent)
    return Definition(**vars(definition) | found | {"bin_width": bin_width})


def _lacking(service: Service, region: RegionRecord) -> Definition | None:
    """The definition without what is to be found now; None if that is nothing."""
    definition, found_with = region.definition, region.definition.mc_found_with
    feeds = following.followed(service, region.name)
    if not all(feed.filled for feed in feeds):
        return None
    if found_with is not None and set(_filled(feeds, definition)) - set(found_with):
        return definition.model_copy(update={"mc": None, "bin_width": None})
    return definition if definition.mc is None or definition.bin_width is None else None


def _filled(feeds: list[Feed], definition: Definition) -> tuple[int, ...]:
    """The ids of those that have read the history from which this area's Mc is found."""
    open_ended = definition.model_copy(update={"mc": None})
    search = Search(*Area(definition.outline).bounds, open_ended.lowest_fetched)
    return tuple(feed.id for feed in feeds if feed.filled and feed.search == search.key)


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
