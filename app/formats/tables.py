"""Delimited text and workbooks: CSV, TSV, xlsx, FDSN text, CSEP CSV and ZMAP."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product
from typing import IO

import polars as pl

from app.errors import InvalidInput, TooLarge
from app.formats.cells import Cells, check_length
from app.formats.headers import Header, fields_named, understand
from app.formats.publishers import CONTRIBUTOR, short_id, table_publisher

MAX_TITLE_LINES = 200
MAX_COLUMNS = 200  # those further right are not read
MAX_LINE_LENGTH = 100_000
FDSN_COLUMNS = (
    "EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID|MagType"
    "|Magnitude|MagAuthor|EventLocationName|EventType"
)
_ZMAP_COLUMNS = "lon lat year month day mag depth hour minute second"
_CSEP_COLUMNS = "lon lat mag time depth catalog event_id"

JOINT = "\x1f"  # between the cells of a record, whatever separated them in the file
_BATCH_CHARACTERS = 1 << 22
_SAMPLE_ROWS = 40  # that may show what a column holds, and whose catalog it is
_SEPARATORS = "|\t;,"
_COMMENT = r"^\s*(#|%|//|\()"  # or units in brackets
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|NaN|nan")
# NOA writes 2021 JAN 1 00 38 24.3.
_SPACED_TIME = JOINT.join([r"^(\d{4})", "([A-Z]{3})", *[r"(\d\d?)"] * 4])
_UNIT = re.compile(
    r"(?i)(\W|°|\b(deg\w*|grad[io]s?|decimal|[nsew]|k?m[wldb]?|utc|gmt|local|units?|text|[ymdhst]+)\b)*+"
)


def read_text(text: IO[str], chosen: Mapping[str, str]) -> Cells:
    return read_records(_records(text, chosen), chosen)


def _separator(top: Sequence[str], chosen: Mapping[str, str]) -> str:
    """The one that parts the header into the most fields; with no header, the commonest."""

    def parted(line: str, separator: str) -> list[str]:
        cells = line.split(separator.strip(" ") or None, MAX_COLUMNS)[:MAX_COLUMNS]
        return [cell.strip(' "\n\ufeff') for cell in cells]

    # Blanks also part the words of a title or a name, so they are the last resort.
    for separators, line in product((_SEPARATORS, " "), top):
        rows = {s: parted(line, s) for s in separators if s in line}
        if fitting := [s for s in rows if _implied_names(rows[s])]:
            return fitting[0]
        named = {s: fields_named(rows[s], chosen) for s in rows}
        if fitting := [s for s in named if _is_header(named[s])]:
            return max(fitting, key=lambda s: len(named[s]))
    return max(_SEPARATORS, key="".join(top).count)


def _is_header(fields: set[str]) -> bool:
    return {"latitude", "longitude"} <= fields and len(fields) > 3


def _records(text: IO[str], chosen: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    """Batches of `line` and `record`. Only lines with quotation marks need the csv module."""
    done, separator, quoted = 0, "", True
    while batch := text.readlines(_BATCH_CHARACTERS):
        check_length(done + len(batch))
        if max(map(len, batch)) > MAX_LINE_LENGTH:
            raise TooLarge(f"a line is over {MAX_LINE_LENGTH:,} characters long")
        if not separator:
            top = batch[:MAX_TITLE_LINES]
            separator = _separator(top, chosen)
            # FDSN text has no quoting, and place names do hold stray quotation marks.
            quoted = separator != "|" or any('"|"' in line for line in top)
        lines = pl.Series("record", batch)
        if quoted and lines.str.contains('"', literal=True).any():
            records, count = _unquoted(chain(batch, text), len(batch), separator, done)
        else:
            records = _parted(lines, separator).to_frame().with_row_index("line", done + 1)
            count = len(batch)
        yield records
        done += count


def _parted(lines: pl.Series, separator: str) -> pl.Series:
    if separator != " ":
        return lines.str.replace_all(separator, JOINT, literal=True)
    records = lines.str.strip_chars().str.replace_all(r"\s+", JOINT)
    return records.str.replace(_SPACED_TIME, f"$1-$2-$3{JOINT}$4:$5:$6")


def _unquoted(
    lines: Iterator[str], count: int, separator: str, done: int
) -> tuple[pl.DataFrame, int]:
    """The records that start in the next `count` lines, and how many lines they take."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    starts, records = [], []
    while reader.line_num < count:
        starts.append(done + reader.line_num + 1)
        try:
            records.append(record := JOINT.join(next(reader)))
        except csv.Error:  # a cell past the module's limit of size
            raise _unclosed(starts[-1]) from None
        if "\n" in record and record.partition("\n")[2].count(separator) > 2:  # it swallowed a row
            raise _unclosed(starts[-1])
    frame = pl.DataFrame({"line": pl.Series(starts, dtype=pl.UInt32), "record": records})
    return frame, reader.line_num


def _unclosed(line: int) -> InvalidInput:
    return InvalidInput(f"line {line}: a quotation mark is never closed")


class NoHeader(InvalidInput):
    """No row names the columns, so this is no catalog."""


