"""Options, and the reading of them, that the training commands share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from app import terminal
from app.errors import InvalidInput

Seed = Annotated[int, typer.Option(min=0, max=2**32, help="Seed of the random numbers.")]
Steps = Annotated[
    int | None,
    typer.Option(min=1, help="Training steps; few give a quick trial.", show_default="enough"),
]
Credit = Annotated[str, typer.Option(help="Whose events they are; shown with the bundle.")]
Mc = Annotated[
    float | None,
    typer.Option(min=-5, max=10, help="Completeness magnitude.", show_default="found"),
]
Box = Annotated[
    str | None,
    typer.Option(
        help="SOUTH,NORTH,WEST,EAST in degrees, or world.", show_default="around the events"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]


@contextmanager
def stages() -> Iterator[Callable[[str], None]]:
    """Gives a function that announces each stage of long work, above a running clock."""
    with terminal.progress() as bars:
        task = bars.add_task("Working", total=None)
        yield lambda stage: bars.console.print(stage, markup=False, highlight=False)
        bars.update(task, total=1, completed=1)


def require_writable(path: Path, inputs: list[Path]) -> None:
    """Fail before the work and not after it, and never overwrite what is being read."""
    if path.is_dir():
        raise InvalidInput(f"cannot write {path}: it is a folder; give a file name.")
    if not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InvalidInput(f"cannot write {path}: its folder is missing or not writable.")
    if path.resolve() in {file.resolve() for file in inputs}:
        raise InvalidInput(f"cannot write {path}: it is one of the input files.")
