"""What a region is, and the state of its events, feeds and models."""

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, Field

from app.errors import NotFound, NotReady
from app.feeds import following
from app.forecasts import answers, region_cache
from app.models.evaluation import Evaluation
from app.models.manifest import Span
from app.regions import completeness, registry, store
from app.regions.record import USUAL_BIN_WIDTH, RegionRecord
from app.seismology.times import to_datetime
from app.service import Service


class Polygon(BaseModel):
    """GeoJSON. Past the date line, longitudes run over 180."""

    type: str = "Polygon"
    coordinates: list[list[tuple[float, float]]]


class BundleAnswer(BaseModel):
    """All but the first three fields are null if the bundle cannot be read."""

    id: str
    activated_at: datetime
    previous: str | None = Field(description="The bundle that a rollback would return to.")
    pretrained: bool | None = Field(None, description="Or else it was fitted to this region.")
    models: list[str] | None = Field(None, description="What `model` may name.")
    default_model: str | None = None
    credit: str | None = None
    span: Span | None = None
    scores: Evaluation | None = Field(None, description="On a period held out of the fit.")


class RegionAnswer(BaseModel):
    name: str
    display_name: str
    area: Polygon
    mc: float | None = Field(
        description="The smallest magnitude that is counted and forecast; null until it is found."
    )
    mc_found: bool = Field(description="From the events; otherwise it was stated or fitted.")
    magnitude_type: str | None = Field(description="The scale that events are converted to.")
    pretrained: bool | None = Field(description="Null if the bundle cannot be read.")
    bin_width: float
    events: int = Field(description="Counted events: inside the area, at or above Mc.")
    problem: str | None = Field(description="Why the region cannot forecast; null if it can.")
    data: answers.Data
    feeds: list[following.FeedHealth]
    bundle: BundleAnswer


def describe_all(service: Service) -> list[RegionAnswer]:
    region_cache.load_all(service)
    found = []
    for name in registry.active(service):
        with suppress(NotFound):  # removed meanwhile
            found.append(describe(service, name))
    return found


def describe(service: Service, name: str) -> RegionAnswer:
    if not registry.find(service, name).has_mc:
        completeness.settle(service)
    record, events, problem = registry.find(service, name), 0, None
    try:
        with region_cache.view(service, name) as region:
            record, events = region.record, len(region.forecaster.catalog)
            data = answers.data(service, region, answers.window_start(service))
    except NotReady as error:
        problem = str(error)[0].upper() + str(error)[1:]
        data = answers.Data(
            status="stale" if record.has_mc else "short_history",
            reason=problem,
            last_event=None,
            origin=service.label or "live",
            notes=[],
        )
    definition, bundle = record.definition, _bundle(service, record)
    return RegionAnswer(
        name=name,
        display_name=record.display_name,
        area=Polygon(coordinates=[[*definition.outline, definition.outline[0]]]),
        mc=definition.mc,
        mc_found=definition.mc_found_with is not None,
        magnitude_type=definition.magnitude_type,
        pretrained=bundle.pretrained,
        bin_width=definition.bin_width or USUAL_BIN_WIDTH,
        events=events,
        problem=problem,
        data=data,
        feeds=following.health(service, name),
        bundle=bundle,
    )


def _bundle(service: Service, record: RegionRecord) -> BundleAnswer:
    previous = None
    if record.fallback is not None:
        with service.database.read() as connection:
            previous = store.state(connection, record.fallback).bundle_id
    answer = BundleAnswer(
        id=record.bundle_id, activated_at=to_datetime(record.activated_us), previous=previous
    )
    with suppress(NotReady):
        bundle = registry.models(service, record)
        manifest = bundle.manifest
        answer.pretrained, answer.models = bundle.is_pretrained, list(bundle.processes)
        answer.default_model, answer.credit = manifest.default_model, manifest.credit
        answer.span, answer.scores = manifest.span, manifest.held_out
    return answer
