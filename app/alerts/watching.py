"""Judging each subscription on the present forecast, and queuing its alerts and retractions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import orjson

from app.alerts import deliveries, store, subscriptions
from app.alerts.conditions import Condition
from app.alerts.crossings import Cause, Crossing, Reading, Reason
from app.alerts.payloads import Alert, AlertMessage, Retraction, RetractionMessage
from app.alerts.situation import Situation
from app.alerts.state import State, Told
from app.alerts.store import Delivery, Subscription
from app.jobs import each_apart
from app.regions import registry
from app.seismology.area import Circle
from app.seismology.times import MINUTE_US, to_datetime
from app.service import Service
from app.track_record.grounds import Change, Changes

# With no news, a forecast other than the region's next hour is looked at again after this long.
REVIEW_US = MINUTE_US
REVIEWS_AT_ONCE = 20
STORED_AT_ONCE = 20  # so that the first alerts of many need not wait for the last

_condition = lru_cache(subscriptions.MAX_SUBSCRIPTIONS)(Condition.model_validate_json)
_state = lru_cache(2 * subscriptions.MAX_SUBSCRIPTIONS)(State.model_validate_json)


class _Reviewed(dict[str, dict[tuple[int, Circle | None], int]]):
    """By region, when the forecast for each window and circle was last judged."""


@dataclass(frozen=True)
class _Watch:
    """A subscription with what has happened since it was last judged."""

    stored: Subscription
    condition: Condition
    state: State
    since: int
    cause: Cause
    retracted: dict[Told, Change]

    @property
    def is_urgent(self) -> bool:
        return self.cause is Cause.RECENT_EVENT or bool(self.retracted)

    @property
    def is_outdated(self) -> bool:
        """Its phase may be wrong, though no alert can be due."""
        return self.cause is Cause.HISTORY or self.state.changed_us is None


class _Update(NamedTuple):
    watch: _Watch
    state: State
    messages: Sequence[Delivery] = ()


def watch(service: Service) -> None:
    ready, by_region = registry.ready(service), defaultdict(list)
    for subscription in subscriptions.every(service):
        if subscription.enabled and subscription.region in ready:
            by_region[subscription.region].append(subscription)
    each_apart(partial(_watch_region, service, *each) for each in by_region.items())


def _watch_region(service: Service, name: str, stored: list[Subscription]) -> None:
    now = Situation(service, name)
    watches = _watches(service, now, stored)
    urgent = [each for each in watches if each.is_urgent]
    urgent.sort(key=lambda each: each.condition.radius_km is not None)
    for first in range(0, len(urgent), STORED_AT_ONCE):
        batch = urgent[first : first + STORED_AT_ONCE]
        _store(service, now, [_judged(service, now, each) for each in batch])

    due = _due_for_review(service, now, watches)
    others = [
        _judged(service, now, each) if is_due else _Update(each, each.state)
        for each in watches
        for is_due in [each.condition.question in due]
        if not each.is_urgent and (is_due or not each.is_outdated)
    ]
    _store(service, now, others)


def _watches(service: Service, now: Situation, stored: list[Subscription]) -> list[_Watch]:
    states = [_state(each.state).as_of(each.version, now.now_us) for each in stored]
    with service.database.read() as connection:
        changes = Changes(connection, until_version=now.version)
        retracted = [
            {
                told: change
                for told in state.retractable(now.now_us)
                for event_id in told.event_ids
                if (change := changes.since(event_id, told.version)) and not change.only_grew
            }
            for state, _ in states
        ]
    return [
        _Watch(each, condition, state, since, now.cause(condition.question[1], since), gone)
        for each, (state, since), gone in zip(stored, states, retracted, strict=True)
        for condition in [_condition(each.condition)]
    ]


def _due_for_review(
    service: Service, now: Situation, watches: list[_Watch]
) -> set[tuple[int, Circle | None]]:
    reviewed = service.state(_Reviewed)
    last = reviewed.get(now.region.name, {})
    times_us = {each.condition.question: last.get(each.condition.question, 0) for each in watches}
    times_us |= {each.condition.question: 0 for each in watches if each.is_outdated}
    overdue = [each for each, then_us in times_us.items() if abs(now.now_us - then_us) >= REVIEW_US]
    due = sorted(overdue, key=times_us.__getitem__)[:REVIEWS_AT_ONCE]
    reviewed[now.region.name] = times_us | dict.fromkeys(due, now.now_us)
    return {(1, None), *due}


def _judged(service: Service, now: Situation, watch: _Watch) -> _Update:
    if subscriptions.why_not(service, now.region, watch.condition, watch.stored.rule):
        return _Update(watch, watch.state.model_copy(update={"crossing": Crossing()}))
    reading = _reading(now, watch)
    state, reason = watch.state.step(reading, watch.retracted, now.now_us)
    if not (reason or watch.retracted):
        return _Update(watch, state)

    stored, question = watch.stored, watch.condition.question
    report: dict[str, Any] = {
        "subscription": stored.id,
        "region": stored.region,
        "condition": watch.condition,
        "probability": None if watch.condition.rule else reading.probability,
        "forecast": now.answer(*question),
    }
    timestamp, messages = to_datetime(now.now_us), []
    for told, change in watch.retracted.items():
        why = {"retracts": told.delivery_id, "reason": change.reason, "event_id": change.event_id}
        retraction = RetractionMessage(timestamp=timestamp, data=Retraction(**report | why))
        messages.append(deliveries.new(stored, retraction))
    if reason:
        behind = now.behind(*question)
        is_rise = reason is Reason.ESCALATION and not watch.condition.rule
        alert = Alert(
            **report,
            reason=reason,
            previous_probability=watch.state.crossing.told if is_rise else None,
            event=next(iter(behind), None),
        )
        messages.append(deliveries.new(stored, AlertMessage(timestamp=timestamp, data=alert)))
        told = Told(
            delivery_id=messages[-1].id,
            at_us=now.now_us,
            probability=reading.probability,
            magnitude=reading.magnitude,
            event_ids=tuple(each.id for each in behind),
            version=now.version,
        )
        state = state.telling(told)
    return _Update(watch, state, messages)


def _reading(now: Situation, watch: _Watch) -> Reading:
    """A rule follows the chance of a large event, and its level is that chance when it fires."""
    condition, (hours, circle) = watch.condition, watch.condition.question
    if condition.magnitude is None or condition.probability is None:
        subscribed = orjson.loads(watch.stored.rule or "null")
        holds = any(condition.names(rule, subscribed) for rule in now.fired)
        probability = level = now.probability(now.large, hours, circle)
    else:
        probability = now.probability(condition.magnitude, hours, circle)
        holds, level = probability > condition.probability, condition.probability
    behind = now.behind(hours, circle) if holds else []
    return Reading(
        holds=holds,
        probability=probability,
        level=level,
        cause=Cause.HISTORY if watch.cause is Cause.TIME and now.is_stale else watch.cause,
        magnitude=behind[0].magnitude if behind else None,
        new_magnitude=now.large_news(circle, watch.since),
    )


def _store(service: Service, now: Situation, judged: list[_Update]) -> None:
    """Those whose state stays only move on to a later version, many in one statement."""
    updates, passed = [], defaultdict(list)
    for update in judged:
        stored = update.watch.stored
        if update.state != _state(stored.state) or update.state.changed_us is None:
            updates.append(update)
        elif (version := now.dealt_with(update.watch.since)) != stored.version:
            passed[stored.version, version].append(stored.id)
    if not (updates or passed):
        return
    with service.database.write(only_events=True) as write:
        for versions, names in passed.items():
            store.advance_subscriptions(write, names, *versions)
        for watch, state, messages in updates:
            stamped = state.stamped(watch.state, watch.since, now.now_us).model_dump_json()
            if store.update_subscription(write, watch.stored, stamped, now.dealt_with(watch.since)):
                for told in watch.retracted if messages else ():
                    deliveries.call_off(write, told.delivery_id)
                for message in messages:
                    store.add_delivery(write, message)
