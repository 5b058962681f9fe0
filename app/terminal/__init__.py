"""What both command lines share. It imports little, so that `--help` is instant."""

import gc
import math
import shlex
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from app.errors import InvalidInput, QuakecastError
from app.formats.options import MissingOptions, ReadOptions
from app.seismology.times import to_us

if TYPE_CHECKING:
    from rich.progress import Progress

    from app.formats.reader import Reading
    from app.seismology.area import Area


def run(commands: typer.Typer) -> None:
    """Run a command line, showing what a user can fix without a traceback."""
    gc.set_threshold(100_000)  # rows come by the thousand, and form no cycles worth hunting
    try:
        commands()
    except (QuakecastError, OSError) as error:
        if isinstance(error, MissingOptions):
            error = error.advising(shlex.join([*_command_line(), *error.words]))
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)


def _command_line() -> list[str]:
    """This process's, as its user would type it."""
    program = Path(sys.argv[0]).name
    if program == "__main__.py":
        return sys.orig_argv
    return [program if shutil.which(program) == sys.argv[0] else sys.argv[0], *sys.argv[1:]]


def time_option(help: str, *names: str) -> Any:
    """An option that is typed as an ISO 8601 date or time, and arrives as microseconds."""
    return typer.Option(*names, help=help, parser=_time_us, metavar="TIME", show_default=False)


def progress() -> "Progress":
    """Bars on standard error."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True))


def read(files: list[Path], options: ReadOptions) -> "Reading":
    """Read catalog files, and say on standard error how they were understood."""
    from app.formats.reader import read_events

    reading = read_events(files, options)
    if reading.notice:
        typer.echo(reading.notice, err=True)
    return reading


def box(text: str) -> "Area":
    from app.seismology.boxes import parse_area

    return parse_area(text, "--area")


def numbers(text: str, count: int, usage: str) -> list[float]:
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        raise InvalidInput(f"{usage}, not {text!r}.")
    return values


def _time_us(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise typer.BadParameter(
            f"{text!r} is not a date or time such as 2016-10-30 or 2016-10-30T07:00Z"
        ) from None
    return to_us(moment)
