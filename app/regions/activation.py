"""Giving a region a bundle, and taking it back."""

import re

from app.database.connections import Write
from app.errors import Conflict, InvalidInput
from app.models.bundle import Bundle
from app.regions import registry, store
from app.regions.record import Definition, RegionRecord
from app.service import Service

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


def activate(service: Service, name: str, bundle: Bundle, *, replacing: str | None = None) -> None:
    """Make `bundle` the region's. With `replacing`, only if that is still the active one's id."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(
            f"{name!r} cannot name a region: use up to 64 letters, digits, dots, hyphens and "
            "underscores, such as central-italy"
        )
    with service.database.write() as write:
        present = store.active(write.connection).get(name)
        present_id = present.bundle_id if present else None
        if replacing not in (None, present_id):
            raise Conflict(f"bundle {replacing} is no longer the active one of {name!r}")
        if present_id != bundle.id:
            _put(write, name, present, _fitted(bundle), bundle)


def activate_first(service: Service, name: str, bundle: Bundle) -> None:
    """Activate `bundle` only in a database that has never had one."""
    with service.database.write() as write:
        if not store.ever_activated(write.connection):
            _put(write, name, None, _fitted(bundle), bundle)


def roll_back(service: Service, name: str) -> None:
    """Return to the bundle that the active one replaced. Each further call goes one more back."""
    with service.database.write() as write:
        present = registry.find(service, name)
        if present.fallback is None:
            raise Conflict(f"region {name!r} has no earlier bundle to return to")
        earlier = store.state(write.connection, present.fallback)
        store.put(
            write, name, _named(earlier.definition, present), earlier.bundle_id, earlier.fallback
        )


def remove(service: Service, name: str) -> None:
    """Stop serving a region. Its events, bundles and issued forecasts stay on record."""
    with service.database.write() as write:
        store.remove(write, registry.find(service, name).name)


def _fitted(bundle: Bundle) -> Definition:
    return Definition(**bundle.manifest.counting.model_dump())


def _named(definition: Definition, present: RegionRecord | None) -> Definition:
    """A region keeps its display name through changes of bundle."""
    kept = present.definition.display_name if present else None
    return definition.model_copy(update={"display_name": kept})


def _put(
    write: Write, name: str, present: RegionRecord | None, definition: Definition, bundle: Bundle
) -> None:
    store.keep_bundle(write, bundle.id, bundle.content)
    fallback = present.sequence if present else None
    store.put(write, name, _named(definition, present), bundle.id, fallback)
