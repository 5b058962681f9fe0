"""Reading the log: whole records, and their main figures as a timeline or a table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from app.errors import InvalidInput, NotFound
from app.formats.writers import iso_time, safe_csv
from app.http import paging
from app.models.distribution import probability_of
from app.models.manifest import MODELS, ModelName
from app.regions import registry
from app.seismology.times import HOUR_US
from app.seismology.windows import thresholds
from app.service import Service
from app.track_record import store
from app.track_record.issuing import HEADLINES, NUMBERS, Trigger
from app.track_record.store import Figures, Selection
from app.track_record.terms import terms

_SCHEMA = {
    name: {str: pl.String, int: pl.Int64, bytes: pl.Binary}[kind]
    for name, kind in Figures.__annotations__.items()
}


class Timeline(BaseModel):
    """Issued forecasts as columns, oldest first. Each covers the hour from its start."""

    region: str
    truncated: bool = Field(description=f"Whether only the last {paging.MAX_PAGE:,} are given.")
    id: list[int]
    start: list[str]
    trigger: list[Trigger]
    status: list[str]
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


def page(
    service: Service, selection: Selection, cursor: str | None, limit: int
) -> tuple[list[bytes], str | None]:
    """Up to `limit` records as JSON, and the cursor of the next page if there is one."""
    with service.database.read() as connection:
        rows = store.page(connection, selection, _position(cursor), limit + 1)
        documents = store.documents(connection, [row.sequence for row in rows[:limit]])
    if len(rows) <= limit:
        return documents, None
    return documents, paging.cursor_at(rows[limit - 1].start_us, str(rows[limit - 1].sequence))


def document(service: Service, record_id: int) -> bytes:
    with service.database.read() as connection:
        found = store.documents(connection, [record_id])
    if not found:
        raise NotFound(f"there is no forecast {record_id} on record")
    return found[0]


def timeline(
    service: Service, name: str | None, start_us: int | None, end_us: int | None
) -> Timeline:
    name = region_name(service, name)
    with service.database.read() as connection:
        selection = Selection(name, start_us, end_us, newest_first=True)
        rows = store.page(connection, selection, limit=paging.MAX_PAGE + 1)
    magnitudes = _magnitudes(service, [row.bundle_id for row in rows[:1]])
    table = _table(service, rows[: paging.MAX_PAGE][::-1], magnitudes, None)
    return Timeline(
        region=name,
        truncated=len(rows) > paging.MAX_PAGE,
        **table["id", "start", "trigger", "status", *HEADLINES].to_dict(as_series=False),
        magnitudes=magnitudes,
        probabilities=[table[f"p_ge_{m}"].round_sig_figs(4).to_list() for m in magnitudes],
    )


def csv(service: Service, selection: Selection, model: ModelName | None = None) -> Iterator[bytes]:
    """A row for each record, read a page at a time so that a slow reader holds no connection."""
    with service.database.read() as connection:
        magnitudes = _magnitudes(service, store.bundle_ids(connection, selection))

    def tables() -> Iterator[pl.DataFrame]:
        last = None
        while True:
            with service.database.read() as connection:
                rows = store.page(connection, selection, last, paging.MAX_PAGE)
            yield _table(service, rows, magnitudes, model)
            if len(rows) < paging.MAX_PAGE:
                return
            last = rows[-1].start_us, rows[-1].sequence

    return safe_csv(tables())


def _magnitudes(service: Service, bundle_ids: Sequence[str]) -> list[float]:
    manifests = (terms(service, bundle_id).manifest for bundle_id in bundle_ids)
    return sorted({m for manifest in manifests for m in thresholds(manifest.mc).tolist()})


def _table(
    service: Service, rows: Sequence[Any], magnitudes: list[float], model: ModelName | None
) -> pl.DataFrame:
    """The figures of `model`, or of each bundle's default, with a column per magnitude."""
    frame = pl.DataFrame(list(zip(*rows, strict=True)) or None, _SCHEMA, orient="col")
    numbers = np.frombuffer(b"".join(frame["numbers"]), NUMBERS)
    chosen = np.zeros(len(frame), int)
    chances = np.full((len(frame), len(magnitudes)), np.nan)
    for bundle_id in frame["bundle_id"].unique():
        manifest = terms(service, bundle_id).manifest
        (its,) = np.nonzero((frame["bundle_id"] == bundle_id).to_numpy())
        chosen[its] = which = MODELS.index(model or manifest.default_model)
        for step, magnitude in enumerate(thresholds(manifest.mc).tolist()):
            if magnitude in magnitudes:
                hazard = numbers["hazard"][its, which, step].astype(float)
                chances[its, magnitudes.index(magnitude)] = probability_of(hazard)
    headlines = numbers["headlines"][np.arange(len(frame)), chosen].astype(float).round(2)
    return frame.with_columns(end_us=pl.col("start_us") + HOUR_US).select(
        id="sequence",
        region="region",
        start=iso_time("start_us"),
        end=iso_time("end_us"),
        issued_at=iso_time("issued_us"),
        trigger="trigger",
        bundle="bundle_id",
        model=pl.Series(MODELS).gather(chosen),
        status="status",
        origin=pl.lit(service.label or "live"),
        rules=pl.col("rules").replace("", None),
        **{name: pl.Series(column) for name, column in zip(HEADLINES, headlines.T, strict=True)},
        **{
            f"p_ge_{magnitude}": pl.Series(column, nan_to_null=True).round_sig_figs(7)
            for magnitude, column in zip(magnitudes, chances.T, strict=True)
        },
    )


def _position(cursor: str | None) -> tuple[int, int] | None:
    if not (position := paging.position(cursor)):
        return None
    with suppress(ValueError):
        if 0 <= (sequence := int(position[1])) < 2**63:
            return position[0], sequence
    raise InvalidInput("cursor: give the `next` of an earlier page of forecasts as it stands")
