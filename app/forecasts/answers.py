"""A region's forecast and features, as the API, the terminal and the log present them."""

import json
import math
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.errors import InvalidInput
from app.feeds import following
from app.forecasts import region_cache, wording
from app.forecasts.region_cache import Region
from app.formats.event import MAX_CLOCK_SKEW_US
from app.models.rules import FiredRule
from app.seismology.arrays import Ints
from app.seismology.indicators import INDICATORS
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, rounded_up, to_datetime, to_iso
from app.seismology.windows import Window, thresholds
from app.service import Service
from app.track_record import store as log

HISTORY_US = 30 * DAY_US  # of observed time; with less, the status says so
MAX_HOURS = 8760


class Magnitudes(BaseModel):
    """The largest magnitude, given that at least one event reaches Mc."""

    median: float
    p05: float
    p95: float


class Chance(BaseModel):
    magnitude: float
    probability: float = Field(description="That the largest magnitude is at least this.")
    times_normal: float = Field(description="The expected count over that of an ordinary window.")


class Data(BaseModel):
    """Whether the events behind an answer can be trusted."""

    status: Literal["current", "stale", "short_history"]
    reason: str | None = Field(description="Why the status is not `current`.")
    last_event: datetime | None = Field(description="The last one in the area at or above Mc.")
    origin: str = Field(description="`live`, `simulated` or `replay`.")
    notes: list[str] = Field(description="How the events differ from those that were fitted on.")


class ForecastAnswer(BaseModel):
    region: str
    model: str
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
    network_inputs: dict[str, float] = Field({}, deprecated=True)
    etas_factors: dict[str, float] = Field({}, deprecated=True)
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
    model: str | None = None,
    known_us: int | None = None,
) -> ForecastAnswer:
    start_us = window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        return forecast_answer(service, region, Window(start_us, hours), model)


def features(
    service: Service, name: str | None = None, at_us: int | None = None, known_us: int | None = None
) -> FeaturesAnswer:
    start_us = window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        return features_answer(service, region, start_us)


def forecast_answer(
    service: Service, region: Region, window: Window, model: str | None = None
) -> ForecastAnswer:
    start_us, hours = window
    if not 1 <= hours <= MAX_HOURS:
        raise InvalidInput(f"hours: must be from 1 to {MAX_HOURS:,}")
    forecaster, model = region.forecaster, region.bundle.model_name(model)
    forecasts = {name: forecaster.forecast(window, name) for name in forecaster.models}
    chosen, levels, reading = (
        forecasts[model],
        _levels(region.counting.mc),
        forecaster.reading(start_us),
    )
    pairs = zip(
        chosen.probabilities(levels).tolist(), chosen.times_normal(levels).tolist(), strict=True
    )
    chances = dict(zip(levels, pairs, strict=True))
    medians = {name: round(each.largest([0.5]).item(), 2) for name, each in forecasts.items()}
    p05, p95 = chosen.largest([0.05, 0.95]).round(2)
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
            p05=p05,
            p95=p95,
        ),
        probabilities=[
            Chance(magnitude=level, probability=float(f"{p:.7g}"), times_normal=float(f"{r:.3g}"))
            for level, (p, r) in chances.items()
        ],
        models={**medians, "tree": round(reading.tree_magnitude, 2) if hours == 1 else None},
        rules=reading.fired,
        data=state,
        summary=wording.summary(
            region.record.display_name,
            start_us,
            hours,
            chances,
            medians[model],
            [service.label, state.status],
        ),
    )


def features_answer(service: Service, region: Region, start_us: int) -> FeaturesAnswer:
    indicators = region.forecaster.reading(start_us).indicators
    unknown = {i.name: i.needs for i in INDICATORS if math.isnan(indicators[i.name])}
    return FeaturesAnswer(
        region=region.name,
        bundle=region.bundle.id,
        at=to_datetime(start_us),
        features={name: None if name in unknown else v for name, v in indicators.items()},
        unknown=unknown,
        data=data(service, region, start_us),
    )


def data(service: Service, region: Region, start_us: int) -> Data:
    if region.known_us is not None:  # the feeds' health at the time survives only in the log
        with service.database.read() as connection:
            record = log.issued(connection, region.name, start_us, region.known_us)
        if record:
            return Data(**json.loads(record)["data"])
    catalog = region.catalog
    times_us = catalog.time_us[: catalog.time_us.searchsorted(start_us)]
    gaps = following.gaps(region.feeds, start_us, service.clock())
    silence = " ".join(gaps) or _silence(region, times_us, start_us)
    shortfall = _shortfall(region, times_us, start_us)
    return Data(
        status="stale" if silence else "short_history" if shortfall else "current",
        reason=silence or shortfall,
        last_event=to_datetime(times_us[-1]) if len(times_us) else None,
        origin=service.label or "live",
        notes=region.notes(start_us),
    )


def _silence(region: Region, times_us: Ints, start_us: int) -> str | None:
    believable_us = region.forecaster.coverage.believable_silence_us(start_us)
    if not len(times_us) or start_us - times_us[-1] <= believable_us:
        return None
    return (
        f"No event has reached M{region.counting.mc:g} for {_duration(start_us - times_us[-1])}, "
        f"and a silence of over {_duration(believable_us)} is not believable."
    )


def _shortfall(region: Region, times_us: Ints, start_us: int) -> str | None:
    if not len(times_us):
        return "No earlier event is on record. Import a catalog, or add a feed."
    coverage = region.forecaster.coverage
    if (observed_us := coverage.observed_us(start_us)) < HISTORY_US:
        return (
            f"The record of events covers {_duration(observed_us)}, gaps left out, and the models "
            f"need {_duration(HISTORY_US)}."
        )
    if (recent_us := observed_us - coverage.observed_us(start_us - HISTORY_US)) < HISTORY_US / 2:
        return f"Only {_duration(recent_us)} of the last {_duration(HISTORY_US)} are on record."
    return None


def _duration(span_us: float) -> str:
    hours = span_us / HOUR_US
    return f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"


def _levels(mc: float) -> list[float]:
    """Half steps from Mc, and the whole magnitudes between them."""
    steps = thresholds(mc).tolist()
    return sorted({*steps, *range(math.ceil(steps[0]), math.floor(steps[-1]) + 1)})
