"""Subscriptions to alerts. Reading them needs the key too, since a webhook's URL may be secret."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

import orjson
from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from app.alerts import subscriptions
from app.alerts.crossings import Phase
from app.alerts.store import Delivery, Subscription
from app.alerts.subscriptions import Condition
from app.formats.event import NO_NUL
from app.http.dependencies import Limit, Served
from app.seismology.times import to_datetime
from app.service import Service

router = APIRouter(tags=["Alerts"])

SubscriptionId = Annotated[str, Path(max_length=64, pattern=NO_NUL)]


class SubscriptionRequest(BaseModel):
    region: str | None = Field(None, description="May be left out when there is only one.")
    condition: Condition
    url: str = Field(max_length=2000, description="The webhook.")

    model_config = {
        "extra": "forbid",
        "json_schema_extra": {
            "examples": [
                {
                    "condition": {"magnitude": 4, "probability": 0.1},
                    "url": "https://example.org/quakecast",
                }
            ]
        },
    }


class SubscriptionAnswer(BaseModel):
    id: str
    region: str
    condition: Condition
    url: str
    created_at: datetime
    phase: Phase
    problem: str | None = Field(description="Why it cannot fire as things stand.")

    @classmethod
    def of(cls, service: Service, subscription: Subscription) -> Self:
        return cls.model_validate(
            subscription._asdict()
            | {
                "condition": orjson.loads(subscription.condition),
                "created_at": to_datetime(subscription.created_us),
                "problem": subscriptions.problem(service, subscription),
            }
        )


class NewSubscription(SubscriptionAnswer):
    secret: str = Field(description="Verifies the signatures. It is shown only this once.")


class Subscriptions(BaseModel):
    subscriptions: list[SubscriptionAnswer]


class DeliveryAnswer(BaseModel):
    id: str = Field(description="The `webhook-id` of every attempt.")
    status: Literal["pending", "sending", "delivered", "failed"]
    attempts: int
    result: str | None = Field(description="How the last attempt went.")
    next_attempt: datetime | None
    payload: dict[str, Any]

    @classmethod
    def of(cls, delivery: Delivery) -> Self:
        due = None if delivery.due_us is None else to_datetime(delivery.due_us)
        more = {"next_attempt": due, "payload": orjson.loads(delivery.body)}
        return cls.model_validate(delivery._asdict() | more)


class Deliveries(BaseModel):
    deliveries: list[DeliveryAnswer]


@router.post("/v1/subscriptions", status_code=201)
def subscribe(service: Served, request: SubscriptionRequest) -> NewSubscription:
    """Have a webhook called each time that a condition on the next hour turns true."""
    created = subscriptions.subscribe(service, request.region, request.condition, request.url)
    return NewSubscription.of(service, created)


@router.get("/v1/subscriptions")
def list_subscriptions(service: Served) -> Subscriptions:
    """Every subscription, oldest first."""
    found = subscriptions.every(service)
    return Subscriptions(subscriptions=[SubscriptionAnswer.of(service, each) for each in found])


@router.get("/v1/subscriptions/{id}")
def get_subscription(service: Served, id: SubscriptionId) -> SubscriptionAnswer:
    """One subscription, without its secret."""
    return SubscriptionAnswer.of(service, subscriptions.find(service, id))


@router.delete("/v1/subscriptions/{id}", status_code=204)
def unsubscribe(service: Served, id: SubscriptionId) -> None:
    """Remove a subscription with its deliveries, sent or not."""
    subscriptions.unsubscribe(service, id)


@router.post("/v1/subscriptions/{id}/test", status_code=202)
def test_subscription(service: Served, id: SubscriptionId) -> DeliveryAnswer:
    """Queue a delivery of the type `test`."""
    return DeliveryAnswer.of(subscriptions.send_test(service, id))


@router.get("/v1/subscriptions/{id}/deliveries")
def list_deliveries(service: Served, id: SubscriptionId, limit: Limit = 100) -> Deliveries:
    """The latest deliveries, newest first."""
    found = subscriptions.latest_deliveries(service, id, limit)
    return Deliveries(deliveries=[DeliveryAnswer.of(each) for each in found])
