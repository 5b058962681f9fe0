"""What both command lines share. It imports little, so that `--help` is instant."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

import typer

from app.errors import QuakecastError
from app.seismology.times import to_us

if TYPE_CHECKING:
    from rich.progress import Progress


def run(commands: typer.Typer) -> None:
    """Run a command line, showing what a user can fix without a traceback."""
    try:
        commands()
    except (QuakecastError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)


def time_option(help: str, *names: str) -> Any:
    """An option that is typed as an ISO 8601 date or time, and arrives as microseconds."""
    return typer.Option(*names, help=help, parser=_time_us, metavar="TIME", show_default=False)


def progress() -> "Progress":
    """Bars on standard error."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True))


def _time_us(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise typer.BadParameter(
            f"{text!r} is not a date or time such as 2016-10-30 or 2016-10-30T07:00Z"
        ) from None
    return to_us(moment)
