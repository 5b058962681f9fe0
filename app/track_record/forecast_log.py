"""Reading the log: whole records, and their main figures as a timeline or a table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal

import numpy as np
import orjson
import polars as pl
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from app.errors import InvalidInput, NotFound
from app.formats.event import MAX_CLOCK_SKEW_US
from app.formats.writers import iso_time, safe_csv
from app.http import paging
from app.regions import registry
from app.seismology.arrays import Floats
from app.seismology.times import HOUR_US, SECOND_US, to_us
from app.seismology.windows import thresholds
from app.service import Service
from app.track_record import figures, records, store
from app.track_record.records import Superseded, Trigger
from app.track_record.store import Figures, Selection

MAX_RECORDS = 1000  # whole ones, in a page
ROWS_AT_ONCE = 2000


class Timeline(BaseModel):
    """Issued forecasts as columns, oldest first. Each covers the hour from its start."""

    region: str
    truncated: bool = Field(description=f"Whether only the last {paging.MAX_PAGE:,} are given.")
    id: list[int]
    start: list[str]
    trigger: list[Trigger]
    status: list[str]
    superseded: list[bool] = Field(description="Its event was later withdrawn or much revised.")
    median: list[float]
    p05: list[float]
    p95: list[float]
    magnitudes: list[float]
    probabilities: list[list[float | None]] = Field(
        description="A column for each of `magnitudes`; null where a record had another Mc."
    )


def region_name(service: Service, name: str | None) -> str:
    """A region that is served, or one that was and has left records."""
    if name is not None and "\0" not in name:
        with service.database.read() as connection:
            if store.page(connection, Selection(name), limit=1):
                return name
    return registry.find(service, name).name


def select(
    service: Service,
    name: str | None,
    start_us: int | None,
    end_us: int | None,
    trigger: Trigger | Literal["all"] | None = None,
    hours: int | None = None,
) -> Selection:
    """With neither `trigger` nor `hours`, the records for a whole region's next hour.

    With no `end_us`, it leaves out any that a fast clock has dated in the future.
    """
    is_default = trigger is None and hours is None
    return Selection(
        region=None if name is None else region_name(service, name),
        start_us=start_us,
        end_us=service.clock() + SECOND_US + MAX_CLOCK_SKEW_US if end_us is None else end_us,
        triggers=None if trigger is None or trigger == "all" else [trigger],
        hours=1 if is_default else hours,
        whole_region=is_default,
    )


def page(
    service: Service, selection: Selection, cursor: str | None, limit: int
) -> tuple[list[bytes], str | None]:
    """Up to `limit` records as JSON, and the cursor of the next page if there is one."""
    limit = min(limit, MAX_RECORDS)
    with service.database.read() as connection:
        rows = store.page(connection, selection, _position(cursor), limit + 1)
        documents = store.documents(connection, [row.sequence for row in rows[:limit]])
        marks = records.marks(connection, rows[:limit])
    documents = [_marked(d, marks.get(r.sequence)) for r, d in zip(rows, documents, strict=False)]
    if len(rows) <= limit:
        return documents, None
    return documents, paging.cursor_at(rows[limit - 1].start_us, str(rows[limit - 1].sequence))


def document(service: Service, record_id: int) -> bytes:
    with service.database.read() as connection:
        row, issued = find(connection, record_id)
        return _marked(issued, records.marks(connection, [row]).get(record_id))


def find(connection: Connection, record_id: int) -> tuple[Figures, bytes]:
    """A record's figures, and its JSON as it was issued."""
    for issued in store.documents(connection, [record_id]):
        key = _Key.model_validate_json(issued)
        return store.one(connection, key.region, to_us(key.start), record_id), issued
    raise NotFound(f"there is no forecast {record_id} on record")


def timeline(
    service: Service, name: str | None, start_us: int | None, end_us: int | None
) -> Timeline:
    name = region_name(service, name)
    selection = select(service, name, start_us, end_us)._replace(newest_first=True)
    with service.database.read() as connection:
        rows = store.page(connection, selection, limit=paging.MAX_PAGE + 1)
        marks = records.marks(connection, rows)
    magnitudes = _magnitudes(row.mc for row in rows[:1])
    table = _table(service, rows[: paging.MAX_PAGE][::-1], marks, magnitudes, None)
    return Timeline(
        region=name,
        truncated=len(rows) > paging.MAX_PAGE,
        **table["id", "start", "trigger", "status", *figures.HEADLINES].to_dict(as_series=False),
        superseded=table["superseded"].is_not_null().to_list(),
        magnitudes=magnitudes,
        probabilities=[table[f"p_ge_{m}"].round_sig_figs(4).to_list() for m in magnitudes],
    )


