"""`quakecast feed` and `quakecast fetch`."""

from pathlib import Path
from typing import Annotated

import typer

from app import terminal
from app.errors import InvalidInput

commands = typer.Typer()
feed = typer.Typer(
    help="Follow agencies' FDSN event services.",
    epilog="Example: quakecast feed add ingv --region italy",
    no_args_is_help=True,
)
commands.add_typer(feed, name="feed")

Source = Annotated[
    str,
    typer.Argument(
        metavar="SERVICE", help="ingv, usgs, emsc, geonet, or any FDSN event service's address."
    ),
]
Agency = Annotated[
    str | None,
    typer.Option(help="Whose catalog an address serves. Default: a name made from the address."),
]
Region = Annotated[str | None, typer.Option(help="May be left out when there is only one.")]


@feed.command(epilog="Example: quakecast feed add ingv --region italy")
def add(
    service: Source,
    region: Region = None,
    since: Annotated[
        int | None, terminal.time_option("Where history starts. Default: a year ago.")
    ] = None,
    every: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="The pause between polls.")
    ] = 60,
    agency: Agency = None,
) -> None:
    """Have `quakecast serve` poll a service for a region, and fill in its history."""
    from app.feeds import following
    from app.feeds.providers import provider
    from app.seismology.times import to_datetime
    from app.service import open_service

    source = provider(service, agency)
    with open_service() as opened:
        added = following.add(opened, source, region, since_us=since, every_s=every)
    typer.echo(
        f"Added the feed {added.name} to {added.region}. While `quakecast serve` runs, it reads "
        f"events since {to_datetime(added.since_us):%Y-%m-%d} and polls every {every} s; "
        "`quakecast feed list` shows how far it is."
    )


@feed.command("list", epilog="Example: quakecast feed list")
def list_feeds() -> None:
    """Show each feed and how it is doing."""
    from rich.console import Console
    from rich.table import Column, Table

    from app.feeds import following
    from app.service import open_service

    with open_service() as service:
        followed = following.health(service)
    name = Column("Feed", overflow="fold")
    table = Table(name, "Region", "Status", "Read until (UTC)", box=None, pad_edge=False)
    for one in followed:
        table.add_row(one.name, one.region, one.status, f"{one.read_until:%F %T}")
    console = Console(markup=False, highlight=False)
    console.print(table if followed else "There is no feed yet: see `quakecast feed add --help`.")
    for one in followed:
        if one.problem:
            typer.echo(f"{one.name} in {one.region}: {one.problem}")


@feed.command(epilog="Example: quakecast feed remove ingv")
def remove(
    which: Annotated[str, typer.Argument(metavar="FEED", help="Its name or address.")],
    region: Annotated[str | None, typer.Option(help="Needed if it feeds several.")] = None,
) -> None:
    """Stop following a service. The events that it brought stay."""
    from app.feeds import following
    from app.service import open_service

    with open_service() as service:
        removed = following.remove(service, which, region)
    typer.echo(f"Removed the feed {removed.name} from {removed.region}.")


@commands.command(
    epilog="Example: quakecast fetch geonet --area=-48,-34,165,-178 --start 2012-01-01 "
    "--min-magnitude 2.5 --out nz.csv.gz"
)
def fetch(
    service: Source,
    start: Annotated[int, terminal.time_option("From this time, included.")],
    out: Annotated[
        Path, typer.Option(dir_okay=False, help="The plain CSV; compressed if it ends in .gz.")
    ],
    area: Annotated[
        str | None,
        typer.Option(metavar="S,N,W,E", help="In degrees; an E below W crosses the date line."),
    ] = None,
    end: Annotated[int | None, terminal.time_option("Up to this time. Default: now.")] = None,
    min_magnitude: Annotated[
        float | None, typer.Option(min=-5, max=10, metavar="M", help="Default: every event.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(help="Instead of --area: the box around this region.")
    ] = None,
    agency: Agency = None,
) -> None:
    """Download a catalog for an area and period, ready for `quakecast-train fit`."""
    from app.feeds import fetching
    from app.feeds.fdsn import Search
    from app.feeds.providers import provider
    from app.regions import registry
    from app.service import open_service, system_clock

    source = provider(service, agency)
    if (area is None) == (region is None):
        raise InvalidInput("give either --area SOUTH,NORTH,WEST,EAST or --region NAME.")
    if area is None:
        with open_service() as opened:
            box = registry.find(opened, region).area
    else:
        box = terminal.box(area)
    search = Search(*box.bounds, min_magnitude)
    end_us = system_clock() if end is None else min(end, system_clock())
    with terminal.progress() as progress:
        task = progress.add_task(source.name, total=end_us - start)
        count = fetching.fetch(
            *(source, search, start, end_us, out),
            reached=lambda time_us, events: progress.update(
                task, completed=time_us - start, description=f"{events:,} events"
            ),
            warn=lambda text: progress.console.print(text, markup=False, highlight=False),
        )
    typer.echo(f"Wrote {count:,} events to {out}.")
