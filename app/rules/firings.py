"""A region's rules: which fire, when each has fired before, and which describe an event."""

import math
from copy import deepcopy
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.errors import NotFound
from app.events import listing
from app.forecasts import answers, region_cache
from app.forecasts.answers import Data
from app.forecasts.region_cache import Region
from app.formats.event import Event
from app.http import paging
from app.models.manifest import Manifest
from app.models.rules import FiredRule, Kind, MagnitudeClass, Rule, Tally, fired
from app.models.trials import Trials
from app.regions import registry
from app.seismology.indicators import named
from app.seismology.times import to_datetime, to_us
from app.service import Service

Period = Literal["mined", "held_out", "since_fit"]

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


class Firing(BaseModel):
    """A whole hour at which the conditions held; for a descriptive rule, a mainshock."""

    time: datetime
    values: dict[str, float]
    outcome: Literal["hit", "miss", "pending"]
    magnitude: float | None = Field(description="What followed. Null if pending, or if no event.")
    period: Period


class RuleHistory(Rule):
    region: str
    bundle: str
    since_fit: Tally = Field(description="On the events stored here, from the end of the fit on.")
    firings: list[Firing] = Field(description="Newest first, back to the start of the fit.")
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")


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


def history(
    service: Service,
    rule_id: str,
    name: str | None,
    at_us: int | None,
    cursor: str | None,
    limit: int,
) -> RuleHistory:
    """A rule's firings before `at_us`, worked out afresh from the events as they now stand."""
    end_us, last = answers.window_start(service, at_us), paging.position(cursor)
    with region_cache.view(service, name) as region:
        rule, manifest = _find(region, rule_id), region.bundle.manifest
        indicators = deepcopy(region.forecaster.indicators)  # so that forecasts need not wait
        coverage = deepcopy(region.forecaster.coverage)
    first_us = int(indicators.catalog.time_us.min(initial=end_us))
    span = manifest.span
    start_us, fitted_us = (to_us(span.start), to_us(span.end)) if span else (first_us, first_us)
    trials = Trials.of(rule.kind, indicators, start_us, end_us)
    if rule.kind != "descriptive":  # a hole in the record is not a run of quiet hours
        is_fresh = coverage.heard_until_us(trials.time_us) == trials.time_us
        trials = trials[is_fresh & ~coverage.unobserved(trials.time_us, 1, end_us)]
    met, settled = trials.meeting(rule.conditions), trials.settled_us <= end_us
    hit = trials.in_class(rule.magnitude_from, rule.magnitude_below)

    def firing(row: int) -> Firing:
        time, magnitude = to_datetime(trials.time_us[row]), trials.magnitude[row]
        return Firing(
            time=time,
            values=FiredRule.of(rule, trials.readings(row)).values,
            outcome="pending" if not settled[row] else "hit" if hit[row] else "miss",
            magnitude=magnitude if settled[row] and not math.isnan(magnitude) else None,
            period=_period(manifest, time),
        )

    rows = np.flatnonzero(met & (trials.time_us < (last[0] if last else end_us)))[::-1]
    following = (
        paging.cursor_at(int(trials.time_us[rows[limit - 1]]), "") if len(rows) > limit else None
    )
    later = settled & (trials.time_us >= fitted_us)
    return RuleHistory(
        **vars(rule),
        region=region.name,
        bundle=region.bundle.id,
        since_fit=Tally.of_trials(met[later], hit[later]),
        firings=[firing(row) for row in rows[:limit]],
        next=following,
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


def _find(region: Region, rule_id: str) -> Rule:
    rules = {rule.id: rule for rule in region.forecaster.rules}
    if rule_id not in rules:
        raise NotFound(f"region {region.name!r} has no rule {rule_id!r}; /v1/rules lists them")
    return rules[rule_id]


def _period(manifest: Manifest, time: datetime) -> Period:
    if manifest.span is None or time >= manifest.span.end:
        return "since_fit"
    return "held_out" if manifest.held_out and time >= manifest.held_out.start else "mined"


def _region_of(service: Service, event: Event) -> str | None:
    """The region that contains the event, if just one does."""
    names = [name for name, r in registry.active(service).items() if r.area.holds([event])[0]]
    return names[0] if len(names) == 1 else None
