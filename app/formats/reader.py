"""The one reader of catalog files. It tells the format from the content."""

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import polars as pl
from bs4.dammit import UnicodeDammit

from app.errors import InvalidInput
from app.formats import revisions
from app.formats.cells import Cells
from app.formats.checks import MAX_PROBLEMS, SCHEMA, check
from app.formats.duplicates import duplicates
from app.formats.event import Event, Withdrawal
from app.formats.event_types import is_earthquake
from app.formats.geojson import read_geojson
from app.formats.options import ReadOptions
from app.formats.quakeml import read_quakeml
from app.formats.tables import read_text
from app.formats.unpacking import MAX_BYTES, peek, unpacked
from app.seismology.catalog import Catalog

Source = bytes | IO[bytes] | Path
_DEFAULTS = ReadOptions()
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook; save it as xlsx or CSV",
    b"%PDF": "a PDF, not a catalog",
    b"PAR1": "Parquet; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip, bzip2, xz or zip",
}


@dataclass(frozen=True)
class Reading:
    """Checked events in order of time, one row for each, with the columns of `Event`."""

    events: pl.DataFrame
    withdrawals: list[Withdrawal]
    skipped: int
    problems: list[str]  # of the first few skipped rows

    def __len__(self) -> int:
        return len(self.events)

    def __iter__(self) -> Iterator[Event]:
        for row in self.events.iter_rows(buffer_size=10_000):
            yield Event._make((*row[:-1], tuple(row[-1])))

    @property
    def notice(self) -> str | None:
        """What to tell the user about skipped rows."""
        return f"Skipped {_bad_rows(self.skipped, self.problems)}" if self.skipped else None

    def catalog(self) -> Catalog:
        """The earthquakes with a magnitude, each once however many agencies report it."""
        repeats = duplicates(self) if self.events["source"].n_unique() > 1 else {}
        others = [t for t in self.events["event_type"].unique() if not is_earthquake(t)]
        is_other = pl.col("event_type").is_in(others).fill_null(False)
        used = self.events.filter(
            pl.col("magnitude").is_not_null(), ~is_other, ~pl.col("id").is_in(list(repeats))
        )
        return Catalog.of(*used.select("time_us", "latitude", "longitude", "depth_km", "magnitude"))


def read_catalog(paths: Iterable[Path], options: ReadOptions = _DEFAULTS) -> Catalog:
    """The events that the service would forecast from after importing the same files."""
    return read_events(paths, options).catalog()


def read_events(
    sources: Source | Iterable[Path], options: ReadOptions = _DEFAULTS, *, now_us: int | None = None
) -> Reading:
    """Read all of `sources`, or raise `InvalidInput` naming the file, the line and the cause."""
    now_us = time.time_ns() // 1000 if now_us is None else now_us
    files = [sources] if isinstance(sources, bytes | Path) or hasattr(sources, "read") else sources
    frames, problems, bad = [], [], 0
    for source in cast(Iterable[Source], files):
        name = f"{source}: " if isinstance(source, Path) else ""
        try:
            with _opened(source) as file, unpacked(file) as content:
                tables = _cells(content, options)
            for cells in tables:
                checked = check(cells, options.day_first, now_us)
                frames.append(checked.rows.with_columns(where=pl.lit(name + cells.unit)))
                problems += [name + problem for problem in checked.problems]
                bad += checked.bad
        except InvalidInput as error:
            raise type(error)(f"{name}{error}") from None
    rows = pl.concat(frames)
    if rows["id"].n_unique() < len(rows) or rows["aliases"].list.len().sum():
        _refuse_reused_ids(rows)
        rows = revisions.latest(rows)
    problems = problems[:MAX_PROBLEMS]
    if bad and not options.skip_bad_rows:
        advice = (
            "\nMend the file, or leave such rows out with --skip-bad-rows." if len(rows) else ""
        )
        raise InvalidInput(_bad_rows(bad, problems) + advice)
    gone = rows.filter("withdrawn").select(Withdrawal._fields).rows()
    events = rows.filter(~pl.col("withdrawn")).select(*SCHEMA).sort("time_us", "id")
    return Reading(events, [Withdrawal(i, at, tuple(ids)) for i, at, ids in gone], bad, problems)


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    if not isinstance(source, Path):
        yield io.BytesIO(source) if isinstance(source, bytes) else source
        return
    try:
        file = source.open("rb")
    except OSError as error:
        raise InvalidInput(f"cannot be opened: {error.strerror}") from None
    with file:
        yield file if file.seekable() else io.BytesIO(file.read(MAX_BYTES + 1))


def _cells(file: IO[bytes], options: ReadOptions) -> list[Cells]:
    start = peek(file, 4096)
    for magic, kind in _NOT_READ.items():
        if start.startswith(magic):
            raise InvalidInput(f"the file is {kind}")
    if start.startswith(b"PK\x03\x04"):
        from app.formats.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(file, options.columns)
    first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")[:1]
    if first == b"<":
        return [read_quakeml(file)]
    encoding = (
        UnicodeDammit(file.read(), user_encodings=["utf-8", "cp1252", "latin-1"]).original_encoding
        or "utf-8"
    )
    file.seek(0)
    if first in (b"{", b"["):
        return [read_geojson(file, encoding)]
    return [read_text(file, encoding, options.columns)]


def _refuse_reused_ids(rows: pl.DataFrame) -> None:
    for row in rows.filter(revisions.reused_ids(rows)).head(1).iter_rows(named=True):
        first = rows.filter(id=row["id"]).row(0, named=True)
        raise InvalidInput(
            f"{row['where']} {row['line']}: the id {row['id']!r} belongs to another event "
            f"({first['where']} {first['line']}). If the column does not tell events apart, "
            "ignore it with --column id="
        )


def _bad_rows(count: int, problems: list[str]) -> str:
    if count == 1:
        return f"1 bad row: {problems[0]}"
    more = [f"and {count - len(problems):,} more"] if count > len(problems) else []
    return "\n  ".join([f"{count:,} bad rows:", *problems, *more])
