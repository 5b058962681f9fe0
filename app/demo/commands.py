"""`quakecast demo` and `compile`."""

import typer

from app.http.server import Host, Port, run_server

commands = typer.Typer()


@commands.command(epilog="Example: quakecast demo --port 8000")
def demo(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the service on simulated events, in a data folder of its own."""
    import numpy as np
    from pydantic import SecretStr

    from app import logs, worker
    from app.demo.simulation import open_demo
    from app.jobs import Job
    from app.main import create_app
    from app.settings import Settings

    # The keys stay the usual ones, so that `quakecast key` serves for the demo too.
    folder = Settings().data_dir / "demo"
    settings = Settings(database_url=SecretStr(f"sqlite:///{folder / 'quakecast.db'}"))
    logs.configure(settings)
    with open_demo(settings, np.random.default_rng()) as (service, simulation):
        typer.echo(f"Simulated events, kept in {folder}. Open http://{host}:{port}/", err=True)
        jobs = [*worker.standard_jobs(service), Job(simulation.release, pause_s=1)]
        run_server(create_app(service, jobs), host, port)


@commands.command("compile", epilog="Example: quakecast compile")
def compile_ahead() -> None:
    """Compile the numerical loops now, so that no start or request has to wait for that."""
    from app.demo.compiling import compile_loops

    compile_loops()
