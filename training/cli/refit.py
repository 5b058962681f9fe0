"""`quakecast-train refit`."""

from typing import Annotated

import typer

from training.cli.options import Seed

commands = typer.Typer()


@commands.command(epilog="Example: quakecast-train refit --region italy")
def refit(
    name: Annotated[
        str | None, typer.Option("--region", help="Needed only if there are several.")
    ] = None,
    trial_days: Annotated[
        int, typer.Option(min=7, max=36_500, help="The last days, on which the two are compared.")
    ] = 180,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Activate nothing.")] = False,
    seed: Seed = 0,
) -> None:
    """Fit a challenger on the database's events; activate it if it beats the region's bundle."""
    from app.forecasts import region_cache
    from app.regions import activation, registry
    from app.service import open_service
    from training.refit import challenge

    with open_service() as service:
        name = registry.find(service, name).name
        lock = service.database.lock(f"refit-{name}")
        try:
            if not lock.hold():
                typer.echo(f"Another refit of {name} is running; this one does nothing.")
                return
            with region_cache.view(service, name) as region:
                active, catalog = region.bundle, region.forecaster.catalog
            verdict = challenge(active, catalog, region.counting, trial_days=trial_days, seed=seed)
            action = f"Kept bundle {active.id}"
            if verdict.winner:
                if not dry_run:
                    activation.activate(service, name, verdict.winner, replacing=active.id)
                verb = "Would activate" if dry_run else "Activated"
                action = f"{verb} bundle {verdict.winner.id} in place of {active.id}"
            typer.echo(f"{action} for {name}: {verdict.reason}.")
        finally:
            lock.release()
