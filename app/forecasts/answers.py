"""A region's forecast and features, as the API, the terminal and the log present them."""

import json
import math
from datetime import datetime
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.errors import InvalidInput
from app.feeds import following
from app.forecasts import region_cache, wording
from app.forecasts.region_cache import Region
from app.formats.event import MAX_CLOCK_SKEW_US
from app.models.bundle import Bundle
from app.models.forecaster import Forecast
from app.models.manifest import Manifest, ModelName
from app.models.rules import FiredRule
from app.seismology.arrays import Floats, Ints
from app.seismology.indicators import INDICATORS
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, rounded_up, to_datetime, to_iso
from app.seismology.windows import thresholds
from app.service import Service
from app.track_record import store as log

GAP_SILENCES = 3  # a gap this many times the longest believable silence is a hole in the history


class Magnitudes(BaseModel):
    """The largest magnitude, given that at least one event reaches Mc."""

    median: float
    p05: float
    p95: float


class Chance(BaseModel):
    magnitude: float
    probability: float = Field(description="That the largest magnitude is at least this.")
    times_normal: float = Field(description="Over its share of the windows that were fitted on.")


class Data(BaseModel):
    """Whether the events behind an answer can be trusted."""

    status: Literal["current", "stale", "short_history"]
    reason: str | None = Field(description="Why the status is not `current`.")
    last_event: datetime | None = Field(description="The last one in the area at or above Mc.")
    origin: str = Field(description="`live`, `simulated` or `replay`.")
    notes: list[str] = Field(description="How the events differ from those that were fitted on.")


class ForecastAnswer(BaseModel):
    region: str
    model: ModelName
    bundle: str
    start: datetime
    end: datetime
    hours: int
    magnitude: Magnitudes
    probabilities: list[Chance]
    models: dict[str, float | None] = Field(
        description="Each model's headline magnitude. The tree gives one for the next hour only."
    )
    rules: list[FiredRule]
    data: Data
    summary: str


class FeaturesAnswer(BaseModel):
    region: str
    bundle: str
    at: datetime
    features: dict[str, float | None] = Field(description="What the rules and the tree read.")
    unknown: dict[str, str] = Field(description="Why each null feature is null.")
    network_inputs: dict[str, float] = Field(description="The LSTM's summaries of the past.")
    etas_factors: dict[str, float] = Field(
        description="On ETAS's rate, from its record over the past year, by each bin's lower edge."
    )
    data: Data


def window_start(service: Service, at_us: int | None = None, known_us: int | None = None) -> int:
    """`at_us` rounded up to a second; without it, the whole second after `known_us` or now."""
    now_us = service.clock()
    if at_us is None:
        moment_us = now_us if known_us is None else min(known_us, now_us)
        return rounded_up(moment_us + 1, SECOND_US)
    if at_us > now_us + MAX_CLOCK_SKEW_US:
        raise InvalidInput(
            f"at: {to_iso(at_us)} is in the future, and the events up to then are not known. "
            "To look further ahead, ask for more hours."
        )
    return rounded_up(at_us, SECOND_US)


def forecast(
    service: Service,
    name: str | None = None,
    at_us: int | None = None,
    hours: int = 1,
    model: ModelName | None = None,
    known_us: int | None = None,
) -> ForecastAnswer:
    start_us = window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        return forecast_answer(service, region, region.forecaster.forecast(start_us, hours), model)


def features(
    service: Service, name: str | None = None, at_us: int | None = None, known_us: int | None = None
) -> FeaturesAnswer:
    start_us = window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        return features_answer(service, region, region.forecaster.forecast(start_us))


