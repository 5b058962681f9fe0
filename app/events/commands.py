"""`quakecast import` and `quakecast imports`."""

from typing import Annotated

import typer

from app import terminal
from app.formats.options import ReadOptions
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone

commands = typer.Typer()
past = typer.Typer(
    help="See earlier imports, and undo one.",
    epilog="Example: quakecast imports undo",
    no_args_is_help=True,
)
commands.add_typer(past, name="imports")


@commands.command("import", epilog="Example: quakecast import italy.csv.gz")
def import_files(
    files: Files,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Store catalog files in the database, all or nothing. Doing it again changes nothing."""
    from dataclasses import replace

    from app.events.imports import import_events
    from app.formats.reader import read_events
    from app.service import open_service

    names = repr(files[0].name)[1:-1] + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    with open_service() as service, terminal.progress() as progress:
        task = progress.add_task("Reading", total=None)
        reading = read_events(files, ReadOptions.of(column, day_first, skip_bad_rows, timezone))
        progress.update(task, description="Storing", total=len(reading))
        tally = import_events(service, reading, lambda n: progress.advance(task, n), names)
    withdrawn = f", {tally.withdrawn:,} withdrawn" if tally.withdrawn else ""
    typer.echo(
        f"{tally.created:,} created, {tally.updated:,} updated, "
        f"{tally.unchanged:,} unchanged{withdrawn}."
    )
    typer.echo(replace(reading, notes=tally.notes).notice, err=True)
    if tally.import_id:
        typer.echo(f"To take it back: quakecast imports undo {tally.import_id}", err=True)


@past.command("list", epilog="Example: quakecast imports list")
def list_imports(
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many to show.")] = 20,
) -> None:
    """Show the imports that changed anything, the newest first."""
    from rich.console import Console
    from rich.table import Table

    from app.events.imports import past_imports
    from app.service import open_service

    with open_service() as service:
        found = past_imports(service, limit)
    table = Table("Id", "When (UTC)", "File", "Created", "Updated", "", box=None, pad_edge=False)
    for one in found:
        table.add_row(
            *(str(one.id), f"{one.imported_at:%F %H:%M}", one.files or "over HTTP"),
            *(f"{one.created:,}", f"{one.updated:,}", "undone" if one.undone_at else ""),
        )
    Console(markup=False, highlight=False).print(table if found else "There is no import yet.")


@past.command(epilog="Example: quakecast imports undo 3")
def undo(
    which: Annotated[
        int | None,
        typer.Argument(metavar="[ID]", min=1, max=2**62, help="Default: the last not yet undone."),
    ] = None,
) -> None:
    """Put events back as they were before an import. Those revised since then stay as they are."""
    from app.events import imports
    from app.service import open_service

    with open_service() as service:
        done = imports.undo(service, which)
    kept = f", {done.kept:,} kept as they have been revised since" if done.kept else ""
    typer.echo(
        f"Import {done.import_id} is undone: {done.withdrawn:,} withdrawn, "
        f"{done.restored:,} restored{kept}."
    )
