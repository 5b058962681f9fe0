"""Looking up regions and their bundles, as of the last commit."""

from functools import lru_cache

from sqlalchemy import Connection

from app.database.connections import Database, Head
from app.database.setup import Setup
from app.errors import InvalidInput, NotFound
from app.models.bundle import Bundle, read_bundle
from app.models.manifest import Manifest
from app.regions import store
from app.regions.store import Activation
from app.service import Service

CONVERSION_MARGIN = 1.0  # how far below Mc a magnitude may be, and still count once converted
HOW_TO_ACTIVATE = (
    "run `quakecast activate italy --region italy` for the shipped model, or fit your own with "
    "`quakecast-train fit` and activate that (`quakecast demo` has a database of its own)"
)


class _Active(Setup[dict[str, Activation]]):
    def read(self, connection: Connection) -> dict[str, Activation]:
        return store.active(connection)


class _Bundles:
    def __init__(self) -> None:
        self.get = lru_cache(maxsize=128)(_read)


def active(service: Service, head: Head | None = None) -> dict[str, Activation]:
    """Every region's activation, by name."""
    return service.state(_Active).at(service.database, head or service.head())


def find(service: Service, name: str | None) -> Activation:
    """The named region's activation; with no name, that of the only region."""
    return choose(active(service), name)


def bundle(service: Service, bundle_id: str) -> Bundle:
    return service.state(_Bundles).get(service.database, bundle_id)


def manifest(service: Service, name: str | None) -> Manifest:
    return bundle(service, find(service, name).bundle_id).manifest


def manifests(service: Service) -> dict[str, Manifest]:
    return {name: bundle(service, a.bundle_id).manifest for name, a in active(service).items()}


def choose(active: dict[str, Activation], name: str | None) -> Activation:
    if name in active:
        return active[name]
    if not active:
        unknown = "" if name is None else f"there is no region {name!r}, as "
        raise NotFound(f"{unknown}no bundle is active yet: {HOW_TO_ACTIVATE}")
    if name is not None:
        raise NotFound(f"there is no region {name!r}; the regions are {', '.join(active)}")
    if len(active) > 1:
        raise InvalidInput(f"region: name one of {', '.join(active)}")
    return next(iter(active.values()))


def _read(database: Database, bundle_id: str) -> Bundle:
    with database.read() as connection:
        content = store.bundle_content(connection, bundle_id)
    if content is None:
        raise NotFound(f"there is no bundle {bundle_id!r}")
    return read_bundle(content)
