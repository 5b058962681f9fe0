"""Options, and the reading of them, that the training commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from app.errors import InvalidInput

Seed = Annotated[int, typer.Option(min=0, max=2**32, help="Seed of the random numbers.")]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]


def require_writable(path: Path, inputs: list[Path]) -> None:
    """Fail before the work and not after it, and never overwrite what is being read."""
    if path.is_dir():
        raise InvalidInput(f"cannot write {path}: it is a folder; give a file name.")
    if not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InvalidInput(f"cannot write {path}: its folder is missing or not writable.")
    if path.resolve() in {file.resolve() for file in inputs}:
        raise InvalidInput(f"cannot write {path}: it is one of the input files.")
