"""The HTTP application. `uvicorn app.main:app` serves it with the environment's settings."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from app import logs, worker
from app.advisories import routes as advisory_routes
from app.alerts import routes as alert_routes
from app.dashboard import activity_routes
from app.dashboard import routes as dashboard_routes
from app.events import export_routes, import_routes, report_routes
from app.events import routes as event_routes
from app.feeds import routes as feed_routes
from app.forecasts import region_cache
from app.forecasts import routes as forecast_routes
from app.http import caching, labelling, pacing, problems
from app.http.dependencies import refuse_unknown_parameters
from app.jobs import Job
from app.operations import routes as operation_routes
from app.regions import routes as region_routes
from app.rules import routes as rule_routes
from app.service import Service, open_service
from app.settings import Settings
from app.stream import routes as stream_routes
from app.stream.broadcast import Broadcast
from app.track_record import routes as track_record_routes
from app.tree import routes as tree_routes

# Routes are tried in order: the busiest first, and last `events`, whose ids may hold slashes.
ROUTES = (
    forecast_routes,
    report_routes,
    advisory_routes,
    rule_routes,
    tree_routes,
    region_routes,
    feed_routes,
    track_record_routes,
    alert_routes,
    stream_routes,
    import_routes,
    export_routes,
    activity_routes,
    event_routes,
)
DESCRIPTION = (
    "Forecasts of the largest earthquake of the next hour: probabilities, never a warning or an "
    "all-clear. Writes need the key that `quakecast key` shows; enter it under **Authorize**."
)


def create_app(service: Service | None = None, jobs: Sequence[Job] | None = None) -> FastAPI:
    """Without a `service`, the application opens its own when it starts."""
    settings = service.settings if service else Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as running:
            if service is None:
                logs.configure(settings)
            opened = app.state.service = service or running.enter_context(open_service(settings))
            app.state.answers = caching.Answers(opened)
            app.state.store = report_routes.group_commit(opened)
            app.state.importing = asyncio.Lock()
            app.state.broadcast = Broadcast(opened)
            app.state.keys.prepare()
            pacing.share_out_threads()
            work = worker.standard_jobs(opened) if jobs is None else jobs
            if work:
                running.enter_context(region_cache.warming(opened))
            running.enter_context(worker.working(opened, work))
            yield

    app = FastAPIOffline(
        title="Quakecast",
        version=version("quakecast"),
        description=DESCRIPTION,
        lifespan=lifespan,
        dependencies=[Depends(refuse_unknown_parameters), Depends(pacing.take_turn)],
        redoc_url=None,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    for module in ROUTES:
        app.include_router(module.router)
    dashboard_routes.install(app)
    problems.install(app)
    app.add_middleware(labelling.Labelling)
    operation_routes.install(app, settings)
    return app


app = create_app()
