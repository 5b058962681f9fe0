"""`quakecast serve`, `key` and `copy`."""

from contextlib import closing
from typing import Annotated, Literal

import typer

from app.http.server import Host, Port, run_server

commands = typer.Typer()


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
    from app.models.bundle import read_bundle, shipped_bundle
    from app.regions import activation
    from app.service import open_service
    from app.settings import Settings

    # Opened here too, so that a wrong setting is one line and not a crash.
    with open_service(Settings(workers=workers)) as service:
        logs.configure(service.settings)
        activation.add_configured(service)
        if first_bundle:
            activation.activate_first(
                service, first_bundle, read_bundle(shipped_bundle(first_bundle))
            )
    run_server("app.main:app", host, port, workers)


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
    from app.http.keys import Keys, Role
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
    from app.database import copying
    from app.database.connections import Database
    from app.service import open_service

    with open_service() as service, closing(Database(database_url, service.clock)) as target:
        counts = copying.copy(service.database, target)
    tables = ", ".join(f"{table} {count:,}" for table, count in counts.items() if count)
    typer.echo(f"Copied {sum(counts.values()):,} rows: {tables}.")
