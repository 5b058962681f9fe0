"""`quakecast-train fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app import terminal
from app.errors import InvalidInput
from app.formats.options import ReadOptions
from app.terminal.options import Column, DayFirst, SkipBadRows, Timezone
from training.cli.options import Box, Credit, Mc, Seed, Steps, require_writable, stages

if TYPE_CHECKING:
    from app.seismology.catalog import Catalog

commands = typer.Typer()


@commands.command(epilog="Example: quakecast-train fit italy.csv --mc 1.5 --out italy.bundle")
def fit(
    out: Annotated[
        Path,
        typer.Option(metavar="BUNDLE", help="The file to write; its model card goes beside it."),
    ],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Catalogs, in any format that `import` reads.")
    ] = None,
    from_database: Annotated[
        bool, typer.Option("--from-database", help="Fit on the events that the service holds.")
    ] = False,
    mc: Mc = None,
    until: Annotated[int | None, terminal.time_option("Use only the events before this.")] = None,
    area: Box = None,
    from_bundle: Annotated[
        str, typer.Option(metavar="BUNDLE", help="The bundle whose models to start from.")
    ] = "pretrained",
    magnitude_type: Annotated[
        str | None,
        typer.Option(help="The catalog's scale, such as Mw.", show_default="its commonest"),
    ] = None,
    convert_from: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CATALOG",
            help="The same earthquakes on a feed's scale; the bundle then converts from it.",
        ),
    ] = None,
    credit: Credit = "",
    steps: Steps = None,
    seed: Seed = 0,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Adapt the pretrained models, rules and tree to a region, and write them as one bundle."""
    if bool(files) == from_database:
        raise InvalidInput("give either catalog files or --from-database.")
    card = out.with_name(out.name.removesuffix(".bundle") + ".html")
    for path in out, card:
        require_writable(path, [*(files or ()), *(convert_from or ())])

    from app.models.bundle import find_bundle

    start = find_bundle(from_bundle)
    outline = None if area is None else terminal.box(area)
    options = ReadOptions.of(column, day_first, skip_bad_rows, timezone)
    catalog, commonest_type = _from_files(files, options) if files else _from_database()
    other_scale = terminal.read(convert_from, ReadOptions()) if convert_from else None

    from training import fitting
    from training.card import write_card
    from training.cli.summary import show_bundle

    with stages() as begin:
        bundle = fitting.fit(
            catalog,
            start=start,
            mc=mc,
            until_us=until,
            area=outline,
            seed=seed,
            steps=steps,
            credit=credit,
            magnitude_type=magnitude_type or commonest_type,
            convert_from=other_scale,
            progress=begin,
        )
        out.write_bytes(bundle.content)
        begin("Drawing the model card")
        source = ", ".join(file.name for file in files) if files else "the service's database"
        manifest = bundle.manifest
        write_card(card, bundle, manifest.fitted_for, catalog, manifest.held_out, source=source)
    typer.echo(f"Wrote bundle {bundle.id} to {out}, and its model card to {card}.")
    show_bundle(bundle)


def _from_files(files: list[Path], options: ReadOptions) -> tuple["Catalog", str | None]:
    reading = terminal.read(files, options)
    commonest = reading.earthquakes["magnitude_type"].drop_nulls().mode()
    return reading.catalog(), min(commonest, default=None)


def _from_database() -> tuple["Catalog", None]:
    from app.events.listing import counted_events
    from app.service import open_service

    with open_service() as service:
        return counted_events(service), None
