"""`quakecast activate` and `quakecast region`."""

from typing import Annotated

import typer

commands = typer.Typer()
region = typer.Typer(
    help="Add regions, list them, roll back their bundles, or remove them.",
    epilog="Example: quakecast region list",
    no_args_is_help=True,
)
commands.add_typer(region, name="region")

Name = Annotated[str, typer.Argument(help="The region's name.", show_default=False)]


@commands.command(epilog="Example: quakecast activate italy --region italy")
def activate(
    bundle: Annotated[
        str, typer.Argument(help="A file from `quakecast-train fit`, or `italy` or `pretrained`.")
    ],
    name: Annotated[str, typer.Option("--region", help="A new region, or one to update.")],
) -> None:
    """Check a bundle and make it a region's. Running services follow at once."""
    from app.models.bundle import find_bundle
    from app.regions import activation, registry
    from app.service import open_service

    checked = find_bundle(bundle)
    with open_service() as service:
        activation.activate(service, name, checked)
        record = registry.find(service, name)
    reach = f", from M{record.mc:g} up" if record.has_mc else ""
    typer.echo(f"Bundle {checked.id} now forecasts for {name}{reach}.")


@region.command(epilog="Example: quakecast region add greece --area 34,42,19,29")
def add(
    name: Name,
    area: Annotated[
        str | None,
        typer.Option(help="SOUTH,NORTH,WEST,EAST in degrees, or world.", show_default=False),
    ] = None,
    mc: Annotated[
        float | None,
        typer.Option(
            help="The magnitude from which the catalog is complete.", show_default="found"
        ),
    ] = None,
    display_name: Annotated[
        str | None, typer.Option(help="What sentences call the region.", show_default="its name")
    ] = None,
) -> None:
    """Create a region that the pretrained model serves at once, or change one."""
    from app.regions import activation, overview, registry
    from app.regions.record import EVENTS_FOR_MC
    from app.seismology.boxes import parse_area
    from app.service import open_service

    box = None if area is None else parse_area(area, "--area")
    with open_service() as service:
        before = registry.active(service).get(name)
        record = activation.add(service, name, box, mc, display_name)
        answer = overview.describe(service, name)
    model = "the pretrained model" if answer.pretrained else "its fitted bundle"
    done = "Added" if before is None else "Kept" if before == record else "Changed"
    typer.echo(f"{done} {name} ({record.display_name}), with {model}.")
    if not record.has_mc:
        typer.echo(f"Its Mc will be found once it has {EVENTS_FOR_MC} events.")
    else:
        found = "" if record.definition.mc_found_with is None else ", as found from its events"
        typer.echo(f"It is forecast from M{record.mc:g} up{found}.")
    if before and before.bundle_id != record.bundle_id:
        typer.echo(f"`quakecast region rollback {name}` returns to bundle {before.bundle_id}.")
    if not answer.feeds:
        typer.echo(f"For live events, add a feed, such as: quakecast feed add emsc --region {name}")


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
        bundle = answer.bundle.id + " (pretrained)" * bool(answer.bundle.pretrained)
        table.add_row(answer.name, bundle, *figures, answer.data.status, feeds)
    console = Console(markup=False, highlight=False)
    console.print(table if answers else f"There is no region yet: {HOW_TO_ACTIVATE}.")
    for answer in answers:
        if answer.problem:
            console.print(answer.problem)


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
