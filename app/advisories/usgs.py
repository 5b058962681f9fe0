"""An advisory in the layout of the `forecast.json` of USGS's aftershock forecasts."""

from datetime import datetime
from typing import Any

import numpy as np

from app.advisories.schemas import Advisory, Horizon
from app.models.process import Forecast
from app.seismology.times import to_us

LABELS = {"day": "1 Day", "week": "1 Week", "month": "1 Month", "year": "1 Year"}
MAGNITUDES = (3, 4, 5, 6, 7)
FRACTILES = np.arange(2, 199) / 200
BARS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500)  # each counts from its label up to the next one
_EVEN_LEVELS = (np.arange(500) + 0.5) / 500


def forecast_json(advisory: Advisory, forecast: Forecast) -> dict[str, Any]:
    """`forecast` is the one for the advisory's zone."""
    zone, age_days = advisory.zone, (advisory.start - advisory.event.time).days
    featured = "week" if age_days < 14 else "month" if age_days < 180 else "year"
    return {
        "creationTime": _ms(advisory.issued_at),
        "expireTime": _ms(advisory.windows[-1].end),
        "advisoryTimeFrame": LABELS[featured],
        "template": "Mainshock",
        "injectableText": " ".join(advisory.cautions),
        "observations": [o.model_dump() for o in advisory.observed if o.magnitude in MAGNITUDES],
        "model": {
            "name": f"Quakecast ({advisory.model}, bundle {advisory.bundle})",
            "reference": "#url",
            "parameters": {
                "magMain": advisory.event.magnitude,
                "Mcat": forecast.mc,
                "regionType": "circle",
                "regionCenterLat": zone.latitude,
                "regionCenterLon": zone.longitude,
                "regionRadius": zone.radius_km,
            },
        },
        "fractileProbabilities": FRACTILES.tolist(),
        "barLabels": BARS,
        "forecast": [
            _window(advisory.start, window, forecast.over(window.hours))
            for window in advisory.windows
            if window.label in LABELS
        ],
        "nextForecastTime": 0,  # unknown: each request gets a new one
    }


def _window(start: datetime, window: Horizon, forecast: Forecast) -> dict[str, Any]:
    rows = [*(row for row in window.probabilities if row.magnitude in MAGNITUDES), window.larger]
    quantiles = forecast.count_quantiles(
        [row.magnitude for row in rows], np.concatenate([FRACTILES, _EVEN_LEVELS])
    )
    bins = []
    for row, counts in zip(rows, quantiles, strict=True):
        fractiles, evenly = np.split(counts, [len(FRACTILES)])
        bars, _ = np.histogram(evenly, [*BARS, np.inf])
        bins.append(
            {
                "magnitude": row.magnitude,
                "p95minimum": row.range[0],
                "p95maximum": row.range[1],
                "probability": float(f"{row.probability:.4g}"),
                "median": int(np.median(fractiles)),
                "fractileValues": fractiles.tolist(),
                "barPercentages": np.rint(100 * bars / len(evenly)).astype(int).tolist(),
            }
        )
    kept = "magnitude", "probability", "fractileValues", "barPercentages"
    return {
        "timeStart": _ms(start),
        "timeEnd": _ms(window.end),
        "label": LABELS[window.label],
        "bins": bins[:-1],
        "aboveMainshockMag": {name: bins[-1][name] for name in kept},
    }


def _ms(moment: datetime) -> int:
    return to_us(moment) // 1000
