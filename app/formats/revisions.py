"""Several reports of one event within the files that are read together."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from app.errors import InvalidInput
from app.formats.event import DERIVED_PREFIX, TRUSTED_LEAD_US, Event, events_in
from app.formats.values import other_ids
from app.seismology.times import DAY_US, MINUTE_US

MAX_REVISION_US = DAY_US  # no revision moves an origin time further
MAX_UNDATED_REVISION_US = 5 * MINUTE_US  # where no update time shows that it is one
MAX_UNDATED_REVISIONS = 3  # with more, the column holds labels, not ids

_Row = tuple[str, list[str], int | None]  # id, aliases and update time


@dataclass(eq=False)
class _Reports:
    """All the ids of one event, and the row that stands for it."""

    row: int
    updated_us: int | None
    ids: set[str]

    def absorb(self, other: Self) -> None:
        self.ids |= other.ids
        dated = self.updated_us is not None and other.updated_us is not None
        newer_us = (other.updated_us or 0) - (self.updated_us or 0) if dated else 0
        if (newer_us or other.row - self.row) > 0:
            self.row, self.updated_us = other.row, other.updated_us


def joined(files: list[pl.DataFrame]) -> pl.DataFrame:
    """All their rows. One that repeats an earlier file's, with or without an id, replaces it."""
    if len(files) == 1 or not any(f["id"].str.starts_with(DERIVED_PREFIX).any() for f in files):
        return pl.concat(files)
    from app.formats import unnamed  # Numba is slow to import

    def strangers(these: pl.DataFrame, those: pl.DataFrame) -> list[Event]:
        times = those["time_us"].drop_nulls()
        first, last = (
            pl.lit(times).min() - unnamed.REACH_US,
            pl.lit(times).max() + unnamed.REACH_US,
        )
        near = these.filter(pl.col("time_us").is_between(first, last), ~pl.col("withdrawn"))
        return [*events_in(near.join(those, "id", "anti"))] if len(near) else []

    rows = files[0]
    for file in files[1:]:
        new = {report.id: report for report in strangers(file, rows)}
        if found := unnamed.same_earthquakes([*new.values()], strangers(rows, file)):
            merged = [unnamed.merged(new[name], old) for name, old in found.items()]
            places = file.unique("id", keep="last").join(
                pl.DataFrame({"id": [*found]}), "id", maintain_order="right"
            )
            columns = zip(Event._fields, zip(*merged, strict=True), strict=True)
            places = places.with_columns(pl.Series(n, c, file.schema[n]) for n, c in columns)
            rows = rows.filter(~pl.col("id").is_in([old.id for old in found.values()]))
            file = pl.concat([file.filter(~pl.col("id").is_in([*found])), places])
        rows = pl.concat([rows, file])
    return rows


def latest(rows: pl.DataFrame, now_us: int) -> pl.DataFrame:
    """One row for each event, with all its other ids as aliases.

    A later row replaces an earlier one, unless its update time is older. One that lies in the
    future says nothing.
    """
    aliases = rows["aliases"].explode().drop_nulls()
    names = pl.concat([rows["id"], aliases])
    if names.hash().n_unique() == len(names):
        return rows
    shared = names.filter(names.is_duplicated()).unique().implode()
    is_linked = pl.concat_list("id", "aliases").list.eval(pl.element().is_in(shared)).list.any()
    flags = rows.select(is_linked).to_series()
    linked = rows.filter(flags)
    _refuse_reused_ids(linked)
    events: dict[str, _Reports] = {}
    trusted = pl.when(pl.col("updated_us") <= now_us + TRUSTED_LEAD_US).then("updated_us")
    for row, (name, others, updated_us) in enumerate(
        _unlinked(linked.select("id", "aliases", trusted).rows())
    ):
        reports = _Reports(row, updated_us, {name, *others})
        for earlier in dict.fromkeys(events[n] for n in (name, *others) if n in events):
            reports.absorb(earlier)
        events.update(dict.fromkeys(reports.ids, reports))
    winners = {reports.row: [*reports.ids] for reports in events.values()}
    ids = pl.Series([*winners.values()], dtype=pl.List(pl.String))
    merged = linked[[*winners]].with_columns(aliases=other_ids(pl.lit(ids)))
    return pl.concat([rows.filter(~flags), merged])


def _unlinked(rows: list[_Row]) -> list[_Row]:
    """Without the aliases of events that were later split: both came again, and apart."""
    ranks = [(updated_us or 0, row) for row, (_, _, updated_us) in enumerate(rows)]
    last = {rows[row][0]: row for _, row in sorted(ranks)}

    def is_split(row: int, one: str, other: str) -> bool:
        return all(
            name in last and ranks[last[name]] > ranks[row] and alias not in rows[last[name]][1]
            for name, alias in ((one, other), (other, one))
        )

    return [
        (name, [other for other in others if not is_split(row, name, other)], updated_us)
        for row, (name, others, updated_us) in enumerate(rows)
    ]


def _refuse_reused_ids(rows: pl.DataFrame) -> None:
    """Ids that number each file's rows would make one event overwrite another."""
    time_us = pl.col("time_us")
    is_dated = pl.col("updated_us").is_not_null().any().over("id")
    furthest_us = pl.when(is_dated).then(MAX_REVISION_US).otherwise(MAX_UNDATED_REVISION_US)
    apart = (time_us - time_us.first().over("id")).abs() > furthest_us
    undated = pl.col("updated_us").is_null() & pl.struct("id", time_us).is_first_distinct()
    reused = rows.filter(apart | (undated.cum_sum().over("id") > MAX_UNDATED_REVISIONS))
    for row in reused.head(1).to_dicts():
        first = rows.filter(id=row["id"]).row(0, named=True)
        raise InvalidInput(
            f"{row['where']} {row['line']}: the id {row['id']!r} belongs to another event "
            f"({first['where']} {first['line']}). If the column does not tell events apart, "
            "ignore it with --column id="
        )
