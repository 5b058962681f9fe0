"""Prometheus metrics. All but latency come from the database, so every replica gives the same."""

import os

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from app.api.monitoring import LATENCY
from app.services.service import Service


def exposition(service: Service) -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(LATENCY)
    return generate_latest(registry)