def forecast_answer(
    service: Service, region: Region, forecast: Forecast, model: ModelName | None = None
) -> ForecastAnswer:
    manifest, start_us, hours = region.bundle.manifest, forecast.start_us, forecast.hours
    model = model or manifest.default_model
    chosen, (levels, normal) = forecast.distributions[model], _normal(region.bundle, hours)
    probabilities = chosen.probabilities(levels)
    pairs = zip(probabilities.tolist(), (probabilities / normal).tolist(), strict=True)
    chances = dict(zip(levels, pairs, strict=True))
    medians = {name: round(d.quantile(0.5), 2) for name, d in forecast.distributions.items()}
    state = data(service, region, start_us)
    return ForecastAnswer(
        region=region.name,
        model=model,
        bundle=region.bundle.id,
        start=to_datetime(start_us),
        end=to_datetime(start_us + hours * HOUR_US),
        hours=hours,
        magnitude=Magnitudes(
            median=medians[model],
            p05=round(chosen.quantile(0.05), 2),
            p95=round(chosen.quantile(0.95), 2),
        ),
        probabilities=[
            Chance(magnitude=level, probability=float(f"{p:.7g}"), times_normal=float(f"{r:.3g}"))
            for level, (p, r) in chances.items()
        ],
        models={**medians, "tree": round(forecast.tree_magnitude, 2) if hours == 1 else None},
        rules=forecast.fired,
        data=state,
        summary=wording.summary(
            region.name, start_us, hours, chances, medians[model], [service.label, state.status]
        ),
    )


def features_answer(service: Service, region: Region, forecast: Forecast) -> FeaturesAnswer:
    unknown = {i.name: i.needs for i in INDICATORS if math.isnan(forecast.indicators[i.name])}
    bins = map(str, thresholds(region.bundle.manifest.mc).tolist())
    return FeaturesAnswer(
        region=region.name,
        bundle=region.bundle.id,
        at=to_datetime(forecast.start_us),
        features={name: None if name in unknown else v for name, v in forecast.indicators.items()},
        unknown=unknown,
        network_inputs=forecast.inputs,
        etas_factors=dict(zip(bins, forecast.etas_factors.round(3).tolist(), strict=True)),
        data=data(service, region, forecast.start_us),
    )


def data(service: Service, region: Region, start_us: int) -> Data:
    if region.known_us is not None:  # the feeds' health at the time survives only in the log
        with service.database.read() as connection:
            record = log.issued(connection, region.name, start_us, region.known_us)
        if record:
            return Data(**json.loads(record)["data"])
    manifest, catalog = region.bundle.manifest, region.forecaster.catalog
    times_us = catalog.time_us[: catalog.time_us.searchsorted(start_us)]
    gaps = following.gaps(region.feeds, start_us, service.clock())
    silence = " ".join(gaps) or _silence(region, times_us, start_us)
    shortfall = _shortfall(manifest, times_us, start_us)
    return Data(
        status="stale" if silence else "short_history" if shortfall else "current",
        reason=silence or shortfall,
        last_event=to_datetime(times_us[-1]) if len(times_us) else None,
        origin=service.label or "live",
        notes=region.notes(start_us),
    )


def _silence(region: Region, times_us: Ints, start_us: int) -> str | None:
    manifest = region.bundle.manifest
    believable_us = following.believable_silence_us(manifest, region.feeds)
    if not len(times_us) or start_us - times_us[-1] <= believable_us:
        return None
    return (
        f"No event has reached M{manifest.mc:g} for {_duration(start_us - times_us[-1])}, and a "
        f"silence of over {_duration(believable_us)} is not believable."
    )


def _shortfall(manifest: Manifest, times_us: Ints, start_us: int) -> str | None:
    if not len(times_us):
        return "No earlier event is on record. Import a catalog, or add a feed."
    needed_us = int(manifest.history_days * DAY_US)
    recent = times_us[max(int(times_us.searchsorted(start_us - needed_us)) - 1, 0) :]
    (holes,) = np.nonzero(np.diff(recent) > GAP_SILENCES * manifest.longest_silence_hours * HOUR_US)
    unbroken_us = start_us - recent[holes[-1] + 1 if len(holes) else 0]
    if unbroken_us >= needed_us:
        return None
    return (
        f"The record of events goes back {_duration(unbroken_us)} without a gap, and the models "
        f"need {_duration(needed_us)}."
    )


def _duration(span_us: float) -> str:
    hours = span_us / HOUR_US
    return f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"


@lru_cache(maxsize=256)
def _normal(bundle: Bundle, hours: int) -> tuple[list[float], Floats]:
    """Half steps from Mc and the whole magnitudes between them, with their normal chances."""
    steps = thresholds(bundle.manifest.mc).tolist()
    levels = sorted({*steps, *range(math.ceil(steps[0]), math.floor(steps[-1]) + 1)})
    return levels, bundle.manifest.normal(hours).probabilities(levels)
