"""Subscriptions to alerts. Reading them needs the key too, since a webhook's URL may be secret."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

import orjson
from fastapi import APIRouter, Depends, Header, Path
from pydantic import BaseModel, Field

from app.alerts import subscriptions
from app.alerts.conditions import Condition
from app.alerts.crossings import Phase
from app.alerts.payloads import AlertMessage, RetractionMessage, TrialMessage
from app.alerts.state import State
from app.alerts.store import Delivery, Subscription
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
                },
                {
                    "condition": {
                        "magnitude": 5,
                        "probability": 0.02,
                        "hours": 24,
                        "latitude": 42.56,
                        "longitude": 13.34,
                        "radius_km": 30,
                    },
                    "url": "https://example.org/dam",
                },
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
                "phase": State.model_validate_json(subscription.state).crossing.phase,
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
    """Have a webhook called when a chance rises above a level, or a rule fires.

    A subscription's `phase` is `armed` while the condition is false: an alert follows when it
    turns true. It is `held` if the condition is true but no recent event made it so: an alert
    follows the next event. It is `fired` after an alert: another follows only if the chance rises
    well above what was told. Under **Webhooks**, below, is what arrives and how to verify it.
    """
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


def _signed(
    webhook_id: Annotated[str, Header(description="The same in every attempt: drop repeats.")],
    webhook_timestamp: Annotated[int, Header(description="Of this attempt, in Unix seconds.")],
    webhook_signature: Annotated[str, Header(description="`v1,` and the signature in base64.")],
) -> None:
    """The headers of Standard Webhooks."""


# Never served: these describe, in the API's reference, the calls that subscribers receive.
calls = APIRouter(
    tags=["Alerts"],
    dependencies=[Depends(_signed)],
    responses={
        410: {"description": "Ends the subscription's deliveries."},
        "default": {"description": "The delivery is tried again later."},
    },
)


@calls.post("forecast.alert", status_code=204, response_description="Any 2xx is success.")
def alert(message: AlertMessage) -> None:
    """A condition has turned true, or its chance has risen well above what was last told.

    To verify a delivery, decode the part of the subscription's `secret` after `whsec_` from base64.
    With that key, compute the HMAC-SHA256 of `{webhook-id}.{webhook-timestamp}.{body}`, and compare
    its base64 with the signature. Refuse a timestamp that is over five minutes off. In Python,
    `standardwebhooks.Webhook(secret).verify(body, headers)` does all of this.
    """


@calls.post("forecast.retraction", status_code=204, response_description="Any 2xx is success.")
def retraction(message: RetractionMessage) -> None:
    """The event behind an alert was withdrawn or much revised. It is not an all-clear."""


@calls.post("test", status_code=204, response_description="Any 2xx is success.")
def trial(message: TrialMessage) -> None:
    """Sent on request, to try a receiver out."""
