"""What every format is read into: the text of each field, not yet checked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from app.errors import TooLarge
from app.formats.headers import Header

MAX_ROWS = 5_000_000
_BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Cells:
    """Batches with each row's `line`, and a text column for each of `options.FIELDS` on hand.

    A `problem` column, if there is one, says what the format's reader found wrong with a row.
    """

    batches: Iterable[pl.DataFrame]
    unit: str = "line"  # what `line` counts
    header: Header | None = None  # of a table
    standard: str | None = None  # the format's name, if it has its times in UTC by definition


def in_batches(rows: Iterator[Sequence[Any]], names: Iterable[str]) -> Iterator[pl.DataFrame]:
    """Rows of a line number and a text for each of `names`."""
    schema, count = {"line": pl.UInt32, **dict.fromkeys(names, pl.String)}, 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        check_length(count := count + len(batch))
        columns = zip(schema, zip(*batch, strict=True), schema.values(), strict=True)
        yield pl.DataFrame([pl.Series(*column) for column in columns])


def check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise TooLarge(f"the file has over {MAX_ROWS:,} rows; split it by year")
