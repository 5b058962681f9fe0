"""What a webhook receives."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from app.alerts.conditions import Condition
from app.alerts.crossings import Reason
from app.forecasts.schemas import ForecastAnswer, Quake
from app.track_record import grounds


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


class RetractionMessage(Message):
    type: Literal["forecast.retraction"] = "forecast.retraction"
    data: Retraction


class TrialMessage(Message):
    type: Literal["test"] = "test"
    data: Subject
