"""The earthquake that an advisory is about, and the events of its zone."""

from dataclasses import dataclass

from app.advisories import zone
from app.errors import Conflict, InvalidInput
from app.events import listing
from app.forecasts.region_cache import Region
from app.formats.event import Event
from app.formats.event_types import is_earthquake
from app.regions import registry
from app.seismology.area import Circle
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.times import to_iso
from app.service import Service


@dataclass(frozen=True, eq=False)
class Sequence:
    """Its catalogs are copies, which stay as they are once the region is let go."""

    event: Event
    magnitude: float  # on the region's scale
    zone: Circle
    aftershocks: Catalog
    successor: Catalog  # of one event, or none
    predecessor: Catalog


def earthquake(service: Service, event_id: str, known_us: int | None = None) -> Event:
    """The event that counts for this id, if it is one that can have an advisory."""
    revision = listing.history(service, event_id, known_us)[-1]
    if revision.duplicate_of and not revision.withdrawn:
        revision = listing.history(service, revision.duplicate_of, known_us)[-1]
    event = revision.event
    if revision.withdrawn:
        raise _no_advisory(event, f"it was withdrawn at {to_iso(revision.received_us)}")
    if not is_earthquake(event.event_type):
        raise _no_advisory(event, f"its type is {event.event_type!r}, which is not an earthquake")
    if event.magnitude is None:
        raise _no_advisory(event, "it has no magnitude yet")
    return event


def home(service: Service, event: Event) -> str:
    """The smallest region that holds the event, and rather one that counts it."""
    regions = [each for each in registry.active(service).values() if each.area.holds([event])[0]]
    if not regions:
        raise _no_advisory(
            event,
            f"it lies outside every region, at {event.latitude:g}, {event.longitude:g}. Add one "
            "that holds it with `quakecast region add`",
        )
    size = event.magnitude or 0
    return min(regions, key=lambda each: (not each.has_mc or size < each.mc, each.area.km2)).name


def sequence_of(
    region: Region, event: Event, start_us: int, radius_km: float | None = None
) -> Sequence:
    """From the events before `start_us`, of a region in view."""
    if not region.counting.area.holds([event])[0]:
        raise _no_advisory(event, f"it lies outside the region {region.name!r}")
    magnitude, mc = region.intake.magnitudes([event]).item(), region.counting.mc
    if magnitude < mc - MAGNITUDE_TOLERANCE:
        raise _no_advisory(
            event, f"its magnitude of {magnitude:.3g} is below the Mc of {region.name!r}, {mc:g}"
        )
    if start_us <= event.time_us:
        raise InvalidInput(f"at: must not be earlier than the event, {to_iso(event.time_us)}")
    own = Catalog.of([event.time_us], [event.latitude], [event.longitude], [0], [magnitude])
    later = region.catalog.between(event.time_us + 1, start_us)
    circle = zone.zone(own, later, radius_km)
    return Sequence(
        event=event,
        magnitude=magnitude,
        zone=circle,
        aftershocks=later[circle.contains(later.latitude, later.longitude)],
        successor=zone.successor(own, later, circle),
        predecessor=zone.predecessor(own, region.catalog),
    )


def _no_advisory(event: Event, reason: str) -> Conflict:
    return Conflict(f"event {event.id!r} has no advisory: {reason}.")
