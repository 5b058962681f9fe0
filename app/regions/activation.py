"""Making a region, giving it a bundle, and taking that back."""

import re
from contextlib import suppress

from app.database.connections import Write
from app.errors import Conflict, InvalidInput, NotReady
from app.models.bundle import PRETRAINED, Bundle, read_bundle, shipped_bundle
from app.regions import completeness, handover, registry, store
from app.regions.record import Definition, RegionRecord
from app.seismology.area import Area
from app.seismology.boxes import USAGE, parse_area
from app.service import Service

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
MAX_DISPLAY_NAME = 80
MC_RANGE = -3, 8


def add(
    service: Service,
    name: str,
    area: Area | None,
    mc: float | None = None,
    display_name: str | None = None,
) -> RegionRecord:
    """Create a region that the pretrained model serves, or change one.

    Given an area and no Mc, Mc is found from the events. A region whose area or Mc changes goes
    over to the pretrained model, since a fitted bundle holds for its own alone.
    """
    _check_name(name)
    _check_settings(mc, display_name)
    before = registry.active(service).get(name)
    definition = _wanted(service, name, before, area, mc)
    pretrained = read_bundle(shipped_bundle(PRETRAINED))
    if before and not _count_alike(definition, before.definition):
        handover.prepare(service, before, definition, pretrained)
    with service.database.write() as write:
        if store.active(write.connection).get(name) != before:
            raise Conflict(f"region {name!r} has just been changed; try again")
        definition = _named(definition, before)
        if display_name is not None:
            shown = " ".join(display_name.split()) or None
            definition = definition.model_copy(update={"display_name": shown})
        if before is None or not _count_alike(definition, before.definition):
            _put(write, name, before, definition, pretrained)
        elif definition != before.definition:
            store.put(write, name, definition, before.bundle_id, before.fallback)
    return registry.find(service, name)


def add_configured(service: Service) -> None:
    """Add the region that the settings describe, unless it has since been given a fitted bundle."""
    settings = service.settings
    if not (settings.region or settings.area or settings.mc is not None):
        return
    if not (settings.region and settings.area):
        raise InvalidInput("QUAKECAST_REGION and QUAKECAST_AREA make a region together; set both.")
    area, present = (
        parse_area(settings.area, "QUAKECAST_AREA"),
        registry.active(service).get(settings.region),
    )
    with suppress(NotReady):
        if present and not registry.models(service, present).is_pretrained:
            return
    is_same = present and present.area == area  # and then it keeps the Mc that it has found
    add(service, settings.region, None if is_same else area, settings.mc, settings.display_name)


def activate(service: Service, name: str, bundle: Bundle, *, replacing: str | None = None) -> None:
    """Make `bundle` the region's. With `replacing`, only if that is still the active one's id."""
    _check_name(name)
    if (before := registry.active(service).get(name)) and before.bundle_id != bundle.id:
        handover.prepare(service, before, _served_by(bundle, name, before), bundle)
    with service.database.write() as write:
        present = store.active(write.connection).get(name)
        present_id = present.bundle_id if present else None
        if replacing not in (None, present_id):
            raise Conflict(f"bundle {replacing} is no longer the active one of {name!r}")
        if present_id != bundle.id:
            _put(write, name, present, _named(_served_by(bundle, name, present), present), bundle)


def activate_first(service: Service, name: str, bundle: Bundle) -> None:
    """Activate `bundle` only in a database that has never had one."""
    with service.database.write() as write:
        if not store.ever_activated(write.connection):
            _put(write, name, None, _served_by(bundle, name, None), bundle)


def roll_back(service: Service, name: str) -> None:
    """Return to the bundle that the active one replaced. Each further call goes one more back."""
    if (before := registry.find(service, name)).fallback is not None:
        with service.database.read() as connection:
            earlier = store.state(connection, before.fallback)
        with suppress(NotReady):  # the way to a sound bundle may lead through an unreadable one
            handover.prepare(service, before, earlier.definition, registry.models(service, earlier))
    with service.database.write() as write:
        present = registry.find(service, name)
        if present.fallback is None:
            raise Conflict(
                f"region {name!r} has no earlier bundle to return to. Any region can take the "
                f"installed pretrained model: `quakecast activate pretrained --region {name}`."
            )
        earlier = store.state(write.connection, present.fallback)
        store.put(
            write, name, _named(earlier.definition, present), earlier.bundle_id, earlier.fallback
        )


def remove(service: Service, name: str) -> None:
    """Stop serving a region. Its events, bundles and issued forecasts stay on record."""
    with service.database.write() as write:
        store.remove(write, registry.find(service, name).name)


def _check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(
            f"{name!r} cannot name a region: use up to 64 letters, digits, dots, hyphens and "
            "underscores, such as central-italy"
        )


def _check_settings(mc: float | None, display_name: str | None) -> None:
    if mc is not None and not MC_RANGE[0] <= mc <= MC_RANGE[1]:
        raise InvalidInput(
            f"mc: {mc:g} is not a magnitude of completeness. Give one from {MC_RANGE[0]} to "
            f"{MC_RANGE[1]}, such as 2.5, or leave it out to have it found."
        )
    shown = " ".join((display_name or "").split())
    if len(shown) > MAX_DISPLAY_NAME or not shown.isprintable():
        raise InvalidInput(
            f"display name: {shown[:100]!r} must be up to {MAX_DISPLAY_NAME} printable characters."
        )


def _wanted(
    service: Service, name: str, present: RegionRecord | None, area: Area | None, mc: float | None
) -> Definition:
    if area:
        definition = Definition(outline=area.outline, mc=mc)
    elif present and mc is not None:
        definition = Definition(outline=present.definition.outline, mc=mc)
    elif present:
        return present.definition
    else:
        raise InvalidInput(f"area: the new region {name!r} needs one: {USAGE}.")
    if mc is None or not (present and _count_alike(definition, present.definition)):
        definition = completeness.completed(service, name, definition)
    if not (present and _count_alike(definition, present.definition)):
        return definition
    return (
        present.definition
        if mc is None
        else present.definition.model_copy(update={"mc_found_with": None})
    )


def _count_alike(one: Definition, other: Definition) -> bool:
    return (one.outline, one.mc) == (other.outline, other.mc)


def _served_by(bundle: Bundle, name: str, present: RegionRecord | None) -> Definition:
    """A fitted bundle brings its area and Mc; a pretrained one takes the region's."""
    if counting := bundle.manifest.counting:
        return Definition(**counting.model_dump())
    if present is None:
        raise InvalidInput(
            f"a pretrained bundle has no area. Create the region first, with `quakecast region add "
            f"{name} --area SOUTH,NORTH,WEST,EAST`."
        )
    return present.definition


def _named(definition: Definition, present: RegionRecord | None) -> Definition:
    """A region keeps its display name through changes of bundle."""
    kept = present.definition.display_name if present else None
    return definition.model_copy(update={"display_name": kept})


def _put(
    write: Write, name: str, present: RegionRecord | None, definition: Definition, bundle: Bundle
) -> None:
    store.keep_bundle(write, bundle.id, bundle.content)
    fallback = present.sequence if present else None
    store.put(write, name, definition, bundle.id, fallback)
