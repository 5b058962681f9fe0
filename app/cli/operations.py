"""`quakecast serve`, `key` and `copy`."""

import os
import socket
import tempfile
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.errors import Conflict

if TYPE_CHECKING:
    from fastapi import FastAPI

GRACE_S = 30  # for requests in flight when the server is told to stop

commands = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is all of them.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


@commands.command(epilog="Example: quakecast serve --port 8000")
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[
        int, typer.Option(min=1, envvar="QUAKECAST_WORKERS", help="Processes; at most one a core.")
    ] = 1,
    first_bundle: Annotated[
        str | None,
        typer.Option(help="A shipped bundle, such as italy, to serve if the database is new."),
    ] = None,
) -> None:
    """Run the service."""
    from app import logs
    from app.predictors.bundle import read_bundle, shipped_bundle
    from app.services import regions
    from app.services.service import open_service

    with open_service() as service:  # here, so that a wrong setting is one line and not a crash
        logs.configure(service.settings)
        if first_bundle:
            regions.activate_first(service, first_bundle, read_bundle(shipped_bundle(first_bundle)))
    run_server("app.main:app", host, port, workers)


def run_server(app: "FastAPI | str", host: str, port: int, workers: int = 1) -> None:
    """Serve until SIGTERM or Ctrl+C. Several workers need the app's name, not the app."""
    import uvicorn

    try:  # uvicorn would find out only after starting the background work
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise Conflict(
            f"cannot listen on port {port}: {error.strerror}. Stop what uses it, or choose "
            "another with --port (`make run PORT=8001`)."
        ) from None
    with ExitStack() as stack:
        if workers > 1:  # each leaves its metrics in a file, and whichever is asked adds them up
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="quakecast-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            app,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=GRACE_S,
            timeout_worker_healthcheck=GRACE_S,  # a worker busy with an import is not a hung one
        )


@commands.command(epilog="Example: quakecast key --role send")
def key(
    role: Annotated[
        Literal["api", "send", "read"],
        typer.Option(help="api may do everything; send may only send events; read may only read."),
    ] = "api",
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Make a new key. The previous one still works.")
    ] = False,
    retire: Annotated[
        bool, typer.Option("--retire", help="Stop accepting the previous key.")
    ] = False,
) -> None:
    """Show a key, making it if there is none. Running services follow a change within a second."""
    from app.keys import Keys, Role
    from app.settings import Settings

    keys = Keys(Settings())
    if rotate:
        keys.rotate(Role(role))
    if retire:
        keys.retire(Role(role))
    typer.echo(keys.current(Role(role)))


@commands.command(epilog="Example: quakecast copy sqlite:///backup.db")
def copy(
    database_url: Annotated[
        str, typer.Argument(help="sqlite:///FILE or postgresql://USER@HOST/DATABASE; it is empty.")
    ],
) -> None:
    """Copy the whole database, as of one moment, to an empty one. The service may keep running."""
    from app.services.service import open_service
    from app.storage import copying
    from app.storage.database import Database

    with open_service() as service, closing(Database(database_url, service.clock)) as target:
        counts = copying.copy(service.database, target)
    tables = ", ".join(f"{table} {count:,}" for table, count in counts.items() if count)
    typer.echo(f"Copied {sum(counts.values()):,} rows: {tables}.")
