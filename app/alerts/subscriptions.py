"""Subscriptions: a region, a condition on its forecast, and a webhook to call."""

import secrets
from functools import lru_cache

import orjson

from app.alerts import deliveries, store, webhooks
from app.alerts.conditions import CLASSES, Condition, statement
from app.alerts.payloads import Subject, TrialMessage
from app.alerts.state import State
from app.alerts.store import Delivery, Subscription
from app.errors import Conflict, InvalidInput, NotFound, NotReady
from app.regions import registry
from app.regions.record import RegionRecord
from app.seismology.area import Area, Circle
from app.seismology.times import to_datetime
from app.service import Service
from app.track_record.terms import terms

MAX_SUBSCRIPTIONS = 1000


def subscribe(service: Service, region: str | None, condition: Condition, url: str) -> Subscription:
    record, rule = registry.find(service, region), None
    if condition.rule not in (None, *CLASSES):
        named = (each for each in terms(service, record).rules if each.id == condition.rule)
        rule = next((orjson.dumps(statement(each)).decode() for each in named), None)
    if problem := why_not(service, record, condition, rule):
        raise InvalidInput(f"condition.{problem}")
    webhooks.checked_addresses(url, service.settings.webhook_allow)
    with service.database.write(only_events=True) as write:
        if len(store.all_subscriptions(write.connection)) >= MAX_SUBSCRIPTIONS:
            raise Conflict(f"there are already {MAX_SUBSCRIPTIONS} subscriptions; delete one")
        subscription = Subscription(
            id="sub_" + secrets.token_hex(8),
            region=record.name,
            condition=condition.model_dump_json(),
            url=url,
            secret=webhooks.new_secret(),
            created_us=write.now_us,
            enabled=True,
            version=write.version,
            rule=rule,
            state=State().model_dump_json(),
        )
        store.add_subscription(write, subscription)
    return subscription


def every(service: Service) -> list[Subscription]:
    with service.database.read() as connection:
        return store.all_subscriptions(connection)


def find(service: Service, name: str) -> Subscription:
    with service.database.read() as connection:
        if subscription := store.subscription(connection, name):
            return subscription
    raise NotFound(f"there is no subscription {name!r}")


def unsubscribe(service: Service, name: str) -> None:
    with service.database.write(only_events=True) as write:
        store.remove_subscription(write, find(service, name).id)


def send_test(service: Service, name: str) -> Delivery:
    message = TrialMessage(timestamp=to_datetime(service.clock()), data=Subject(subscription=name))
    with service.database.write(only_events=True) as write:
        delivery = deliveries.new(find(service, name), message)
        store.add_delivery(write, delivery)
    return delivery


def latest_deliveries(service: Service, name: str, limit: int) -> list[Delivery]:
    subscription = find(service, name)
    with service.database.read() as connection:
        return store.deliveries_of(connection, subscription.id, limit)


def problem(service: Service, subscription: Subscription) -> str | None:
    """Why a subscription cannot fire as things stand."""
    if not subscription.enabled:
        return "the webhook answered 410 Gone"
    if not (record := registry.active(service).get(subscription.region)):
        return "the region has been removed"
    condition = Condition.model_validate_json(subscription.condition)
    try:
        registry.models(service, record)
        return why_not(service, record, condition, subscription.rule) or _waiting(record)
    except NotReady as error:
        return str(error)


def why_not(
    service: Service, region: RegionRecord, condition: Condition, rule: str | None
) -> str | None:
    """Why a region cannot judge a condition. `rule` is the one that its id named on subscribing."""
    if condition.magnitude is not None and region.has_mc and condition.magnitude < region.mc:
        return f"magnitude: the region is forecast from M{region.mc:g} up"
    if (circle := condition.question[1]) and not _overlaps(region.area, circle):
        return f"radius_km: the circle lies outside region {region.name!r}"
    if condition.rule is None or (condition.rule in CLASSES and not region.has_mc):
        return None
    able, subscribed = terms(service, region).rules, orjson.loads(rule or "null")
    if any(condition.names(each, subscribed) for each in able):
        return None
    if subscribed:
        return f"rule: the region no longer has the rule that {condition.rule!r} named"
    ids = ", ".join(each.id for each in able) or "none"
    return f"rule: {condition.rule!r} names no rule that can fire; those that can: {ids}"


def _waiting(region: RegionRecord) -> str | None:
    return None if region.has_mc else "the region is still waiting for events to find its Mc from"


@lru_cache(MAX_SUBSCRIPTIONS)
def _overlaps(area: Area, circle: Circle) -> bool:
    return area.share_of(circle) > 0
