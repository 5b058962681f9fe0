"""`quakecast import`."""

import typer

from app import terminal
from app.formats.options import ReadOptions
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone

commands = typer.Typer()


@commands.command("import", epilog="Example: quakecast import italy.csv.gz")
def import_files(
    files: Files,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Store catalog files in the database, all or nothing. Doing it again changes nothing."""
    from app.events.imports import import_events
    from app.formats.reader import read_events
    from app.service import open_service

    with open_service() as service, terminal.progress() as progress:
        task = progress.add_task("Reading", total=None)
        reading = read_events(files, ReadOptions.of(column, day_first, skip_bad_rows, timezone))
        progress.update(task, description="Storing", total=len(reading))
        tally = import_events(service, reading, lambda count: progress.advance(task, count))
    withdrawn = f", {tally.withdrawn:,} withdrawn" if tally.withdrawn else ""
    typer.echo(
        f"{tally.created:,} created, {tally.updated:,} updated, "
        f"{tally.unchanged:,} unchanged{withdrawn}."
    )
    if reading.notice:
        typer.echo(reading.notice, err=True)
