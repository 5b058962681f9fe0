"""The one reader of catalog files. It tells the format from the content."""

import io
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import polars as pl
from bs4.dammit import UnicodeDammit

from app.errors import InvalidInput, TooLarge
from app.formats import advice, revisions, zones
from app.formats.cells import Cells
from app.formats.checks import MAX_PROBLEMS, SCHEMA, Checked, checked
from app.formats.delimited import read_text
from app.formats.event import Event, Withdrawal, events_in
from app.formats.event_types import is_earthquake
from app.formats.geojson import read_geojson
from app.formats.options import ReadOptions
from app.formats.quakeml import read_quakeml
from app.formats.unpacking import MAX_BYTES, ZIP, peek, unpacked
from app.formats.values import NUMBERS, zone_in_force
from app.seismology.catalog import Catalog

MAX_TEXT_BYTES = 512 << 20  # of a table or JSON, which is decoded whole

Source = bytes | IO[bytes] | Path
_DEFAULTS = ReadOptions()
_NO_ROWS = pl.DataFrame(
    schema={**SCHEMA, "line": pl.UInt32, "withdrawn": pl.Boolean, "where": pl.Categorical}
)
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # unless a byte-order mark names another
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
    notes: list[str]  # how the files were understood, and what had to be assumed

    def __len__(self) -> int:
        return len(self.events)

    def __iter__(self) -> Iterator[Event]:
        return events_in(self.events)

    @property
    def notice(self) -> str:
        """What to tell the user: the notes, and which rows were skipped."""
        skipped = [f"Skipped {_bad_rows(self.skipped, self.problems)}"] if self.skipped else []
        return "\n".join(self.notes + skipped)

    @cached_property
    def earthquakes(self) -> pl.DataFrame:
        """The earthquakes with a magnitude, each once however many agencies report it."""
        from app.formats.duplicates import duplicates  # Numba is slow to import

        repeats = duplicates(self) if self.events["source"].n_unique() > 1 else {}
        others = [t for t in self.events["event_type"].unique() if not is_earthquake(t)]
        is_other = pl.col("event_type").is_in(others).fill_null(False)
        is_repeat = pl.col("id").is_in(list(repeats))
        return self.events.filter(pl.col("magnitude").is_not_null(), ~is_other, ~is_repeat)

    def catalog(self) -> Catalog:
        return Catalog.of(*self.earthquakes[["time_us", *NUMBERS]])


def read_catalog(paths: Iterable[Path], options: ReadOptions = _DEFAULTS) -> Catalog:
    """The events that the service would forecast from after importing the same files."""
    return read_events(paths, options).catalog()


def read_events(
    sources: Source | Iterable[Path], options: ReadOptions = _DEFAULTS, *, now_us: int | None = None
) -> Reading:
    """Read all of `sources`, or raise `InvalidInput` naming the file, the line and the cause."""
    now_us = time.time_ns() // 1000 if now_us is None else now_us
    files = [sources] if isinstance(sources, bytes | Path) or hasattr(sources, "read") else sources
    if options.timezone is not None:
        options = replace(options, timezone=zones.chosen_zone(options.timezone))
    frames: list[pl.DataFrame] = []
    problems, bad = [], 0
    accounts: dict[tuple[str, ...], list[str]] = {}  # the files of which each is true
    for source in cast(Iterable[Source], files):
        name = f"{source}: " if isinstance(source, Path) else ""
        try:
            with _opened(source) as file, unpacked(file) as content:
                for cells in _tables(content, options.columns):
                    where = pl.lit(name + cells.unit, pl.Categorical)
                    batches = [*checked(cells, options, now_us)]
                    rows = pl.concat(
                        [_NO_ROWS, *(b.rows.with_columns(where=where) for b in batches)]
                    )
                    frames.append(rows)
                    problems += [name + problem for b in batches for problem in b.problems]
                    bad += sum(batch.bad for batch in batches)
                    accounts.setdefault(_account(cells, batches, options), []).append(name)
        except InvalidInput as error:
            error.args = (f"{name}{error.args[0]}",)
            raise
    rows, problems = revisions.joined(frames or [_NO_ROWS]), problems[:MAX_PROBLEMS]
    if bad and not options.skip_bad_rows:
        cure = "\nMend the file, or leave such rows out with --skip-bad-rows."
        raise InvalidInput(_bad_rows(bad, problems) + (cure if len(rows) else ""))
    rows = revisions.latest(rows, now_us)
    is_gone = rows["withdrawn"]
    gone = rows.filter(is_gone)[[*Withdrawal._fields]].rows() if is_gone.any() else []
    events = (rows.filter(~is_gone) if gone else rows)[[*SCHEMA]]
    if not events["time_us"].is_sorted():
        events = events.sort("time_us", maintain_order=True)
    withdrawals = [Withdrawal(i, at, tuple(ids)) for i, at, ids in gone]
    return Reading(events, withdrawals, bad, problems, _notes(accounts, events))


