"""Several reports of one event within the files that are read together."""

import polars as pl

from app.seismology.times import DAY_US

MAX_REVISION_US = DAY_US  # no revision moves an origin time further
MAX_UNDATED_REVISIONS = 3  # more, and the column holds labels, not ids


def reused_ids(rows: pl.DataFrame) -> pl.Series:
    """Which rows have the id of an earlier row, but are plainly another event."""
    time_us = pl.col("time_us")
    apart = (time_us - time_us.first().over("id")).abs() > MAX_REVISION_US
    undated = (pl.col("updated_us").is_null() & time_us.is_first_distinct()).cum_sum().over("id")
    return rows.select(apart.fill_null(False) | (undated > MAX_UNDATED_REVISIONS)).to_series()


def latest(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each event, with all its other ids as aliases.

    A later row replaces an earlier one, unless its update time is older.
    """
    names = rows.select(name=pl.concat_list("id", "aliases")).with_row_index().explode("name")
    linked = names.filter(pl.col("name").is_duplicated())["index"].unique().sort()
    events: dict[str, _Reports] = {}
    for index, name, aliases, updated_us in (
        rows.with_row_index()[linked].select("index", "id", "aliases", "updated_us").rows()
    ):
        reports = _Reports(index, updated_us, {name, *aliases})
        for earlier in {events[known] for known in reports.ids if known in events}:
            reports.absorb(earlier)
        events.update(dict.fromkeys(reports.ids, reports))
    winners = sorted({reports.index: sorted(reports.ids) for reports in events.values()}.items())
    merged = rows[[index for index, _ in winners]].with_columns(
        aliases=pl.Series([ids for _, ids in winners], dtype=pl.List(pl.String))
    )
    merged = merged.with_columns(
        pl.col("aliases").list.set_difference(pl.concat_list("id")).list.sort()
    )
    return pl.concat([rows.filter(~pl.int_range(pl.len()).is_in(linked.implode())), merged])


class _Reports:
    """The ids of one event, and the row that stands for it."""

    def __init__(self, index: int, updated_us: int | None, ids: set[str]) -> None:
        self.index, self.updated_us, self.ids = index, updated_us, ids

    def absorb(self, other: "_Reports") -> None:
        self.ids |= other.ids
        dated = self.updated_us is not None and other.updated_us is not None
        if (other.updated_us if dated else 0, other.index) > (
            self.updated_us if dated else 0,
            self.index,
        ):
            self.index, self.updated_us = other.index, other.updated_us
