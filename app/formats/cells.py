"""What every format is read into: the text of each field, not yet checked."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from app.errors import TooLarge
from app.formats.headers import Header

MAX_EVENTS = 5_000_000
_MISSING = ["", "-", "--", "nan", "na", "n/a", "#n/a", "null", "none", "no calculable"]
_MISSING += ["NaN", "None", *map(str.upper, _MISSING)]


@dataclass(frozen=True)
class Cells:
    """A text column for each of the `options.FIELDS` that the file has, and each row's `line`.

    A `problem` column, if there is one, says what the format's reader found wrong with a row.
    """

    frame: pl.DataFrame
    unit: str = "line"  # what `line` counts
    header: Header | None = None  # of a table


def gathered(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The batches as one frame. There must be at least one."""
    kept, rows = [], 0
    for batch in batches:
        kept.append(batch)
        rows += batch.height
        if rows > MAX_EVENTS:
            raise TooLarge(f"the file has over {MAX_EVENTS:,} rows; split it by year")
    return pl.concat(kept)


def tidy(cell: pl.Expr) -> pl.Expr:
    """Without padding, and null where it only says that the value is missing."""
    cell = cell.str.strip_chars()
    return pl.when(~cell.is_in(_MISSING)).then(cell)
