"""A table's records into fields: what is title, header, event and footer."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, takewhile

import polars as pl

from app.errors import InvalidInput
from app.formats import scales
from app.formats.cells import Cells
from app.formats.headers import MAX_COLUMNS, Header, fields_named, is_header, name_key, understand
from app.formats.options import MissingOptions
from app.formats.publishers import CONTRIBUTOR, is_fdsn_text, short_id, table_publisher

LOST_LINE_ENDS = "`curl -d` drops line ends, and `--data-binary` keeps them"
MAX_TITLE_LINES = 200
FDSN_COLUMNS = (
    "EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID|MagType"
    "|Magnitude|MagAuthor|EventLocationName|EventType"
)
_ZMAP_COLUMNS = "lon lat year month day mag depth hour minute second"
_CSEP_COLUMNS = "lon lat mag time depth catalog event_id"
_MOMENT_TENSOR_CATALOGS = ("GCMT", "HRVD")  # their Mw goes before any other in a row of ISC's

JOINT = "\x1f"  # between the cells of a record, whatever separated them in the file
_SAMPLE_ROWS = 40  # that may show what a column holds, and whose catalog it is
_COMMENT = r"^\s*(#|%|//|\()"  # or units in brackets
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|NaN|nan")
_NEEDED_NUMBERS = ("latitude", "longitude", "magnitude")
_SUMMARY = re.compile(
    r"(?i)(grand |sub)?(tot|total[ei]?|sum|somma|suma|count|conteggio|average|mean|medi[ao]"
    r"|promedio|m[aá](x|ximum|ximo|ssimo)|m[ií]n(imum|imo)?|end|fine?)[.:]?"
)
_PROSE = re.compile(r"(?i)[^\W\d]\W*\s|\s\W*[^\W\d]|[^\W\d]:|www\.|[-=_*#]{3}|©|[^\x00-\x7f]{2}")
_DATED = re.compile(
    r"\d+([-/.:]\w|[-/.:]?$)|\d+年\d+月\d+日 ?\d|(\d+ +\w+|\w+ \w+,?) +\d+[- ]+\d+:"
)
_UNIT = re.compile(
    r"(?i)(\W|°|\b(deg\w*|grad[io]s?|decimal|[nsew]|k?m[wldb]?|utc|gmt|local|units?|text|[ymdhst]+)\b)*+"
)


class NoHeader(MissingOptions):
    """This is no catalog, though it may be a summary or a list of stations."""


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
    if is_isc := "DEPFIX" in names:
        names = names[: names.index("DEPFIX") + 4]  # with one magnitude's author, type and value
    rows = [_cells(record) for record in first["record"].slice(start, _SAMPLE_ROWS)]
    if not rows and re.search(r"\d{4}.\d\d.\d\d", "".join(names)):
        raise InvalidInput(f"the header and the events are on one line; {LOST_LINE_ENDS}")
    if "Catalog" in names and any(CONTRIBUTOR in row for row in rows):
        chosen = {"source": "Catalog", **chosen}
    try:
        header = understand(names, rows, chosen)
    except MissingOptions as error:
        named = fields_named(names, chosen)
        essentials = len(named.intersection(_NEEDED_NUMBERS))
        essentials += not named.isdisjoint(("time", "date", "year"))
        raise (error if essentials > 2 else NoHeader(error.args[0], error.options)) from None
    agency = None if "source" in chosen else table_publisher(names, rows)
    body: Iterable[pl.DataFrame] = chain([first[start:]], batches)
    if is_isc:
        body = [_isc_list(pl.concat(body), names.index("DEPFIX") + 1)]
    standard = "FDSN text" if is_fdsn_text(names) else None
    if not standard:  # below which words are a server's error, and the list is cut
        body = (_without_footer(batch, header) for batch in body)
    fields = (_fields(batch, header, agency, ragged) for batch in body)
    return Cells(fields, header=header, standard=standard)


def _isc_list(body: pl.DataFrame, first: int) -> pl.DataFrame:
    """ISC's rows, which end at STOP, with the best of the magnitudes that start at cell `first`."""

    def with_one_magnitude(record: str) -> str:
        cells = [cell.strip() for cell in record.split(JOINT)]
        listed = [cells[i : i + 3] for i in range(first, len(cells) - 2, 3)]
        if len(listed) < 2:
            return record
        listed.sort(key=lambda magnitude: magnitude[0] not in _MOMENT_TENSOR_CATALOGS)
        best = scales.best([scales.Magnitude(size, scale) for _, scale, size in listed])
        return JOINT.join(cells[:first] + listed[best])

    record = pl.col("record")
    rows = body.filter(record.str.starts_with("STOP").cum_sum() == 0)
    return rows.with_columns(record.map_elements(with_one_magnitude, pl.String))


def _cells(record: str) -> list[str]:
    return [cell.strip().strip("\ufeff") for cell in record.split(JOINT)[:MAX_COLUMNS]]