def _account(cells: Cells, batches: list[Checked], options: ReadOptions) -> tuple[str, ...]:
    """How one table was understood."""
    header = cells.header
    notes = [f"Took each event's preferred origin and magnitude from {cells.standard}."]
    notes = advice.account(header.names, header.columns) if header else notes
    zone, zoneless = zone_in_force(cells, options.timezone), any(b.zoneless for b in batches)
    if zoneless and zone is None:
        notes.append("The times name no zone, so UTC was assumed; if local, give --timezone.")
    elif zoneless and (zone != zones.UTC or options.timezone):
        why = (
            " as the file says, not in the --timezone"
            if options.timezone not in (None, zone)
            else ""
        )
        notes.append(f"Read the times in the zone {zone}{why}.")
    if marks := [*dict.fromkeys(mark for batch in batches for mark in batch.marks)]:
        notes.append(f"Took {advice.listed(marks[:MAX_PROBLEMS])} to mean no magnitude.")
    return tuple(notes)


def _notes(accounts: Mapping[tuple[str, ...], list[str]], events: pl.DataFrame) -> list[str]:
    """Files that were understood alike are spoken of once."""
    notes = []
    for account, names in accounts.items():
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        which = f"{names[0].removesuffix(': ')}{more}: " if len(accounts) > 1 and names[0] else ""
        notes += [which + note for note in account]
    if unsized := events["magnitude"].null_count():
        notes.append(f"Without a magnitude, and so in no forecast: {unsized:,} of {len(events):,}.")
    if (undeep := events["depth_km"].null_count()) > 0:
        notes.append(f"Without a depth: {undeep:,} of {len(events):,}.")
    return notes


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


def _tables(file: IO[bytes], chosen: Mapping[str, str]) -> list[Cells]:
    start = peek(file, 4096)
    for magic, kind in _NOT_READ.items():
        if start.startswith(magic):
            raise InvalidInput(f"the file is {kind}")
    if start.startswith(ZIP):
        from app.formats.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(file, chosen)
    opening = _decoded(start).lstrip()
    if re.match(r"<[?!A-Za-z]", opening):
        return [read_quakeml(file)]
    if file.seek(0, io.SEEK_END) > MAX_TEXT_BYTES:
        raise TooLarge(f"the text is over {MAX_TEXT_BYTES >> 20} MiB; split it by year")
    read = read_geojson if re.match(r"\{|\[\s*[][{]", opening) else read_text
    return [read(_decoded(peek(file, -1)), chosen)]


def _decoded(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""


def _bad_rows(count: int, problems: list[str]) -> str:
    if count == 1:
        return f"1 bad row: {problems[0]}"
    more = [f"and {count - len(problems):,} more"] if count > len(problems) else []
    return "\n  ".join([f"{count:,} bad rows:", *problems, *more])
