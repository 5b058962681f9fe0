"""What surrounds the routes: probes, metrics, limits, keys and logs."""

import os
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from app.alerts import routes as alert_routes
from app.http import access
from app.http.batching import Batcher
from app.http.dependencies import Served
from app.http.keys import Keys
from app.http.limits import Limits
from app.http.monitoring import LATENCY, Monitoring
from app.http.pacing import Pacing
from app.jobs import Precedence
from app.operations.metrics import DatabaseCollector
from app.settings import Settings

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
async def liveness() -> dict[str, str]:
    """200 while the process answers at all."""
    return {"status": "alive"}


@router.get("/readyz")
async def readiness(request: Request) -> dict[str, str]:
    """200 while the database takes writes, also with stale data or no bundle; otherwise 503."""
    await request.app.state.check.promptly(None)
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def prometheus_metrics(service: Served) -> Response:
    """Latency, ingestion, feed lag and forecast age, for all the workers of this server."""
    registry = CollectorRegistry()
    registry.register(DatabaseCollector(service))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(LATENCY)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def install(app: FastAPI, settings: Settings) -> None:
    """Call last, once the app has its other middleware and its error handlers."""
    app.include_router(router)
    app.state.check = Batcher(lambda probes: [app.state.service.database.check()] * len(probes))
    app.state.keys = Keys(settings)
    app.add_middleware(Pacing, lambda: app.state.service.state(Precedence).is_claimed())
    app.add_middleware(Limits)
    app.add_middleware(access.Access, app.state.keys, settings.private_reads)
    app.middleware_stack = Monitoring(app.build_middleware_stack())  # so that it sees 500s too
    app.webhooks.include_router(alert_routes.calls)
    undescribed = app.openapi

    def openapi() -> dict[str, Any]:
        schema = undescribed()
        access.describe(schema, private_reads=settings.private_reads)
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