def _header_row(top: Iterator[list[str]], chosen: Mapping[str, str]) -> tuple[int, list[str]]:
    """The row at which the events start, and the names of their columns."""
    rows = []
    for i, names in enumerate(top):
        rows.append(names)
        if implied := implied_names(names):
            # Rows above this one may be faulty events, and must not pass for titles.
            wide = (n for n, row in enumerate(rows) if 2 * sum(map(bool, row)) > len(implied))
            return min(i, next((n for n in wide if not re.match(_COMMENT, rows[n][0])), i)), implied
        if is_header(fields_named(names, chosen)):
            if all(name.isdecimal() for name in chosen.values()) and not fields_named(names, {}):
                return i, [str(n + 1) for n in range(len(names))]
            below = [*next(top, []), *[""] * len(names)][: len(names)]
            if _are_units(below):
                return i + 2, [f"{n} ({u})" if u else n for n, u in zip(names, below, strict=True)]
            return i + 1, names
    best = max(rows, key=lambda names: len(fields_named(names, chosen)))
    if len(fields_named(best, chosen)) > 1:
        return rows.index(best) + 1, best  # `understand` will say which column it misses
    widest = max(rows, key=len)
    if len(widest) > 3 and all(re.search(r"[^\W\d]", name) for name in widest if name):
        return rows.index(widest) + 1, widest  # names in a language that we lack
    raise NoHeader(
        f"no header names the time, latitude, longitude and magnitude (the file starts "
        f"{' '.join(rows[0])[:80]!r}); if it is a catalog, use --column FIELD=NAME for each"
    )


def _are_units(row: Sequence[str]) -> bool:
    """Whether `row` has units, such as `km` and `deg N`, and nothing else."""
    return any(row) and all(map(_UNIT.fullmatch, row))


def implied_names(row: Sequence[str]) -> list[str]:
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


def _without_footer(batch: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Totals and notes below the last event are no bad rows."""
    last = map(_cells, batch["record"][-MAX_TITLE_LINES:].to_list()[::-1])
    notes = [*takewhile(lambda cells: _is_note(cells, header), last)]
    return batch[: len(batch) - len(notes)]


def _is_note(cells: Sequence[str], header: Header) -> bool:
    """False for whatever may be a damaged event."""
    held = {field: cells[i] for field, i in header.columns.items() if i < len(cells)}
    label = next(filter(None, cells), "")
    if sum(map(bool, cells)) == 1 and len(re.findall(r"[^\W\d]{2,}", label)) > 4:  # a sentence
        return len(re.findall(r"\d[.,]\d", label)) < 2  # or a row with other separators
    if any(_DATED.match(held.get(field, "")) for field in ("time", "date", "year")):
        return False
    if _SUMMARY.fullmatch(label):
        return True
    numbers = sum(bool(re.search(r"\d", held.get(field, ""))) for field in _NEEDED_NUMBERS)
    is_row = numbers > 1 or (len(cells) == len(header.names) and (numbers or held.get("status")))
    is_prose = _PROSE.search(label) or (len(cells) > 2 and all(map(str.isalpha, cells[:3])))
    may_be_event = is_row or label == held.get("place") or is_header(fields_named(cells, {}))
    return bool(is_prose) and not may_be_event


def _fields(batch: pl.DataFrame, header: Header, agency: str | None, ragged: bool) -> pl.DataFrame:
    names, record = header.names, batch["record"]
    if record.str.contains("'", literal=True).any():  # the apostrophe that stops a formula
        record = record.str.replace_all(rf"(^|{JOINT})\s*'('*\s*[=+\-@])", "$1$2")
    cells = record.str.split(JOINT)

    def cell(column: int) -> pl.Expr:
        return pl.lit(cells).list.get(column, null_on_oob=True)

    fields = {field: cell(column) for field, column in header.columns.items()}
    for field, tail in header.tails.items():
        parts = (cell(column).str.strip_chars() for column in (header.columns[field], *tail))
        fields[field] = pl.concat_str(parts, separator=" ", ignore_nulls=True)
    frame = batch.select("line", **fields | ({"source": pl.lit(agency)} if agency else {}))
    if agency and "id" in frame and str(frame["id"].first()).startswith("smi:"):
        frame = frame.with_columns(frame["id"].map_elements(short_id, pl.String))

    dropped = _repeated_headers(batch, frame["latitude"], names)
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


def _repeated_headers(batch: pl.DataFrame, latitude: pl.Series, names: Sequence[str]) -> pl.Series:
    """Files that were joined end to end each bring a header. All must have the same columns."""
    is_word = latitude.str.contains(r"^[\s#\ufeff]*\pL\D*$").fill_null(False)
    if not is_word.any():
        return is_word
    repeats = []
    for line, record in batch.filter(is_word).unique("record").head(MAX_TITLE_LINES).rows():
        row = _cells(record)
        if _keys(row) == _keys(names):
            repeats.append(record)
        elif is_header(fields_named(row, {})):
            raise InvalidInput(f"line {line}: a second header has other columns; split the file")
    return batch["record"].is_in(repeats)


def _keys(names: Sequence[str]) -> list[str]:
    return [name_key(name) for name in names if name]
