"""`quakecast convert` and `quakecast export`. Both write a catalog to standard output."""

import sys
from typing import Annotated

import typer

from app.formats.options import Format, ReadOptions
from app.terminal import time_option
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone

commands = typer.Typer()

Written = Annotated[
    Format, typer.Option(help="What to write; text is FDSN text.", case_sensitive=False)
]


@commands.command(epilog="Example: quakecast convert events.xml > events.csv")
def convert(
    files: Files,
    format: Written = Format.CSV,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Write any catalog files to standard output as one plain CSV, in order of time."""
    from app.formats.reader import read_events
    from app.formats.writers import BATCH_EVENTS, WRITERS

    reading = read_events(files, ReadOptions.of(column, day_first, skip_bad_rows, timezone))
    sys.stdout.buffer.writelines(WRITERS[format](reading.events.iter_slices(BATCH_EVENTS)))
    if reading.withdrawals:
        typer.echo(f"Left out as deleted or rejected: {len(reading.withdrawals):,}.", err=True)
    if reading.notice:
        typer.echo(reading.notice, err=True)


@commands.command(epilog="Example: quakecast export --format quakeml --min-magnitude 4 > large.xml")
def export(
    format: Written = Format.CSV,
    start: Annotated[int | None, time_option("From this time, included.")] = None,
    end: Annotated[int | None, time_option("Up to this time, not included.")] = None,
    min_magnitude: Annotated[float | None, typer.Option(help="Only events that reach it.")] = None,
    region: Annotated[str | None, typer.Option(help="Only events inside its area.")] = None,
    known_at: Annotated[int | None, time_option("Only what had been received by then.")] = None,
) -> None:
    """Write the events in the database to standard output."""
    from app.events.exports import exported
    from app.events.listing import select
    from app.events.store import Selection
    from app.service import open_service

    with open_service() as service:
        selection = select(service, Selection(start, end, min_magnitude), region, known_at)
        sys.stdout.buffer.writelines(exported(service, selection, format))
