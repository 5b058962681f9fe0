"""Several reports of one event within the files that are read together."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from app.errors import InvalidInput
from app.formats.values import other_ids
from app.seismology.times import DAY_US, MINUTE_US

MAX_REVISION_US = DAY_US  # no revision moves an origin time further
MAX_UNDATED_REVISION_US = 5 * MINUTE_US  # where no update time shows that it is one
MAX_UNDATED_REVISIONS = 3  # with more, the column holds labels, not ids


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


def latest(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each event, with all its other ids as aliases.

    A later row replaces an earlier one, unless its update time is older.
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
    for row, (name, others, updated_us) in enumerate(linked["id", "aliases", "updated_us"].rows()):
        reports = _Reports(row, updated_us, {name, *others})
        for earlier in dict.fromkeys(events[n] for n in (name, *others) if n in events):
            reports.absorb(earlier)
        events.update(dict.fromkeys(reports.ids, reports))
    winners = {reports.row: [*reports.ids] for reports in events.values()}
    ids = pl.Series([*winners.values()], dtype=pl.List(pl.String))
    merged = linked[[*winners]].with_columns(aliases=other_ids(pl.lit(ids)))
    return pl.concat([rows.filter(~flags), merged])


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
