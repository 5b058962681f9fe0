"""Giving a region a bundle, taking it back, and saying what a region is."""

import re
from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, Field

from app.errors import Conflict, InvalidInput, NotFound
from app.predictors.bundle import Bundle
from app.predictors.manifest import Evaluation, ModelName, Span
from app.seismology.times import to_datetime
from app.services import feeds, forecasts
from app.services.service import Service
from app.storage import regions

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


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
    data: forecasts.Data
    feeds: list[feeds.FeedHealth]
    bundle: BundleAnswer


def activate(service: Service, name: str, bundle: Bundle, *, replacing: str | None = None) -> None:
    """Make `bundle` the region's. With `replacing`, only if that is still the active one's id."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(
            f"{name!r} cannot name a region: use up to 64 letters, digits, dots, hyphens and "
            "underscores, such as central-italy"
        )
    with service.database.write() as write:
        present = regions.active(write.connection).get(name)
        present_id = present.bundle_id if present else None
        if replacing not in (None, present_id):
            raise Conflict(f"bundle {replacing} is no longer the active one of {name!r}")
        if present_id != bundle.id:
            regions.keep_bundle(write, bundle.id, bundle.content)
            regions.activate(write, name, bundle.id, present.sequence if present else None)


def activate_first(service: Service, name: str, bundle: Bundle) -> None:
    """Activate `bundle` only in a database that has never had one."""
    with service.database.write() as write:
        if not regions.ever_activated(write.connection):
            regions.keep_bundle(write, bundle.id, bundle.content)
            regions.activate(write, name, bundle.id, None)


def roll_back(service: Service, name: str) -> None:
    """Return to the bundle that the active one replaced. Each further call goes one more back."""
    with service.database.write() as write:
        present = service.regions.find(name)
        if present.fallback is None:
            raise Conflict(f"region {name!r} has no earlier bundle to return to")
        earlier = regions.activation(write.connection, present.fallback)
        regions.activate(write, name, earlier.bundle_id, earlier.fallback)


def remove(service: Service, name: str) -> None:
    """Stop serving a region. Its events, bundles and issued forecasts stay on record."""
    with service.database.write() as write:
        regions.remove(write, service.regions.find(name).region)


def describe_all(service: Service) -> list[RegionAnswer]:
    answers = []
    for name in service.regions.active():
        with suppress(NotFound):  # removed meanwhile
            answers.append(describe(service, name))
    return answers


def describe(service: Service, name: str) -> RegionAnswer:
    activation, previous = service.regions.find(name), None
    if activation.fallback is not None:
        with service.database.read() as connection:
            previous = regions.activation(connection, activation.fallback).bundle_id
    manifest = service.regions.bundle(activation.bundle_id).manifest
    with service.regions.view(name) as region:
        events = len(region.forecaster.catalog)
        data = forecasts.data(service, region, forecasts.window_start(service))
    return RegionAnswer(
        name=name,
        area=Polygon(coordinates=[[*manifest.outline, manifest.outline[0]]]),
        mc=manifest.mc,
        bin_width=manifest.bin_width,
        events=events,
        data=data,
        feeds=feeds.health(service, name),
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
