"""An advisory's figures: the forecast for an aftershock zone, over five horizons."""

import math
from typing import NamedTuple

from app.advisories import sentences, sequences, zone
from app.advisories.schemas import Advisory, Day, Decay, Figures, Horizon, Observed
from app.advisories.sequences import Sequence
from app.forecasts import answers, quakes, region_cache, status, summary
from app.forecasts.languages import ENGLISH, Language
from app.forecasts.outlook import Outlook, outlook_of, require_between
from app.models.process import Forecast
from app.seismology.outliers import LARGEST_KNOWN
from app.seismology.times import SECOND_US, rounded_up, to_datetime
from app.service import Service

HORIZONS = {"hour": 1, "day": 24, "week": 168, "month": 720, "year": 8760}
DAYS_AHEAD = (0, 1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 180, 365)
RADII_KM = (1, 2000)
TOP_MAGNITUDES = (7, 9)  # the table reaches the first, and never passes the second


class Advice(NamedTuple):
    """An advisory, with what its other formats draw on."""

    advisory: Advisory
    sequence: Sequence
    forecast: Forecast  # for the zone


def advise(
    service: Service,
    event_id: str,
    name: str | None = None,
    at_us: int | None = None,
    known_us: int | None = None,
    radius_km: float | None = None,
    model: str | None = None,
    language: Language = ENGLISH,
) -> Advice:
    if radius_km is not None:
        require_between("radius_km", radius_km, *RADII_KM)
    now_us = status.present(service, known_us)
    event = sequences.earthquake(service, event_id, known_us)
    start_us = status.window_start(service, at_us, now_us)
    if at_us is None or start_us == event.time_us:  # the event itself must count
        start_us = max(start_us, event.time_us + 1)
    start_us = rounded_up(start_us, SECOND_US)
    with region_cache.view(service, name or sequences.home(service, event), known_us) as region:
        sequence = sequences.sequence_of(region, event, start_us, radius_km)
        outlook = outlook_of(service, region, start_us, now_us)
    return advice_of(service, outlook, sequence, model, language)


def advice_of(
    service: Service,
    outlook: Outlook,
    sequence: Sequence,
    model: str | None = None,
    language: Language = ENGLISH,
) -> Advice:
    forecast = outlook.forecast(1, model, sequence.zone)
    event = quakes.quake_of(sequence.event, sequence.magnitude, outlook.region.name, language)
    lowest, whole = math.ceil(forecast.mc), math.floor(event.magnitude)
    highest = min(max(whole + 1, TOP_MAGNITUDES[0]), TOP_MAGNITUDES[1])
    magnitudes = [float(each) for each in range(lowest, max(highest, lowest) + 1)]
    own = min(max(event.magnitude, forecast.mc), LARGEST_KNOWN)  # the model goes no further
    successor, predecessor, largest = (
        quakes.identified(service, outlook, events, language)
        for events in (sequence.successor, sequence.predecessor, zone.largest(sequence.aftershocks))
    )
    figures = Figures(
        **outlook.about(model),
        issued_at=to_datetime(outlook.known_us),
        event=event,
        zone=answers.zone_of(forecast),
        taken_over_by=successor,
        aftershock_of=predecessor,
        observed=[
            Observed(magnitude=each, count=len(sequence.aftershocks.reaching(each)))
            for each in magnitudes
        ],
        largest_aftershock=largest,
        windows=[
            _horizon(label, forecast.over(hours), [*magnitudes, own])
            for label, hours in HORIZONS.items()
        ],
        # The damaging magnitude, unless that is out of reach or near certain for months.
        decay=_decay(forecast, max(min(sentences.DAMAGING, whole), whole - 2, lowest)),
        data=outlook.data,
    )
    cautions = [
        *summary.origin(outlook, language),
        *sentences.relatives(figures, language),
        *summary.doubts(outlook, forecast, language),
    ]
    said = [*cautions, *sentences.sentences(figures, language)]
    return Advice(Advisory(**vars(figures), cautions=cautions, sentences=said), sequence, forecast)


def _horizon(label: str, forecast: Forecast, magnitudes: list[float]) -> Horizon:
    """The last of `magnitudes` is the earthquake's own."""
    *rows, larger = answers.chances(forecast, magnitudes)
    hours, end = forecast.window.hours, to_datetime(forecast.window.end_us)
    return Horizon(label=label, hours=hours, end=end, probabilities=rows, larger=larger)


def _decay(forecast: Forecast, magnitude: float) -> Decay:
    today = forecast.over(24)
    normal = (today.expected([magnitude]) / today.times_normal([magnitude])).item()
    chances = (forecast.over(24, 24 * day).probabilities([magnitude]).item() for day in DAYS_AHEAD)
    return Decay(
        magnitude=magnitude,
        normal=float(f"{-math.expm1(-normal):.4g}"),
        days=[
            Day(day=day, probability=float(f"{chance:.7g}"))
            for day, chance in zip(DAYS_AHEAD, chances, strict=True)
        ],
    )
