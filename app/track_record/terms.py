"""The terms under which a forecast was issued: the parts of its bundle that scoring needs.

Years of records name more bundles than could stay loaded, so only these small parts are kept.
"""

from typing import NamedTuple

from app.models.rules import Rule
from app.regions import registry
from app.regions.record import RegionRecord
from app.seismology.times import to_us
from app.service import Service


class Terms(NamedTuple):
    rules: tuple[Rule, ...]  # those that can fire
    fitted_until_us: int


class _Known(dict[tuple[str, float], Terms]):
    """By bundle and Mc. A bundle's id is a hash of its content, so this is never outdated."""


def terms(service: Service, region: RegionRecord) -> Terms:
    """Raises `NotReady` if the bundle cannot be read."""
    known, key = service.state(_Known), (region.bundle_id, region.mc)
    if key not in known:
        bundle = registry.models(service, region)
        rules = tuple(rule for rule in bundle.rules_at(region.mc) if rule.qualifies)
        span = bundle.manifest.span
        known[key] = Terms(rules, to_us(span.end) if span else -(2**62))
    return known[key]
