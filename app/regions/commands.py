"""`quakecast activate` and `quakecast region`."""

from typing import Annotated

import typer

commands = typer.Typer()
region = typer.Typer(
    help="List regions, roll back their bundles, or remove them.",
    epilog="Example: quakecast region list",
    no_args_is_help=True,
)
commands.add_typer(region, name="region")

Name = Annotated[str, typer.Argument(help="The region's name.", show_default=False)]


@commands.command(epilog="Example: quakecast activate italy --region italy")
def activate(
    bundle: Annotated[
        str, typer.Argument(help="A file from `quakecast-train fit`, or `italy`, which is shipped.")
    ],
    name: Annotated[str, typer.Option("--region", help="A new region, or one to update.")],
) -> None:
    """Check a bundle and make it a region's. Running services follow at once."""
    from app.models.bundle import find_bundle
    from app.regions import activation
    from app.service import open_service

    checked = find_bundle(bundle)
    with open_service() as service:
        activation.activate(service, name, checked)
    typer.echo(f"Bundle {checked.id} now forecasts for {name}, from M{checked.manifest.mc:g} up.")


@region.command("list", epilog="Example: quakecast region list")
def list_regions() -> None:
    """Show each region with its bundle and the state of its data."""
    from rich.console import Console
    from rich.table import Table

    from app.regions import overview
    from app.regions.registry import HOW_TO_ACTIVATE
    from app.service import open_service

    with open_service() as service:
        answers = overview.describe_all(service)
    table = Table("Region", "Bundle", "Mc", "Events", "Data", "Feeds", box=None, pad_edge=False)
    for answer in answers:
        feeds = ", ".join(f"{feed.name} ({feed.status})" for feed in answer.feeds)
        figures = "not yet" if answer.mc is None else f"{answer.mc:g}", f"{answer.events:,}"
        table.add_row(answer.name, answer.bundle.id, *figures, answer.data.status, feeds)
    Console().print(table if answers else f"There is no region yet: {HOW_TO_ACTIVATE}.")


@region.command(epilog="Example: quakecast region rollback italy")
def rollback(name: Name) -> None:
    """Return to the bundle that the active one replaced."""
    from app.regions import activation, registry
    from app.service import open_service

    with open_service() as service:
        activation.roll_back(service, name)
        typer.echo(f"Bundle {registry.find(service, name).bundle_id} forecasts for {name} again.")


@region.command(epilog="Example: quakecast region remove italy")
def remove(name: Name) -> None:
    """Stop serving a region, and end its feeds. Its events and issued forecasts stay on record."""
    from app.regions import activation
    from app.service import open_service

    with open_service() as service:
        activation.remove(service, name)
    typer.echo(f"Removed {name}.")
