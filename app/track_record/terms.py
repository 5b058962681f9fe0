"""The terms under which a forecast was issued: the parts of its bundle that scoring needs.

Years of records name more bundles than could stay loaded, so only these small parts are kept.
"""

from dataclasses import dataclass

from app.models.manifest import Manifest
from app.models.rules import Rule
from app.regions import registry
from app.service import Service


@dataclass(frozen=True, eq=False)
class Terms:
    bundle_id: str
    manifest: Manifest
    rules: tuple[Rule, ...]  # those that can fire
    counting: str  # equal for bundles that count the same events, and so share outcomes


_known: dict[str, Terms] = {}  # a bundle's id is a hash of its content, so this is never outdated


def terms(service: Service, bundle_id: str) -> Terms:
    if bundle_id not in _known:
        bundle = registry.bundle(service, bundle_id)
        manifest, rules = bundle.manifest, tuple(rule for rule in bundle.rules if rule.qualifies)
        counting = repr((manifest.outline, manifest.mc, manifest.profile.conversion))
        _known[bundle_id] = Terms(bundle_id, manifest, rules, counting)
    return _known[bundle_id]
