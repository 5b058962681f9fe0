"""Options, and the reading of them, that the training commands share."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.errors import InvalidInput
from app.formats.options import ReadOptions

if TYPE_CHECKING:
    from app.formats.reader import Reading
    from app.seismology.area import Area

Seed = Annotated[int, typer.Option(min=0, max=2**32, help="Seed of the random numbers.")]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]


def read(files: list[Path], options: ReadOptions) -> "Reading":
    from app.formats.reader import read_events

    reading = read_events(files, options)
    if reading.notice:
        typer.echo(reading.notice, err=True)
    return reading


def box(text: str) -> "Area":
    from app.seismology.area import Area

    usage = "--area takes SOUTH,NORTH,WEST,EAST, such as 36,47,6,19, or all"
    south, north, west, east = (-90, 90, -180, 180) if text == "all" else numbers(text, 4, usage)
    if not -90 <= south < north <= 90 or west == east or max(abs(west), abs(east)) > 360:
        raise InvalidInput(f"{usage}; {text!r} is not a box on the globe.")
    return Area.box(south=south, north=north, west=west, east=east)


def numbers(text: str, count: int, usage: str) -> list[float]:
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        raise InvalidInput(f"{usage}, not {text!r}.")
    return values


def require_writable(path: Path, inputs: list[Path]) -> None:
    """Fail before the work and not after it, and never overwrite what is being read."""
    if path.is_dir():
        raise InvalidInput(f"cannot write {path}: it is a folder; give a file name.")
    if not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InvalidInput(f"cannot write {path}: its folder is missing or not writable.")
    if path.resolve() in {file.resolve() for file in inputs}:
        raise InvalidInput(f"cannot write {path}: it is one of the input files.")
