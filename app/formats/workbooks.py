"""Excel workbooks. openpyxl streams the rows and, given defusedxml, refuses XML entities."""

import warnings
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import IO, Any
from zipfile import BadZipFile

import openpyxl
import polars as pl

from app.errors import InvalidInput, TooLarge
from app.formats.cells import Cells
from app.formats.tables import JOINT, NoHeader, read_records

MAX_ROWS = 1 << 20  # Excel's own limit
MAX_COLUMNS = 200  # cells further right are not read
_BATCH_ROWS = 20_000
# What openpyxl lets through from a broken file. XML parsers raise kinds of SyntaxError.
_DAMAGE = (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError, zlib.error)


def read_workbook(file: IO[bytes], chosen: Mapping[str, str]) -> list[Cells]:
    """Every visible sheet that holds a catalog."""
    found, refusals = [], []
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for sheet in (s for s in book.worksheets if s.sheet_state == "visible"):
                try:
                    cells = read_records(_records(sheet), chosen, ragged=True)
                    found.append(replace(cells, unit=f"sheet {sheet.title!r}, row"))
                except NoHeader as error:
                    refusals.append(f"sheet {sheet.title!r}: {error}")
    except _DAMAGE as error:
        raise InvalidInput(f"the workbook cannot be read: {error}") from None
    if not found:
        raise InvalidInput("; ".join(refusals[:3]) or "the workbook has no visible sheet")
    return found


def _records(sheet: Any) -> Iterator[pl.DataFrame]:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows, done = sheet.iter_rows(values_only=True), 0
    while batch := [JOINT.join(map(_text, r[:MAX_COLUMNS])) for r in islice(rows, _BATCH_ROWS)]:
        yield pl.DataFrame({"record": batch}).with_row_index("line", done + 1)
        done += len(batch)
        if done > MAX_ROWS:
            raise TooLarge(f"sheet {sheet.title!r} has over {MAX_ROWS:,} rows")


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return "" if value is None else str(value)
