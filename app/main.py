"""The HTTP application. `uvicorn app.main:app` serves it with the environment's settings."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from app import logs, worker
from app.api import (
    activity,
    alerts,
    caching,
    dashboard,
    events,
    exports,
    feeds,
    forecasts,
    labelling,
    operations,
    problems,
    record,
    regions,
    reports,
    rules,
    stream,
    tree,
)
from app.api.dependencies import refuse_unknown_parameters
from app.keys import Keys
from app.services.jobs import Job
from app.services.service import Service, open_service
from app.settings import Settings

# Routes are tried in order: the busiest first, and last `events`, whose ids may hold slashes.
ROUTES = (
    *(forecasts, reports, rules, tree, regions, feeds, record, alerts, stream, exports),
    *(activity, dashboard, events),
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
            app.state.store = reports.group_commit(opened)
            app.state.importing = asyncio.Lock()
            Keys(settings).prepare()
            opened.regions.warm()
            work = worker.standard_jobs(opened) if jobs is None else jobs
            running.enter_context(worker.working(opened, work))
            yield

    app = FastAPIOffline(
        title="Quakecast",
        version=version("quakecast"),
        description=DESCRIPTION,
        lifespan=lifespan,
        dependencies=[Depends(refuse_unknown_parameters)],
        redoc_url=None,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )
    for module in ROUTES:
        app.include_router(module.router)
    problems.install(app)
    app.add_middleware(labelling.Labelling)
    operations.install(app, settings)
    return app


app = create_app()
