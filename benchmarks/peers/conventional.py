"""The service as a competent engineer would write it with FastAPI and an ORM.

It has Quakecast's durability, server and model code. It keeps its model and the events in memory,
and asks the database only for new ones. It shares an answer for up to a second, until the next
POST. In its favour, it keeps no revisions, checks no key, writes no log, and leaves out the second
model, the state of the data and the wording.
"""

import os
import threading
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import numpy as np
import orjson
from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from sqlalchemy import BigInteger, create_engine, event, insert, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.seismology.catalog import Catalog
from app.seismology.times import SECOND_US, rounded_up, to_iso, to_us
from app.seismology.windows import Window

FIELDS = "time_us", "latitude", "longitude", "depth_km", "magnitude"
MAGNITUDES = np.arange(1.5, 7.6, 0.5)
KEEP_S = 1


class Base(DeclarativeBase):
    pass


class Quake(Base):
    __tablename__ = "quakes"
    id: Mapped[int] = mapped_column(primary_key=True)
    time_us: Mapped[int] = mapped_column(BigInteger, index=True)
    latitude: Mapped[float]
    longitude: Mapped[float]
    depth_km: Mapped[float | None]
    magnitude: Mapped[float]


class Report(BaseModel):
    time: datetime
    latitude: float
    longitude: float
    depth_km: float | None = None
    magnitude: float


def open_engine(url: str):
    if not url.startswith("sqlite"):
        return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), pool_size=20)
    engine = create_engine(url, pool_size=20, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def durable(connection, _):
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")

    return engine


def fill(url: str, catalog: Catalog) -> None:
    engine = open_engine(url)
    Base.metadata.create_all(engine)
    rows = zip(*(column.tolist() for column in catalog.columns), strict=True)
    with engine.begin() as connection:
        connection.execute(insert(Quake), [dict(zip(FIELDS, row, strict=True)) for row in rows])
    engine.dispose()


class Model:
    def __init__(self, engine) -> None:
        self._engine, self._lock, self._last_id = engine, threading.Lock(), 0
        self._forecaster = Forecaster(find_bundle("italy"), Catalog.of())

    def answer(self, start_us: int) -> bytes:
        forecaster = self._forecaster
        with self._lock, Session(self._engine) as db:
            if new := db.scalars(select(Quake).where(Quake.id > self._last_id)).all():
                self._last_id = max(quake.id for quake in new)
                added = Catalog.of(*([getattr(quake, name) for quake in new] for name in FIELDS))
                forecaster.revise(added=added, removed=Catalog.of())
            forecast = forecaster.forecast(Window(start_us, 1))
            rules = [rule.id for rule in forecaster.reading(start_us).fired]
            last_us = forecaster.catalog.between(None, start_us).time_us[-1]
        columns = {
            "magnitude": MAGNITUDES,
            "probability": forecast.probabilities(MAGNITUDES),
            "times_normal": forecast.times_normal(MAGNITUDES),
            "expected": forecast.expected(MAGNITUDES),
            "range": forecast.count_quantiles(MAGNITUDES),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return orjson.dumps(
            {
                "magnitude": forecast.largest(np.array([0.05, 0.5, 0.95])).tolist(),
                "probabilities": [dict(zip(columns, row, strict=True)) for row in rows],
                "rules": rules,
                "data": {"last_event": to_iso(last_us)},
            }
        )


def create_app() -> FastAPI:
    engine = open_engine(os.environ["DATABASE"])
    model, app, kept = Model(engine), FastAPI(), {}

    def session() -> Iterator[Session]:
        with Session(engine) as opened:
            yield opened

    @app.get("/empty")
    async def empty() -> dict[str, str]:
        return {}

    @app.get("/v1/forecast")
    async def forecast(request: Request, at: datetime | None = None) -> Response:
        key = request.scope["query_string"]
        until, body = kept.get(key, (0, b""))
        if time.monotonic() >= until:
            start_us = rounded_up(to_us(at) if at else time.time_ns() // 1000 + 1, SECOND_US)
            body = await run_in_threadpool(model.answer, start_us)
            kept[key] = time.monotonic() + KEEP_S, body
        return Response(body, media_type="application/json")

    @app.post("/v1/events")
    def send(report: Report, db: Annotated[Session, Depends(session)]) -> dict[str, int]:
        db.add(Quake(time_us=to_us(report.time), **report.model_dump(exclude={"time"})))
        db.commit()
        kept.clear()
        return {"created": 1}

    return app
