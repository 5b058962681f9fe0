"""A forecast on record, and the mark that it gets when an event behind it proves wrong."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from app.advisories.schemas import Advisory
from app.forecasts.schemas import Chance, ForecastAnswer, Magnitudes
from app.seismology.times import to_datetime
from app.track_record import store
from app.track_record.grounds import Change, Changes, Reason
from app.track_record.store import Figures, Selection

Trigger = Literal["hourly", "event", "daily", "advisory", "correction"]


class Output(BaseModel):
    magnitude: Magnitudes
    probabilities: list[Chance]


class Superseded(BaseModel):
    """An event that the record rests on has since been withdrawn or much revised."""

    reason: Reason
    event: str
    at: datetime = Field(description="When that was received.")
    correction: int | None = Field(
        description="The record that corrects it. One whose window was over gets none."
    )


class Record(ForecastAnswer):
    """A forecast as it was issued, with the members that forecasts then had. It never changes."""

    id: int
    issued_at: datetime = Field(description="Give it as `known_at` to work the forecast out again.")
    trigger: Trigger
    event: str | None = Field(description="The id of the event that it was issued for.")
    corrects: list[int] = Field(description="The records that a correction replaces.")
    features: dict[str, float | None]
    network_inputs: dict[str, float] = Field({}, description="Only version 0.1.0 had any.")
    outputs: dict[str, Output] = Field(description="Of each model that gives probabilities.")
    advisory: Advisory | None = Field(description="The whole one, of which this is a window.")


class MarkedRecord(Record):
    superseded: Superseded | None = Field(None, description="Absent while the record stands.")


def changes(
    connection: Connection, selection: Selection, open_us: int | None = None
) -> dict[tuple[str, int, int], Change]:
    """By a record's region, start and sequence, the last change to an event that it rests on."""
    known = Changes(connection, selection.known_us)
    found = [
        ((ground.region, ground.start_us, ground.sequence), change)
        for ground in store.shaken(connection, selection, open_us)
        if (change := known.since(ground.event_id, ground.version))
    ]
    return dict(sorted(found, key=lambda pair: pair[1].sequence))


def marks(connection: Connection, rows: Sequence[Figures]) -> dict[int, Superseded]:
    """Of those among the records that are superseded, by sequence."""
    if not rows:
        return {}
    starts_us = [row.start_us for row in rows]
    found = changes(connection, Selection(None, min(starts_us), max(starts_us) + 1))
    return {
        row.sequence: Superseded(
            reason=change.reason,
            event=change.event_id,
            at=to_datetime(change.received_us),
            correction=correction(connection, row, change),
        )
        for row in rows
        if (change := found.get(row[:3]))
    }


def correction(connection: Connection, row: Figures, change: Change) -> int | None:
    """The first correction for the record's place and length of window that knew of the change."""
    selection = Selection(row.region, row.start_us, row.end_us + 1, ["correction"], row.hours)
    later = store.page(connection, selection)
    knowing = (each for each in later if each.version >= change.sequence)
    return next((each.sequence for each in knowing if each.circle == row.circle), None)