def read_records(
    batches: Iterable[pl.DataFrame], chosen: Mapping[str, str], *, ragged: bool = False
) -> Cells:
    """Find the header in batches of `line` and `record`, and take the fields from below it.

    In a `ragged` table a row may end early, and no cell can slip into another's column.
    """
    batches = (batch.filter(pl.col("record").str.contains(r"[^\s\x1f\x1a`]")) for batch in batches)
    first = next(batches, None)
    if first is None or first.is_empty():
        raise NoHeader("the file is empty")
    start, names = _header_row(map(_cells, first["record"].head(MAX_TITLE_LINES)), chosen)
    rows = [_cells(record) for record in first["record"].slice(start, _SAMPLE_ROWS)]
    if "Catalog" in names and any(CONTRIBUTOR in row for row in rows):
        chosen = {"source": "Catalog", **chosen}
    header = understand(names, rows, chosen)
    agency = None if "source" in chosen else table_publisher(names, rows)
    body = chain([first[start:]], batches)
    if "DEPFIX" in names:  # ISC ends its list with STOP, and goes on in prose
        is_listed = pl.col("record").str.starts_with("STOP").cum_sum() == 0
        body = chain([pl.concat(body).filter(is_listed)])
    return Cells((_fields(batch, header, agency, ragged) for batch in body), header=header)


def _cells(record: str) -> list[str]:
    return [cell.strip().strip("\ufeff") for cell in record.split(JOINT)[:MAX_COLUMNS]]


def _header_row(top: Iterator[list[str]], chosen: Mapping[str, str]) -> tuple[int, list[str]]:
    """The row at which the events start, and the names of their columns."""
    rows = []
    for i, names in enumerate(top):
        rows.append(names)
        if implied := _implied_names(names):
            # Rows above this one may be faulty events, and must not pass for titles.
            wide = (n for n, row in enumerate(rows) if 2 * sum(map(bool, row)) > len(implied))
            return min(i, next((n for n in wide if not re.match(_COMMENT, rows[n][0])), i)), implied
        if _is_header(fields_named(names, chosen)):
            if all(name.isdecimal() for name in chosen.values()) and not fields_named(names, {}):
                return i, [str(n + 1) for n in range(len(names))]
            below = [*next(top, []), *[""] * len(names)][: len(names)]
            if _are_units(below):
                return i + 2, [f"{n} ({u})" if u else n for n, u in zip(names, below, strict=True)]
            return i + 1, names
    best = max(rows, key=lambda names: len(fields_named(names, chosen)))
    if len(fields_named(best, chosen)) > 1:
        return rows.index(best) + 1, best  # `understand` will say which column it misses
    raise NoHeader(
        f"no header names the time, latitude, longitude and magnitude (the file starts "
        f"{' '.join(rows[0])[:80]!r}); if it is a catalog, use --column FIELD=NAME for each"
    )


def _are_units(row: Sequence[str]) -> bool:
    """Whether `row` has units, such as `km` and `deg N`, and nothing else."""
    return any(row) and all(map(_UNIT.fullmatch, row))


def _implied_names(row: Sequence[str]) -> list[str]:
    """The columns of the formats that may come without a header."""
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in row]
    dated = [bool(re.match(r"\d{4}-\d\d-\d\dT", cell)) for cell in row]
    if len(row) in (13, 14) and dated[1] and all(numeric[2:4]) and not numeric[5]:
        return FDSN_COLUMNS.split("|")[: len(row)]
    if len(row) == 7 and dated[3] and all(numeric[:3]):
        return _CSEP_COLUMNS.split()
    if len(row) >= 9 and all(numeric[:9]) and re.match(r"\d{4}\b|\d\.\d+[eE]\+0*3$", row[2]):
        return [*_ZMAP_COLUMNS.split(), *["error"] * len(row)][: len(row)]
    return []


def _fields(batch: pl.DataFrame, header: Header, agency: str | None, ragged: bool) -> pl.DataFrame:
    names, record = header.names, batch["record"]
    cells = record.str.split(JOINT)
    fields = {f: pl.lit(cells).list.get(i, null_on_oob=True) for f, i in header.columns.items()}
    constants = {"source": agency, "magnitude_type": header.scale}
    frame = batch.select("line", **fields | {f: pl.lit(c) for f, c in constants.items() if c})
    if agency and "id" in frame and str(frame["id"].first()).startswith("smi:"):
        frame = frame.with_columns(frame["id"].map_elements(short_id, pl.String))

    # Files that were joined end to end repeat the header.
    dropped = frame["latitude"].str.strip_chars().eq_missing(names[header.columns["latitude"]])
    count, width = cells.list.len(), max(i for i, name in enumerate(names) if name) + 1
    if (count != len(names)).any():
        filled = record.str.strip_chars_end(f"{JOINT} \n").str.count_matches(JOINT) + 1
        fits = (count >= width) & (filled <= len(names))
        if "DEPFIX" in names:  # at ISC any number of magnitudes follow
            fits = count > names.index("DEPFIX")
        dropped |= ~fits & record.str.contains(_COMMENT)
        miscount = pl.format(f"the header has {width} cells, but this row has {{}}", pl.lit(count))
        frame = frame.with_columns(problem=pl.when(~fits & (not ragged)).then(miscount))
    return frame.filter(~dropped) if dropped.any() else frame
