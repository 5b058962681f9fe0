"""A region's forecast and features, as the API, the terminal and the log present them."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from app.forecasts import quakes
from app.forecasts.outlook import Outlook, outlook
from app.forecasts.schemas import (
    Chance,
    Data,
    Driver,
    FeaturesAnswer,
    ForecastAnswer,
    Magnitudes,
    Zone,
)
from app.forecasts.status import data, window_start
from app.forecasts.summary import summary
from app.models.process import Forecast
from app.seismology.area import Circle
from app.seismology.catalog import Catalog
from app.seismology.indicators import INDICATORS
from app.seismology.times import to_datetime
from app.service import Service

__all__ = [
    "Chance",
    "Data",
    "ForecastAnswer",
    "Magnitudes",
    "chances",
    "data",
    "features",
    "features_answer",
    "forecast",
    "forecast_answer",
    "window_start",
    "zone_of",
]


def forecast(
    service: Service,
    name: str | None = None,
    at_us: int | None = None,
    hours: int = 1,
    model: str | None = None,
    known_us: int | None = None,
    circle: Circle | None = None,
) -> ForecastAnswer:
    return forecast_answer(service, outlook(service, name, at_us, known_us), hours, model, circle)


def features(
    service: Service, name: str | None = None, at_us: int | None = None, known_us: int | None = None
) -> FeaturesAnswer:
    return features_answer(outlook(service, name, at_us, known_us))


def forecast_answer(
    service: Service,
    outlook: Outlook,
    hours: int = 1,
    model: str | None = None,
    circle: Circle | None = None,
) -> ForecastAnswer:
    model = outlook.bundle.model_name(model)
    names = [model] if circle else outlook.forecasts  # a circle costs a pass over every event
    forecasts = {name: outlook.forecast(hours, name, circle) for name in names}
    medians = {name: round(each.largest([0.5]).item(), 2) for name, each in forecasts.items()}
    chosen = forecasts[model]
    p05, p95 = chosen.largest([0.05, 0.95]).round(2).tolist()
    size = Magnitudes(median=medians[model], p05=p05, p95=p95)
    driver = _driver(service, outlook, chosen)
    tree = round(outlook.reading.tree_magnitude, 2) if hours == 1 and not circle else None
    return ForecastAnswer(
        **outlook.about(model),
        end=to_datetime(chosen.window.end_us),
        hours=hours,
        circle=zone_of(chosen) if circle else None,
        driver=driver,
        magnitude=size,
        probabilities=chances(chosen, outlook.magnitudes),
        models={**dict.fromkeys(outlook.forecasts), **medians, "tree": tree},
        rules=outlook.reading.fired,
        data=outlook.data,
        summary=summary(outlook, chosen, driver, size),
    )


def features_answer(outlook: Outlook) -> FeaturesAnswer:
    indicators = outlook.reading.indicators
    unknown = {i.name: i.needs for i in INDICATORS if math.isnan(indicators[i.name])}
    return FeaturesAnswer(
        region=outlook.region.name,
        bundle=outlook.bundle.id,
        at=to_datetime(outlook.start_us),
        features={name: None if name in unknown else v for name, v in indicators.items()},
        unknown=unknown,
        data=outlook.data,
    )


def chances(forecast: Forecast, magnitudes: Sequence[float]) -> list[Chance]:
    views = forecast.probabilities, forecast.times_normal, forecast.expected
    columns = (view(magnitudes).tolist() for view in (*views, forecast.count_quantiles))
    return [
        Chance(
            magnitude=magnitude,
            probability=float(f"{probability:.7g}"),
            times_normal=float(f"{ratio:.3g}"),
            expected=float(f"{expected:.7g}"),
            range=bounds,
        )
        for magnitude, probability, ratio, expected, bounds in zip(
            magnitudes, *columns, strict=True
        )
    ]


def zone_of(forecast: Forecast) -> Zone:
    assert forecast.circle
    return Zone(**asdict(forecast.circle), covered=float(f"{forecast.covered:.3g}"))


def _driver(service: Service, outlook: Outlook, forecast: Forecast) -> Driver | None:
    if not (driver := forecast.driver()):
        return None
    quake = quakes.identified(service, outlook, Catalog.of(*([value] for value in driver[:5])))
    return Driver(**vars(quake), share=round(min(driver.share, 1), 2))
