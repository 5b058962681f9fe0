"""The rules: all of them, those that fire, one rule's past, and those that describe an event."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from app.http.caching import CachedRoute
from app.http.dependencies import (
    At,
    Cursor,
    EventId,
    KnownAt,
    Limit,
    RegionName,
    Served,
    as_json,
    example,
    us,
)
from app.models.rules import Kind, MagnitudeClass
from app.rules import firings, history

router = APIRouter(tags=["Rules"], route_class=CachedRoute)


@router.get("/v1/rules/fired", response_model=firings.FiredRules)
def list_fired_rules(
    service: Served, region: RegionName = None, at: At = None, known_at: KnownAt = None
) -> Response:
    """The forecasting rules that fire, and why. An empty list is not an all-clear."""
    return as_json(firings.fired_rules(service, region, us(at), us(known_at)))


@router.get("/v1/rules")
def list_rules(
    service: Served,
    region: RegionName = None,
    at: At = None,
    kind: Kind | None = None,
    magnitude_class: Annotated[MagnitudeClass | None, Query(alias="class")] = None,
) -> firings.RuleList:
    """Every rule with its held-out record, also those that do not qualify to fire."""
    return firings.listed(service, region, us(at), kind, magnitude_class)


@router.get("/v1/rules/{id}")
def get_rule(
    service: Served,
    id: Annotated[str, Path(openapi_examples=example("next_hour-1"))],
    region: RegionName = None,
    at: At = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> history.RuleHistory:
    """A rule with the past hours at which its conditions held, and what followed each."""
    return history.history(service, id, region, us(at), cursor, limit)


@router.get("/v1/events/{id:path}/rules")
def list_event_rules(
    service: Served,
    id: EventId,
    region: Annotated[str | None, Query(description="Default: the one that contains it.")] = None,
) -> firings.EventRules:
    """The descriptive rules that this event matched. They are not a forecast."""
    return firings.of_event(service, id, region)
