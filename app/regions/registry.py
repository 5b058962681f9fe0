"""Looking up regions and their bundles, as of the last commit."""

from dataclasses import replace
from functools import lru_cache, partial

from sqlalchemy import Connection

from app.database.connections import Database, Head
from app.database.setup import Setup
from app.errors import InvalidInput, NotFound, NotReady
from app.models.bundle import Bundle, read_bundle
from app.regions import store
from app.regions.record import Coming, RegionRecord
from app.service import Service

HOW_TO_ACTIVATE = (
    "add one with `quakecast region add NAME --area SOUTH,NORTH,WEST,EAST`, or run `quakecast "
    "activate italy --region italy` for the model fitted to Italy (`quakecast demo` has a database "
    "of its own)"
)


class _Active(Setup[dict[str, RegionRecord]]):
    def read(self, connection: Connection) -> dict[str, RegionRecord]:
        return store.active(connection)


class _Coming(Setup[dict[str, Coming]]):
    def read(self, connection: Connection) -> dict[str, Coming]:
        return store.coming(connection)


class _Bundles:
    def __init__(self) -> None:
        self.get = lru_cache(maxsize=128)(_read)


def active(service: Service, head: Head | None = None) -> dict[str, RegionRecord]:
    """Every region, by name."""
    return service.state(_Active).at(service.database, head or service.database.head())


def coming(service: Service, region: RegionRecord, head: Head) -> RegionRecord | None:
    """The region as it is about to be, if that has been announced."""
    state = service.state(_Coming).at(service.database, head).get(region.name)
    return replace(region, **vars(state)) if state else None


def find(service: Service, name: str | None) -> RegionRecord:
    """The named region; with no name, the only one."""
    return choose(active(service), name)


def bundle(service: Service, bundle_id: str) -> Bundle:
    found = service.state(_Bundles).get(service.database, bundle_id)
    if isinstance(found, str):
        raise NotReady(f"bundle {bundle_id} cannot be read: {found}")
    return found


def models(service: Service, region: RegionRecord) -> Bundle:
    """The bundle that a region names. Raises `NotReady` if it cannot be read."""
    try:
        return bundle(service, region.bundle_id)
    except NotReady as error:
        raise NotReady(
            f"region {region.name!r} cannot forecast, as its {error} Activate another bundle, or "
            "roll back."
        ) from None


def ready(service: Service) -> dict[str, RegionRecord]:
    """The regions that can forecast: their Mc is known, and their bundle can be read."""
    read = partial(service.state(_Bundles).get, service.database)
    return {
        name: region
        for name, region in active(service).items()
        if region.has_mc and isinstance(read(region.bundle_id), Bundle)
    }


def choose(active: dict[str, RegionRecord], name: str | None) -> RegionRecord:
    if name in active:
        return active[name]
    if not active:
        named = "" if name is None else f" {name!r}, nor any other"
        raise NotFound(f"there is no region{named} yet: {HOW_TO_ACTIVATE}")
    if name is not None:
        raise NotFound(f"there is no region {name!r}; the regions are {', '.join(active)}")
    if len(active) > 1:
        raise InvalidInput(f"region: name one of {', '.join(active)}")
    return next(iter(active.values()))


def _read(database: Database, bundle_id: str) -> Bundle | str:
    """The bundle, or what is wrong with it."""
    with database.read() as connection:
        content = store.bundle_content(connection, bundle_id)
    if content is None:
        raise NotFound(f"there is no bundle {bundle_id!r}")
    try:
        return read_bundle(content)
    except InvalidInput as error:
        return str(error)
