"""What a webhook receives."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer
from pydantic.config import JsonDict

from app.alerts.conditions import Condition
from app.alerts.crossings import Reason
from app.forecasts.schemas import ForecastAnswer, Quake
from app.track_record import grounds

# Its event and forecast are cut short.
_EXAMPLE: JsonDict = {
    "type": "forecast.alert",
    "timestamp": "2016-10-26T19:18:09Z",
    "data": {
        "subscription": "sub_9cee4d22b5a1dcfb",
        "region": "italy",
        "condition": {"magnitude": 4.0, "probability": 0.1},
        "probability": 0.9,
        "reason": "escalation",
        "previous_probability": 0.5,
        "event": {"id": "a1", "magnitude": 6.1, "advisory": "v1/events/a1/advisory?region=italy"},
        "forecast": {"summary": "...", "data": {"status": "current", "origin": "replay"}},
    },
}


class Subject(BaseModel):
    subscription: str


class Report(Subject):
    region: str
    condition: Condition = Field(description="With only the members that were given.")
    probability: float | None = Field(None, description="The present chance. Absent for a rule.")
    forecast: ForecastAnswer = Field(
        description="For the condition's window and circle, as of now."
    )

    @model_serializer(mode="wrap")
    def _as_given(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        members = serialize(self) | {"condition": self.condition.model_dump(exclude_none=True)}
        return {k: v for k, v in members.items() if k != "probability" or v is not None}


class Alert(Report):
    reason: Reason
    previous_probability: float | None = Field(description="What an escalation has risen from.")
    event: Quake | None = Field(
        description="The earthquake behind the alert, with the path of its `advisory`. Null if "
        "only the passing of time brought it about."
    )


class Retraction(Report):
    retracts: str = Field(description="The `webhook-id` of the alert that no longer stands.")
    reason: grounds.Reason
    event_id: str = Field(description="Of the event that was withdrawn or much revised.")


class Message(BaseModel):
    timestamp: datetime = Field(description="When it was queued. A retry may come much later.")


class AlertMessage(Message):
    type: Literal["forecast.alert"] = "forecast.alert"
    data: Alert

    model_config = {"json_schema_extra": {"examples": [_EXAMPLE]}}


class RetractionMessage(Message):
    type: Literal["forecast.retraction"] = "forecast.retraction"
    data: Retraction


class TrialMessage(Message):
    type: Literal["test"] = "test"
    data: Subject
