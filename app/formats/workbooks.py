"""Excel workbooks. openpyxl streams the rows, so a stray cell far away costs no memory."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
from defusedxml import DTDForbidden
from defusedxml.ElementTree import ParseError, iterparse

from app.errors import InvalidInput
from app.formats import unpacking
from app.formats.cells import Cells, in_batches
from app.formats.tables import JOINT, MAX_COLUMNS, NoHeader, read_records

# What openpyxl lets through from a broken file. XML parsers raise kinds of SyntaxError.
_DAMAGE = (*unpacking.DAMAGE, LookupError, SyntaxError, TypeError)


def read_workbook(file: IO[bytes], chosen: Mapping[str, str]) -> list[Cells]:
    """Every visible sheet that holds a catalog."""
    found, refusals = [], []
    try:
        _refuse_entities(file)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for sheet in (s for s in book.worksheets if s.sheet_state == "visible"):
                try:
                    cells = read_records(
                        in_batches(_records(sheet), ["record"]), chosen, ragged=True
                    )
                except NoHeader as error:
                    refusals.append(f"sheet {sheet.title!r}: {error}")
                else:
                    found.append(
                        Cells([*cells.batches], f"sheet {sheet.title!r}, row", cells.header)
                    )
    except DTDForbidden:
        raise InvalidInput("the workbook has a DOCTYPE or entities, which are refused") from None
    except _DAMAGE as error:
        raise InvalidInput(f"the workbook cannot be read: {error.__cause__ or error}") from None
    if not found:
        raise InvalidInput("; ".join(refusals[:3]) or "the workbook has no visible sheet")
    return found


def _refuse_entities(file: IO[bytes]) -> None:
    archive = ZipFile(file)
    for member in archive.infolist():
        with archive.open(member) as part, suppress(ParseError):  # pictures are not XML
            next(iterparse(part, ["start"], forbid_dtd=True))


def _records(sheet: Any) -> Iterator[tuple[int, str]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for number, row in enumerate(sheet.iter_rows(), start=1):
        yield number, JOINT.join(map(_text, row[:MAX_COLUMNS]))


def _text(cell: Any) -> str:
    if not isinstance(value := cell.value, datetime):
        return "" if value is None else str(value)
    is_date = value.time() == time.min and ":" not in cell.number_format
    return (value.date() if is_date else value).isoformat()
