"""Starting uvicorn, for every command that serves."""

import os
import socket
import tempfile
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from app.errors import Conflict

if TYPE_CHECKING:
    from fastapi import FastAPI

GRACE_S = 30  # for requests in flight when the server is told to stop

Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is all of them.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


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
            os.environ["QUAKECAST_WORKERS"] = str(workers)  # they share the connections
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
