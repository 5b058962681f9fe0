"""The forecast log. Rows are added, and never changed or removed.

Each record is kept whole as it is served. The few figures that scores and timelines need stand
again in a narrow table ordered by region and time, so that years of them are one quick read.
"""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata

forecasts = sa.Table(
    "forecasts",
    metadata,
    sa.Column(
        "sequence",
        sa.BigInteger().with_variant(sa.Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    sa.Column("region", sa.Text, nullable=False),
    sa.Column("document", sa.LargeBinary, nullable=False),  # JSON, deflated
)

figures = sa.Table(
    "forecast_figures",
    metadata,
    sa.Column("region", sa.Text, primary_key=True),
    sa.Column("start_us", sa.BigInteger, primary_key=True),
    sa.Column("sequence", sa.BigInteger, primary_key=True),
    sa.Column("issued_us", sa.BigInteger, nullable=False),
    sa.Column("trigger", sa.Text, nullable=False),
    sa.Column("bundle_id", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("rules", sa.Text, nullable=False),  # ids of those that fired, between spaces
    sa.Column("numbers", sa.LargeBinary, nullable=False),
    sa.Index("ix_forecast_figures_start_us", "start_us", "sequence"),
    sqlite_with_rowid=False,
)

_c = figures.c


class Figures(NamedTuple):
    region: str
    start_us: int
    sequence: int
    issued_us: int
    trigger: str
    bundle_id: str
    status: str
    rules: str
    numbers: bytes


class Selection(NamedTuple):
    """Which records, by the start of their window. None is no bound."""

    region: str | None = None
    start_us: int | None = None
    end_us: int | None = None
    trigger: str | None = None
    newest_first: bool = False


def append(write: Write, row: Figures, document: bytes) -> None:
    whole = {"sequence": row.sequence, "region": row.region, "document": zlib.compress(document)}
    write.connection.execute(forecasts.insert(), whole)
    write.connection.execute(figures.insert(), row._asdict())


def page(
    connection: Connection,
    selection: Selection,
    last: tuple[int, int] | None = None,
    limit: int | None = None,
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """Figures in order of start and sequence, following `last`."""
    query = sa.select(figures).where(*_conditions(selection))
    order = [_c.start_us, _c.sequence]
    if last:
        position = sa.tuple_(*order)
        final = sa.tuple_(*(sa.literal(number, sa.BigInteger) for number in last))
        query = query.where(position < final if selection.newest_first else position > final)
    query = query.order_by(*(c.desc() if selection.newest_first else c for c in order))
    return connection.execute(query.limit(limit)).all()


def columns(connection: Connection, selection: Selection, names: Sequence[str]) -> list[Any]:
    """The named figures of every selected record, oldest first, as a sequence for each name."""
    query = sa.select(*(_c[name] for name in names)).where(*_conditions(selection))
    with connection.execute(query.order_by(_c.start_us, _c.sequence)) as result:
        rows = result.cursor.fetchall()  # the driver's own tuples, which are quicker to make
    return [[row[k] for row in rows] for k in range(len(names))]


def count(connection: Connection, selection: Selection) -> int:
    return connection.execute(
        sa.select(sa.func.count()).where(*_conditions(selection))
    ).scalar_one()


def latest(connection: Connection, since_us: int) -> dict[tuple[str, str], tuple[int, int]]:
    """By region and trigger, the last start and sequence among the records from `since_us` on."""
    # Adding nothing keeps the planner from walking the whole table in the order of the groups.
    keys = _c.region + sa.literal_column("''", sa.Text), _c.trigger
    query = sa.select(*keys, sa.func.max(_c.start_us), sa.func.max(_c.sequence)).group_by(*keys)
    rows = connection.execute(query.where(_c.start_us >= since_us))
    return {(region, trigger): (start_us, sequence) for region, trigger, start_us, sequence in rows}


def bundle_ids(connection: Connection, selection: Selection) -> Sequence[str]:
    query = sa.select(_c.bundle_id).where(*_conditions(selection)).distinct()
    return connection.scalars(query).all()


def documents(connection: Connection, sequences: Sequence[int]) -> list[bytes]:
    """Whole records as JSON, in the order asked; unknown ones are left out."""
    query = sa.select(forecasts.c.sequence, forecasts.c.document)
    rows = connection.execute(query.where(forecasts.c.sequence.in_(sequences)))
    found = {row.sequence: row.document for row in rows}
    return [zlib.decompress(found[sequence]) for sequence in sequences if sequence in found]


def issued(connection: Connection, region: str, start_us: int, issued_us: int) -> bytes | None:
    """The record with just this start and time of issue, as JSON."""
    same = _c.region == region, _c.start_us == start_us, _c.issued_us == issued_us
    sequence = connection.scalar(sa.select(_c.sequence).where(*same))
    return None if sequence is None else documents(connection, [sequence])[0]


def after(connection: Connection, sequence: int, limit: int) -> list[tuple[int, str, bytes]]:
    """The sequence, region and JSON of the records that were stored next."""
    query = sa.select(forecasts).where(forecasts.c.sequence > sequence)
    rows = connection.execute(query.order_by(forecasts.c.sequence).limit(limit))
    return [(row.sequence, row.region, zlib.decompress(row.document)) for row in rows]


def _conditions(selection: Selection) -> list[sa.ColumnElement[bool]]:
    region, start_us, end_us, trigger, _ = selection
    return [
        *([] if region is None else [_c.region == region]),
        *([] if start_us is None else [_c.start_us >= start_us]),
        *([] if end_us is None else [_c.start_us < end_us]),
        *([] if trigger is None else [_c.trigger == trigger]),
    ]
