"""Subscriptions: a region, a condition on its next-hour forecast, and a webhook to call."""

import secrets
from dataclasses import asdict
from typing import Self

from pydantic import BaseModel, Field, model_validator

from app.alerts import deliveries, store, webhooks
from app.alerts.crossings import Crossing
from app.alerts.store import Delivery, Subscription
from app.errors import Conflict, InvalidInput, NotFound, NotReady
from app.models.rules import Rule
from app.regions import registry
from app.regions.record import RegionRecord
from app.service import Service

MAX_SUBSCRIPTIONS = 1000


class Condition(BaseModel, extra="forbid", allow_inf_nan=False):
    """Either `magnitude` and `probability`, or `rule`."""

    magnitude: float | None = Field(None, le=10, description="P(M >= this) in the next hour...")
    probability: float | None = Field(None, gt=0, lt=1, description="...rises above this.")
    rule: str | None = Field(
        None,
        description="A rule's id; or `small`, `medium`, `large` or `any` for any such "
        "next-hour rule, which still means the same after a refit.",
    )

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = [value is not None for value in (self.magnitude, self.probability, self.rule)]
        if given not in ([True, True, False], [False, False, True]):
            raise ValueError("give either magnitude and probability, or rule")
        return self

    def names(self, rule: Rule) -> bool:
        by_class = rule.kind == "next_hour" and self.rule in ("any", rule.magnitude_class)
        return by_class or self.rule == rule.id

    def problem(self, service: Service, region: RegionRecord) -> str | None:
        """Why this region cannot judge the condition."""
        if self.magnitude is not None and region.has_mc and self.magnitude < region.mc:
            return f"magnitude: the region is forecast from M{region.mc:g} up"
        if self.rule is None:
            return None
        able = [rule for rule in registry.models(service, region).rules if rule.qualifies]
        if not any(map(self.names, able)):
            ids = ", ".join(rule.id for rule in able) or "none"
            return f"rule: {self.rule!r} names no rule that can fire; those that can: {ids}"
        return None


def subscribe(service: Service, region: str | None, condition: Condition, url: str) -> Subscription:
    record = registry.find(service, region)
    if problem := condition.problem(service, record):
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
            **asdict(Crossing()),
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
    with service.database.write(only_events=True) as write:
        return deliveries.enqueue(
            write, find(service, name), "test", {"subscription": name}, service.clock()
        )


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
        return condition.problem(service, record)
    except NotReady as error:
        return str(error)
