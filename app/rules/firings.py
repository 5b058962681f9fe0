"""A region's rules: which fire, and which describe an event."""

from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.events import listing
from app.forecasts import answers, region_cache
from app.forecasts.answers import Data
from app.forecasts.region_cache import Region
from app.formats.event import Event
from app.models.rules import FiredRule, Kind, MagnitudeClass, Rule, fired
from app.models.trials import Trials
from app.regions import registry
from app.seismology.indicators import named
from app.seismology.times import to_datetime
from app.service import Service

NOT_A_FORECAST = (
    "These rules describe the event and are not a forecast: their change of the b-value is "
    "computed from the event's own magnitude."
)
NOT_A_MAINSHOCK = "The rules describe mainshocks, and this is an aftershock of an earlier event."
NOT_COUNTED = (
    "The region does not count this event: it is outside the area, below Mc, withdrawn, a "
    "duplicate or not an earthquake."
)


class ListedRule(Rule):
    fired: bool = Field(description="Whether it fires at `at`.")


class RuleList(BaseModel):
    region: str
    bundle: str
    at: datetime
    rules: list[ListedRule]


class FiredRules(BaseModel):
    region: str
    bundle: str
    at: datetime
    rules: list[FiredRule]
    data: Data


class MatchedRule(FiredRule):
    hit: bool = Field(description="Whether the event's magnitude is in the rule's class.")


class EventRules(BaseModel):
    event: str
    region: str
    bundle: str
    is_forecast: Literal[False] = False
    note: str
    rules: list[MatchedRule]


def listed(
    service: Service,
    name: str | None,
    at_us: int | None,
    kind: Kind | None,
    magnitude_class: MagnitudeClass | None,
) -> RuleList:
    start_us = answers.window_start(service, at_us)
    with region_cache.view(service, name) as region:
        firing = {rule.id for rule in _fired(region, start_us)}
    rules = [
        ListedRule(**vars(rule), fired=rule.id in firing)
        for rule in region.forecaster.rules
        if kind in (None, rule.kind) and magnitude_class in (None, rule.magnitude_class)
    ]
    at = to_datetime(start_us)
    return RuleList(region=region.name, bundle=region.bundle.id, at=at, rules=rules)


def fired_rules(
    service: Service, name: str | None, at_us: int | None, known_us: int | None
) -> FiredRules:
    start_us = answers.window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        return FiredRules(
            region=region.name,
            bundle=region.bundle.id,
            at=to_datetime(start_us),
            rules=_fired(region, start_us),
            data=answers.data(service, region, start_us),
        )


def of_event(service: Service, event_id: str, name: str | None) -> EventRules:
    revision = listing.history(service, event_id)[-1]
    event, note, matched = revision.event, NOT_COUNTED, []
    with region_cache.view(service, name or _region_of(service, event)) as region:
        indicators = region.forecaster.indicators
        moment = indicators.catalog.between(event.time_us, event.time_us + 1)
        here = (moment.latitude == event.latitude) & (moment.longitude == event.longitude)
        if here.any() and not (revision.withdrawn or revision.duplicate_of):
            mainshocks = Trials.of("descriptive", indicators, event.time_us, event.time_us + 1)
            own = mainshocks[np.isin(mainshocks.magnitude, moment.magnitude[here])]
            note = NOT_A_FORECAST if len(own.time_us) else NOT_A_MAINSHOCK
            matched = [
                MatchedRule(
                    **vars(FiredRule.of(rule, own.readings(0))),
                    hit=bool(own.in_class(rule.magnitude_from, rule.magnitude_below)[0]),
                )
                for rule in region.forecaster.rules
                if rule.kind == "descriptive" and own.meeting(rule.conditions).any()
            ]
    bundle = region.bundle.id
    return EventRules(event=event.id, region=region.name, bundle=bundle, note=note, rules=matched)


def _fired(region: Region, start_us: int) -> list[FiredRule]:
    values = named(region.forecaster.indicators.at([start_us])[0])
    return fired(region.forecaster.rules, values)


def _region_of(service: Service, event: Event) -> str | None:
    """The region that contains the event, if just one does."""
    names = [name for name, r in registry.active(service).items() if r.area.holds([event])[0]]
    return names[0] if len(names) == 1 else None
