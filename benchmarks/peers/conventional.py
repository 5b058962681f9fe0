"""The service as it is usually written: an ORM commit per POST, a query and a model call per GET.

It has Quakecast's durability, server and ONNX network. In its favour, it reads only the last few
events, keeps no revisions, checks no key and writes no log.
"""

import os
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from fastapi import Depends, FastAPI
from pydantic import BaseModel
from sqlalchemy import BigInteger, create_engine, event, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from app.models.bundle import read_bundle, shipped_bundle
from app.models.forecaster import Forecast, Forecaster
from app.seismology.catalog import Catalog
from app.seismology.times import to_us

RECENT_EVENTS = 48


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


def create_app() -> FastAPI:
    engine = open_engine(os.environ["DATABASE_URL"])
    bundle = read_bundle(shipped_bundle("italy"))
    app = FastAPI()

    def session() -> Iterator[Session]:
        with Session(engine) as opened:
            yield opened

    def latest(db: Session) -> tuple[Forecast, int]:
        quakes = db.scalars(select(Quake).order_by(Quake.time_us.desc()).limit(RECENT_EVENTS))
        rows = [(q.time_us, q.latitude, q.longitude, q.depth_km, q.magnitude) for q in quakes]
        catalog = Catalog.of(*zip(*rows, strict=True))
        return Forecaster(bundle, catalog).forecast(time.time_ns() // 1000), rows[0][0]

    @app.get("/empty")
    async def empty() -> dict[str, str]:
        return {}

    @app.post("/v1/events")
    def send(report: Report, db: Annotated[Session, Depends(session)]) -> dict[str, int]:
        db.add(Quake(time_us=to_us(report.time), **report.model_dump(exclude={"time"})))
        db.commit()
        return {"created": 1}

    @app.get("/v1/forecast")
    def forecast(db: Annotated[Session, Depends(session)]) -> dict[str, object]:
        result, last_event_us = latest(db)
        exceedance = result.distributions["lstm"].exceedance
        return {"probabilities": exceedance.tolist(), "last_event_us": last_event_us}

    @app.get("/v1/rules/fired")
    def fired(db: Annotated[Session, Depends(session)]) -> dict[str, object]:
        return {"rules": latest(db)[0].fired}

    return app
