"""Metrics that are read from the database, so every worker and replica gives the same."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from app.errors import Unavailable
from app.feeds import following
from app.forecasts.outlook import outlook
from app.operations.totals import totals
from app.regions import overview, registry
from app.seismology.times import SECOND_US, to_us
from app.service import Service

FORECAST_HOURS = (1, 24, 168)


@dataclass(frozen=True)
class DatabaseCollector:
    service: Service

    def collect(self) -> list[Metric]:
        try:
            found = _metrics(self.service)
        except Unavailable:
            found = []
        return [*found, _gauge("database_up", "Whether it could be read.", [], [[bool(found)]])]


def _metrics(service: Service) -> list[Metric]:
    with service.database.read() as connection:
        counted = totals(connection, service.clock())
    followed = following.health(service)
    now_us = service.clock()
    return [
        CounterMetricFamily(
            "quakecast_ingested_total",
            "Events, revisions and withdrawals stored, by any route.",
            counted.revisions,
        ),
        _gauge(
            "forecast_age_seconds",
            "Since a forecast was last put on record.",
            ["region"],
            ([name, (now_us - then) / SECOND_US] for name, then in counted.issued_us.items()),
        ),
        _gauge(
            "data_current",
            "Whether the forecast's data status is `current`.",
            ["region"],
            ([each.name, each.data.status == "current"] for each in overview.describe_all(service)),
        ),
        _gauge(
            "feed_up",
            "Whether the feed's status is `ok`.",
            ["region", "feed"],
            ([feed.region, feed.name, feed.status == "ok"] for feed in followed),
        ),
        _gauge(
            "feed_lag_seconds",
            "Since the time up to which the feed has been read.",
            ["region", "feed"],
            ([f.region, f.name, (now_us - to_us(f.read_until)) / SECOND_US] for f in followed),
        ),
        _gauge("alerts_waiting", "Webhooks still to deliver.", [], [[counted.waiting_deliveries]]),
        *_chances(service),
    ]


def _chances(service: Service) -> list[Metric]:
    """The present forecast of each region, for Mc and each whole magnitude."""
    chances, ratios = [], []
    for name in registry.ready(service):
        present = outlook(service, name)
        magnitudes = [m for m in present.magnitudes if m == present.region.mc or m.is_integer()]
        for hours in FORECAST_HOURS:
            forecast = present.forecast(hours)
            values = forecast.probabilities(magnitudes), forecast.times_normal(magnitudes)
            for magnitude, chance, ratio in zip(magnitudes, *values, strict=True):
                chances.append([name, str(hours), f"{magnitude:g}", chance])
                ratios.append([name, str(hours), f"{magnitude:g}", ratio])
    labels = ["region", "hours", "magnitude"]
    return [
        _gauge("forecast_probability", "Of an event of that magnitude or more.", labels, chances),
        _gauge("forecast_times_normal", "Their expected number over normal.", labels, ratios),
    ]


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[list[Any]]) -> Metric:
    """Each row holds the labels' values, then the gauge's."""
    gauge = GaugeMetricFamily(f"quakecast_{name}", meaning, labels=labels)
    for *label_values, value in rows:
        gauge.add_metric(label_values, value)
    return gauge
