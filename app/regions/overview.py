"""What a region is, and the state of its events, feeds and models."""

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, Field

from app.errors import NotFound
from app.feeds import following
from app.forecasts import answers as forecast_answers
from app.forecasts import region_cache
from app.models.manifest import Evaluation, ModelName, Span
from app.regions import registry, store
from app.seismology.times import to_datetime
from app.service import Service


class Polygon(BaseModel):
    """GeoJSON. Past the date line, longitudes run over 180."""

    type: str = "Polygon"
    coordinates: list[list[tuple[float, float]]]


class BundleAnswer(BaseModel):
    id: str
    activated_at: datetime
    previous: str | None = Field(description="The bundle that a rollback would return to.")
    default_model: ModelName
    credit: str
    span: Span
    scores: Evaluation | None = Field(description="On a period that was held out of the fit.")


class RegionAnswer(BaseModel):
    name: str
    area: Polygon
    mc: float = Field(description="The smallest magnitude that is counted and forecast.")
    bin_width: float
    events: int = Field(description="Counted events: inside the area, at or above Mc.")
    data: forecast_answers.Data
    feeds: list[following.FeedHealth]
    bundle: BundleAnswer


def describe_all(service: Service) -> list[RegionAnswer]:
    answers = []
    for name in registry.active(service):
        with suppress(NotFound):  # removed meanwhile
            answers.append(describe(service, name))
    return answers


def describe(service: Service, name: str) -> RegionAnswer:
    activation, previous = registry.find(service, name), None
    if activation.fallback is not None:
        with service.database.read() as connection:
            previous = store.activation(connection, activation.fallback).bundle_id
    manifest = registry.bundle(service, activation.bundle_id).manifest
    with region_cache.view(service, name) as region:
        events = len(region.forecaster.catalog)
        data = forecast_answers.data(service, region, forecast_answers.window_start(service))
    return RegionAnswer(
        name=name,
        area=Polygon(coordinates=[[*manifest.outline, manifest.outline[0]]]),
        mc=manifest.mc,
        bin_width=manifest.bin_width,
        events=events,
        data=data,
        feeds=following.health(service, name),
        bundle=BundleAnswer(
            id=activation.bundle_id,
            activated_at=to_datetime(activation.activated_us),
            previous=previous,
            default_model=manifest.default_model,
            credit=manifest.credit,
            span=manifest.span,
            scores=manifest.held_out,
        ),
    )
