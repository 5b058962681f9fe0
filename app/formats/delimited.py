"""Lines of text into the records of a table: CSV, TSV, FDSN text, CSEP CSV and ZMAP."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from typing import IO

import polars as pl

from app.errors import InvalidInput, TooLarge
from app.formats import aligned
from app.formats.cells import Cells, check_length
from app.formats.headers import MAX_COLUMNS, fields_named, is_header
from app.formats.tables import JOINT, LOST_LINE_ENDS, MAX_TITLE_LINES, implied_names, read_records

MAX_LINE_LENGTH = 100_000
_BATCH_CHARACTERS = 1 << 22
_SEPARATORS = "|\t;,"


def read_text(text: str, chosen: Mapping[str, str]) -> Cells:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # a quarter of a StringIO's size
    return read_records(_records(lines, chosen), chosen)


def _layout(top: Sequence[str], chosen: Mapping[str, str]) -> tuple[str, str]:
    """The separator, and the header if there is one.

    That separator is taken which parts the header into the most fields, or else the commonest.
    """

    def parted(line: str, separator: str) -> list[str]:
        cells = line.split(separator.strip(" ") or None, MAX_COLUMNS)[:MAX_COLUMNS]
        return [cell.strip(' "\n\ufeff') for cell in cells]

    # Blanks also part the words of a title or a name, so they are the last resort.
    for separators, line in product((_SEPARATORS, " "), top):
        rows = {s: parted(line, s) for s in separators if s in line}
        if fitting := [s for s in rows if implied_names(rows[s])]:
            return fitting[0], ""
        named = {s: fields_named(rows[s], chosen) for s in rows}
        if fitting := [s for s in named if is_header(named[s])]:
            return max(fitting, key=lambda s: len(named[s])), line
    return max(_SEPARATORS, key="".join(top).count), ""


def _records(text: IO[str], chosen: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    """Batches of `line` and `record`. Only lines with quotation marks need the csv module."""
    done, separator, header, quoted = 0, "", "", True
    while batch := text.readlines(_BATCH_CHARACTERS):
        check_length(done + len(batch))
        if max(map(len, batch)) > MAX_LINE_LENGTH:
            raise TooLarge(f"a line is over {MAX_LINE_LENGTH:,} characters long; {LOST_LINE_ENDS}")
        if not separator:
            top = batch[:MAX_TITLE_LINES]
            separator, header = _layout(top, chosen)
            # FDSN text has no quoting, and place names do hold stray quotation marks.
            quoted = separator != "|" or any('"|"' in line for line in top)
        lines = pl.Series("record", batch)
        if quoted and lines.str.contains('"', literal=True).any():
            records, count = _unquoted(chain(batch, text), len(batch), separator, done)
        else:
            records = _parted(lines, separator, header).to_frame().with_row_index("line", done + 1)
            count = len(batch)
        yield records
        done += count


def _parted(lines: pl.Series, separator: str, header: str) -> pl.Series:
    if separator == " ":
        return aligned.records(lines, header)
    return lines.str.replace_all(separator, JOINT, literal=True)


def _unquoted(
    lines: Iterator[str], count: int, separator: str, done: int
) -> tuple[pl.DataFrame, int]:
    """The records that start in the next `count` lines, and how many lines they take."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    starts, records = [], []
    while reader.line_num < count:
        starts.append(done + reader.line_num + 1)
        try:
            cells = next(reader)
            if len(cells) == 1 and cells[0].count(separator) > 2:  # Excel kept it in one column
                cells = next(csv.reader(cells, reader.dialect))
        except csv.Error:  # a cell past the module's limit of size
            raise _unclosed(starts[-1]) from None
        records.append(record := JOINT.join(cells))
        if "\n" in record and record.partition("\n")[2].count(separator) > 2:  # it swallowed a row
            raise _unclosed(starts[-1])
    frame = pl.DataFrame({"line": pl.Series(starts, dtype=pl.UInt32), "record": records})
    return frame, reader.line_num


def _unclosed(line: int) -> InvalidInput:
    return InvalidInput(f"line {line}: a quotation mark is never closed")
