"""Excel workbooks. openpyxl streams the rows, so a stray cell far away costs no memory."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time
from functools import cache, partial
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
import polars as pl
from defusedxml import DTDForbidden
from defusedxml.ElementTree import ParseError, iterparse

from app.errors import InvalidInput
from app.formats import unpacking
from app.formats.cells import Cells, in_batches
from app.formats.delimited import read_text
from app.formats.headers import MAX_COLUMNS
from app.formats.tables import JOINT, MAX_TITLE_LINES, NoHeader, read_records
from app.seismology.times import DAY_US, to_us

# What openpyxl lets through from a broken file. XML parsers raise kinds of SyntaxError.
_DAMAGE = (*unpacking.DAMAGE, LookupError, SyntaxError, TypeError)
_DAY_NUMBERS = 10_000, 100_000  # from 1927; a smaller number may be a year
_UNSAVED = "\ufffeformula"  # stands for a formula with no value; XML can hold no such text


def read_workbook(file: IO[bytes], chosen: Mapping[str, str]) -> list[Cells]:
    """Every visible sheet that holds a catalog."""
    found, refusals = [], []
    try:
        _refuse_entities(file)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            load = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
            results = cache(partial(load, data_only=True))  # of formulas; most books have none
            for sheet in (s for s in load().worksheets if s.sheet_state == "visible"):
                try:
                    found.append(_read_sheet(sheet, results, chosen))
                except NoHeader as error:
                    refusals.append((f"sheet {sheet.title!r}: {error.args[0]}", error.options))
    except DTDForbidden:
        raise InvalidInput("the workbook has a DOCTYPE or entities, which are refused") from None
    except _DAMAGE as error:
        raise InvalidInput(f"the workbook cannot be read: {error.__cause__ or error}") from None
    if not found:
        refusals.sort(key=lambda refusal: not refusal[1])
        reason = "; ".join(reason for reason, _ in refusals[:3])
        raise NoHeader(
            reason or "the workbook has no visible sheet", refusals[0][1] if reason else ()
        )
    return found


def _refuse_entities(file: IO[bytes]) -> None:
    archive = ZipFile(file)
    for member in archive.infolist():
        with archive.open(member) as part, suppress(ParseError):  # pictures are not XML
            next(iterparse(part, ["start"], forbid_dtd=True))


def _read_sheet(sheet: Any, results: Callable[[], Any], chosen: Mapping[str, str]) -> Cells:
    unit, rest = f"sheet {sheet.title!r}, row", _records(sheet, results)
    top = [*islice(rest, MAX_TITLE_LINES)]
    records = chain(top, rest)
    if len(sheet.parent.worksheets) > 1 or any(JOINT in record.rstrip(JOINT) for _, record in top):
        cells = read_records(in_batches(records, ["record"]), chosen, ragged=True)
    else:  # a CSV that Excel left in one column
        cells = read_text("\n".join(record.rstrip(JOINT) for _, record in records), chosen)
    batches = [_with_dates(batch, sheet.parent.epoch) for batch in cells.batches]
    for batch in batches:
        _refuse_half_read_dates(batch, unit)
        _refuse_unsaved_formulas(batch, unit)
    return Cells(batches, unit, cells.header, cells.standard)


def _with_dates(batch: pl.DataFrame, epoch: datetime) -> pl.DataFrame:
    """Dates and times that have lost their format, and show as days since the book's `epoch`."""

    def spelled(field: str, days_from: int, days_to: int, pattern: str) -> pl.Expr:
        days = pl.col(field).cast(pl.Float64, strict=False)
        days = pl.when(days.is_between(days_from, days_to, "left")).then(days)
        time_us = (days * (DAY_US // 1000)).round().cast(pl.Int64) * 1000 + to_us(epoch)
        text = time_us.cast(pl.Datetime("us")).dt.to_string(pattern)
        return text.str.strip_suffix("T00:00:00").fill_null(pl.col(field))

    if "year" in batch:
        return batch
    day, *clock = (field for field in ("date", "time") if field in batch)
    times = (spelled(field, 0, 1, "%T%.f") for field in clock)
    return batch.with_columns(spelled(day, *_DAY_NUMBERS, "%FT%T%.f"), *times)


def _refuse_half_read_dates(batch: pl.DataFrame, unit: str) -> None:
    """Excel reads 03/09 in its own order, and leaves 24/08 as text if that makes no date."""
    text = batch[next(field for field in ("date", "time", "year") if field in batch)]
    as_text = text.str.contains(r"^\d\d?[-/.]\d\d?[-/.]\d{4}")
    days = text.str.extract(r"^\d{4}-\d\d-(\d\d)").cast(pl.Int8).drop_nulls()
    if as_text.any() and len(days) and (days <= 12).all():
        raise InvalidInput(
            f"{unit} {batch['line'].filter(as_text)[0]}: this date is text and others are not, as "
            "when Excel has swapped their days and months; use the file that it was opened from"
        )


def _refuse_unsaved_formulas(batch: pl.DataFrame, unit: str) -> None:
    unsaved = pl.any_horizontal(pl.col(pl.String).str.contains(_UNSAVED, literal=True))
    if len(lines := batch.filter(unsaved)["line"]):
        raise InvalidInput(
            f"{unit} {lines[0]}: a formula has no saved value; open the workbook in a spreadsheet "
            "program and save it again"
        )


def _records(sheet: Any, results: Callable[[], Any]) -> Iterator[tuple[int, str]]:
    """openpyxl gives either formulas or their saved results, so those take a second reading."""
    saved_rows = None
    for number, row in _rows(sheet):
        texts = map(_text, row)
        if any(cell.data_type == "f" for cell in row):
            saved_rows = saved_rows or _rows(results()[sheet.title])
            texts = map(_result, row, next(saved for n, saved in saved_rows if n == number))
        yield number, JOINT.join(texts)


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return enumerate((row[:MAX_COLUMNS] for row in sheet.iter_rows()), start=1)


def _result(cell: Any, saved: Any) -> str:
    """A result that is an empty text has no value either, but is marked as a text."""
    is_unsaved = cell.data_type == "f" and saved.value is None and saved.data_type == "n"
    return _UNSAVED if is_unsaved else _text(saved)


def _text(cell: Any) -> str:
    if not isinstance(value := cell.value, datetime):
        return "" if value is None else str(value)
    is_date = value.time() == time.min and ":" not in cell.number_format
    return (value.date() if is_date else value).isoformat()
