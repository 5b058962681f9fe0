"""Which rows are sound, and what is wrong with the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl

from app.formats import dates, event, zones
from app.formats.cells import Cells
from app.formats.options import ReadOptions
from app.formats.values import NUMBERS, TEXTS, parsed, zone_in_force

SCHEMA = pl.Schema(
    [
        ("id", pl.String),
        ("time_us", pl.Int64),
        *((name, pl.Float64) for name in NUMBERS),
        *((name, pl.String) for name in TEXTS[1:]),
        ("updated_us", pl.Int64),
        ("aliases", pl.List(pl.String)),
    ]
)
MAX_PROBLEMS = 10  # spelled out; the rest are counted

_RANGES = {
    "latitude": event.LATITUDE_RANGE,
    "longitude": event.LONGITUDE_RANGE,
    "depth_km": event.DEPTH_RANGE_KM,
    "magnitude": event.MAGNITUDE_RANGE,
}


@dataclass(frozen=True)
class Checked:
    rows: pl.DataFrame  # the sound ones: `SCHEMA`, `line` and `withdrawn`
    bad: int
    problems: list[str]
    marks: list[str]  # what stood for a missing magnitude
    zoneless: bool  # whether any time names no zone itself


def checked(cells: Cells, options: ReadOptions, now_us: int) -> Iterator[Checked]:
    faults = _faults() | {
        "the time {time_text!r:.42} is in the future{if_local}": (
            pl.col("time_us") > now_us + event.MAX_CLOCK_SKEW_US
        ),
        "the update time {updated_text!r:.42} is in the future": (
            pl.col("updated_us") > now_us + event.MAX_UPDATE_SKEW_US
        ),
    }
    zone = zone_in_force(cells, options.timezone)
    # A retraction needs nothing but its id.
    is_bad = pl.any_horizontal(faults.values()) & ~(
        pl.col("withdrawn") & pl.col("id").is_not_null()
    )
    for batch in parsed(cells, options):
        flags = batch.select(is_bad.fill_null(False)).to_series()
        bad, problems = int(flags.sum()), []
        if bad:
            first = pl.coalesce(pl.when(found).then(pl.lit(text)) for text, found in faults.items())
            shown = batch.filter(flags).head(MAX_PROBLEMS).with_columns(fault=first).to_dicts()
            problems = [f"{cells.unit} {row['line']}: {_worded(row, zone)}" for row in shown]
            batch = batch.filter(~flags)
        rows = _with_ids(batch[[*SCHEMA, "line", "withdrawn"]])
        marks = batch["marked"].drop_nulls().unique(maintain_order=True).head(MAX_PROBLEMS)
        yield Checked(rows, bad, problems, marks.to_list(), batch["zoneless"].any())


@cache
def _faults() -> dict[str, pl.Expr]:
    """How to word each kind of fault from its row, and how to find it. The first one counts."""

    def unreadable(text: str, value: str) -> pl.Expr:
        return pl.col(text).is_not_null() & pl.col(value).is_null()

    faults = {"{problem}": pl.col("problem").is_not_null()}
    for name in ("time", "latitude", "longitude"):
        faults[f"the {name} is missing"] = pl.col(f"{name}_text").is_null()
    faults["the time {time_text!r:.42} {cause}"] = pl.col("time_us").is_null()
    faults["the update time {updated_text!r:.42} cannot be read"] = unreadable(
        "updated_text", "updated_us"
    )
    for name, (low, high) in _RANGES.items():
        quoted = f"the {name.removesuffix('_km')} {{{name}_text!r:.42}}"
        faults[f"{quoted} is not a number"] = unreadable(f"{name}_text", name)
        faults[f"{quoted} is not between {low:g} and {high:g}"] = ~pl.col(name).is_between(
            low, high
        )
    for name in TEXTS:
        limit = event.MAX_ID_LENGTH if name == "id" else event.MAX_TEXT_LENGTH
        faults[f"the {name} is over {limit} characters long"] = pl.col(name).str.len_chars() > limit
    unfit = "the id {id!r:.42} {unfit}; mend it, or ignore the ids with --column id="
    faults[unfit] = pl.col("id").str.contains(event.UNFIT_ID)
    longest = pl.col("aliases").list.eval(pl.element().str.len_chars()).list.max()
    faults["an alias is too long for an id"] = longest > event.MAX_ID_LENGTH
    return faults


def _worded(row: dict[str, Any], zone: str | None) -> str:
    text = row["time_text"] or ""
    cause = dates.why_unreadable(text)
    if zone and dates.parse_times(pl.Series([text]), True)[0] is not None and zone != zones.UTC:
        cause = f"is not one moment in {zone}, whose clocks changed then; write its offset"
    if_local = "; if it is local, give --timezone" if row["zoneless"] and not zone else ""
    return str(row["fault"]).format(
        **row, cause=cause, if_local=if_local, unfit=event.why_unfit(row["id"] or "")
    )


def _with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows["id"].has_nulls():
        return rows
    nameless = rows["id"].is_null().arg_true()
    ids = [event.derived_id(*row) for row in rows[["time_us", *NUMBERS]][nameless].rows()]
    return rows.with_columns(rows["id"].scatter(nameless, ids))