def csv(service: Service, selection: Selection, model: str | None = None) -> Iterator[bytes]:
    """A row for each record, read a page at a time so that a slow reader holds no connection."""
    with service.database.read() as connection:
        kinds = store.distinct(connection, selection, "mc", "models")
    models = sorted({name for _, names in kinds for name in names.split()})
    if model is not None and models and model not in models:
        raise InvalidInput(f"model: these records hold {' and '.join(models)}, not {model!r}")
    magnitudes = _magnitudes(mc for mc, _ in kinds)

    def tables() -> Iterator[pl.DataFrame]:
        for rows in pages(service, selection):
            with service.database.read() as connection:
                marks = records.marks(connection, rows)
            yield _table(service, rows, marks, magnitudes, model)

    return safe_csv(tables())


def pages(service: Service, selection: Selection) -> Iterator[list[Figures]]:
    """The figures of every selected record, in at least one page."""
    last = None
    while True:
        with service.database.read() as connection:
            rows = store.page(connection, selection, last, ROWS_AT_ONCE)
        yield rows
        if len(rows) < ROWS_AT_ONCE:
            return
        last = rows[-1].start_us, rows[-1].sequence


class _Key(BaseModel):
    region: str
    start: datetime


def _marked(issued: bytes, mark: Superseded | None) -> bytes:
    if mark is None:
        return issued
    return orjson.dumps(orjson.loads(issued) | {"superseded": mark.model_dump(mode="json")})


def _magnitudes(mcs: Iterable[float]) -> list[float]:
    return sorted({magnitude for mc in mcs for magnitude in thresholds(mc).tolist()})


def _table(
    service: Service,
    rows: Sequence[Figures],
    marks: dict[int, Superseded],
    magnitudes: list[float],
    model: str | None,
) -> pl.DataFrame:
    """The figures of `model`, or of the one that was served, with columns for each magnitude."""
    frame = figures.frame(rows)
    numbers, mcs = figures.of_model(frame, model), frame["mc"].to_numpy()
    chances, counts = np.full((2, len(magnitudes), len(frame)), np.nan)
    for mc in np.unique(mcs):
        for step, magnitude in enumerate(thresholds(mc).tolist()):
            if magnitude in magnitudes:
                cells = magnitudes.index(magnitude), mcs == mc
                chances[cells] = numbers["probability"][mcs == mc, step]
                counts[cells] = numbers["expected"][mcs == mc, step]

    def columns(names: Iterable[str], values: Floats, digits: int) -> dict[str, pl.Series]:
        series = (pl.Series(each, nan_to_null=True).round_sig_figs(digits) for each in values)
        return dict(zip(names, series, strict=True))

    reasons = [marks[row.sequence].reason if row.sequence in marks else None for row in rows]
    return frame.with_columns(end_us=pl.col("start_us") + pl.col("hours") * HOUR_US).select(
        id="sequence",
        region="region",
        start=iso_time("start_us"),
        end=iso_time("end_us"),
        issued_at=iso_time("issued_us"),
        trigger="trigger",
        bundle="bundle_id",
        model=pl.col("models").str.split(" ").list.first() if model is None else pl.lit(model),
        status="status",
        origin=pl.lit(service.label or "live"),
        rules=pl.col("rules").replace("", None),
        **columns(figures.HEADLINES, numbers["headlines"].T.astype(float), 4),
        **columns((f"p_ge_{magnitude}" for magnitude in magnitudes), chances, 7),
        **columns((f"n_ge_{magnitude}" for magnitude in magnitudes), counts, 4),
        hours="hours",
        latitude="latitude",
        longitude="longitude",
        radius_km="radius_km",
        event="event_id",
        superseded=pl.Series(reasons, dtype=pl.String),
    )


def _position(cursor: str | None) -> tuple[int, int] | None:
    if not (position := paging.position(cursor)):
        return None
    with suppress(ValueError):
        if 0 <= (sequence := int(position[1])) < 2**63:
            return position[0], sequence
    raise InvalidInput("cursor: give the `next` of an earlier page of forecasts as it stands")
