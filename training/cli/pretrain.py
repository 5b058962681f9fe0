"""`quakecast-train pretrain`."""

from pathlib import Path
from typing import Annotated

import typer

from app import terminal
from app.formats.options import ReadOptions
from app.terminal.options import Column, DayFirst, SkipBadRows, Timezone
from training.cli.options import Credit, Seed, Steps, require_writable, stages

commands = typer.Typer()


@commands.command(epilog="Example: quakecast-train pretrain catalogs/*.csv --out world.bundle")
def pretrain(
    files: Annotated[
        list[Path], typer.Argument(metavar="CATALOG...", help="One file for each region.")
    ],
    out: Annotated[Path, typer.Option(metavar="BUNDLE", help="The file to write.")],
    until: Annotated[int | None, terminal.time_option("Use only the events before this.")] = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOUTH,NORTH,WEST,EAST[,FROM]",
            help="Read no event in this area, or none from this date on. May be repeated.",
        ),
    ] = None,
    credit: Credit = "",
    seed: Seed = 0,
    steps: Steps = None,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Learn from many regions' catalogs one bundle that can serve any region."""
    from training.leaving_out import LeftOut

    require_writable(out, files)
    left_out = [LeftOut.parse(text) for text in leave_out or ()]
    options, catalogs = ReadOptions.of(column, day_first, skip_bad_rows, timezone), {}
    names = [file.name for file in files]
    for file in sorted(files):
        catalog = terminal.read([file], options).catalog().between(None, until)
        for each in left_out:
            catalog = each.taken_from(catalog)
        catalogs[file.name if names.count(file.name) == 1 else str(file)] = catalog

    from training import pretraining
    from training.cli.summary import show_bundle

    with stages() as begin:
        bundle = pretraining.pretrain(
            catalogs, credit=credit, seed=seed, steps=steps, progress=begin
        )
    out.write_bytes(bundle.content)
    typer.echo(f"Wrote bundle {bundle.id} to {out}.")
    assert bundle.manifest.pretraining
    if unused := [name for name in catalogs if name not in bundle.manifest.pretraining.catalogs]:
        typer.echo(f"Too few events were left to learn from in {', '.join(unused)}.")
    show_bundle(bundle)
