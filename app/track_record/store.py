"""The forecast log. Rows are added, and never changed or removed.

Each record is kept whole as it is served. The few figures that scores and timelines need stand
again in a narrow table ordered by region and time, so that years of them are one quick read.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Write, metadata
from app.events.store import revisions
from app.seismology.area import Circle
from app.seismology.times import HOUR_US

_SEQUENCE = sa.BigInteger().with_variant(sa.Integer, "sqlite")

forecasts = sa.Table(
    "forecasts",
    metadata,
    sa.Column("sequence", _SEQUENCE, primary_key=True, autoincrement=False),
    sa.Column("region", sa.Text, nullable=False),
    sa.Column("document", sa.LargeBinary, nullable=False),  # JSON, deflated
)

figures = sa.Table(
    "forecast_figures",
    metadata,
    sa.Column("region", sa.Text, primary_key=True),
    sa.Column("start_us", sa.BigInteger, primary_key=True),
    sa.Column("sequence", sa.BigInteger, primary_key=True),
    sa.Column("hours", sa.Integer, nullable=False),
    sa.Column("latitude", sa.Double),  # of the circle; null for the whole region
    sa.Column("longitude", sa.Double),
    sa.Column("radius_km", sa.Double),
    sa.Column("issued_us", sa.BigInteger, nullable=False),
    sa.Column("version", sa.BigInteger, nullable=False),  # the last commit that it rests on
    sa.Column("trigger", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text),  # that it was issued for
    sa.Column("bundle_id", sa.Text, nullable=False),
    sa.Column("mc", sa.Double, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("rules", sa.Text, nullable=False),  # ids of those that fired, between spaces
    sa.Column("models", sa.Text, nullable=False),  # names between spaces, the served one first
    sa.Column("numbers", sa.LargeBinary, nullable=False),
    sa.Index("ix_forecast_figures_start", "start_us", "sequence"),
    sqlite_with_rowid=False,
)

maps = sa.Table(
    "forecast_maps",
    metadata,
    sa.Column("sequence", _SEQUENCE, primary_key=True, autoincrement=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# The large events that each record rests on.
grounds = sa.Table(
    "forecast_grounds",
    metadata,
    sa.Column("sequence", sa.BigInteger, primary_key=True),
    sa.Column("event_id", sa.Text, primary_key=True),
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("region", sa.Text, nullable=False),
    sa.Column("start_us", sa.BigInteger, nullable=False),
    sa.Column("end_us", sa.BigInteger, nullable=False, index=True),
)

_c, _g = figures.c, grounds.c


class Figures(NamedTuple):
    region: str
    start_us: int
    sequence: int
    hours: int
    latitude: float | None
    longitude: float | None
    radius_km: float | None
    issued_us: int
    version: int
    trigger: str
    event_id: str | None
    bundle_id: str
    mc: float
    status: str
    rules: str
    models: str
    numbers: bytes

    @property
    def end_us(self) -> int:
        return self.start_us + self.hours * HOUR_US

    @property
    def circle(self) -> Circle | None:
        if self.latitude is None or self.longitude is None or self.radius_km is None:
            return None
        return Circle(self.latitude, self.longitude, self.radius_km)


class Selection(NamedTuple):
    """Which records, by the start of their window. None is no bound."""

    region: str | None = None
    start_us: int | None = None
    end_us: int | None = None
    triggers: Sequence[str] | None = None
    hours: int | None = None
    whole_region: bool = False  # leaves out the records for a circle
    known_us: int | None = None  # issued by then
    newest_first: bool = False


def append(
    write: Write, row: Figures, document: bytes, rests_on: Iterable[str], packed_maps: bytes | None
) -> None:
    """`rests_on` holds the ids of events."""
    connection, key = write.connection, {"sequence": row.sequence, "region": row.region}
    connection.execute(forecasts.insert(), key | {"document": zlib.compress(document)})
    connection.execute(figures.insert(), row._asdict())
    if packed_maps:
        connection.execute(maps.insert(), {"sequence": row.sequence, "content": packed_maps})
    window = {"version": row.version, "start_us": row.start_us, "end_us": row.end_us}
    for event_id in rests_on:
        connection.execute(grounds.insert(), key | window | {"event_id": event_id})


def page(
    connection: Connection,
    selection: Selection,
    last: tuple[int, int] | None = None,
    limit: int | None = None,
) -> list[Figures]:
    """Figures in order of start and sequence, following `last`."""
    query = sa.select(figures).where(*_conditions(selection))
    order = [_c.start_us, _c.sequence]
    if last:
        position = sa.tuple_(*order)
        final = sa.tuple_(*(sa.literal(number, sa.BigInteger) for number in last))
        query = query.where(position < final if selection.newest_first else position > final)
    query = query.order_by(*(c.desc() if selection.newest_first else c for c in order))
    with connection.execute(query.limit(limit)) as result:
        return list(map(Figures._make, result.cursor.fetchall()))  # the driver's own are quicker


def one(connection: Connection, region: str, start_us: int, sequence: int) -> Figures:
    same = _c.region == region, _c.start_us == start_us, _c.sequence == sequence
    return Figures(*connection.execute(sa.select(figures).where(*same)).one())


def starts(connection: Connection, selection: Selection) -> int:
    """How many different starts the selected records have."""
    query = sa.select(sa.func.count(_c.start_us.distinct())).where(*_conditions(selection))
    return connection.execute(query).scalar_one()


def distinct(connection: Connection, selection: Selection, *names: str) -> list[tuple[Any, ...]]:
    """The values that the named figures take together, in order."""
    query = sa.select(*_c[names]).where(*_conditions(selection)).distinct()
    return sorted(map(tuple, connection.execute(query)))


def documents(connection: Connection, sequences: Sequence[int]) -> list[bytes]:
    """Whole records as JSON, in the order asked; unknown ones are left out."""
    query = sa.select(forecasts.c.sequence, forecasts.c.document)
    rows = connection.execute(query.where(forecasts.c.sequence.in_(sequences)))
    found = {row.sequence: row.document for row in rows}
    return [zlib.decompress(found[sequence]) for sequence in sequences if sequence in found]


def maps_of(connection: Connection, sequences: Sequence[int]) -> dict[int, bytes]:
    return dict(connection.execute(sa.select(maps).where(maps.c.sequence.in_(sequences))).all())


def issued(connection: Connection, region: str, start_us: int, issued_us: int) -> bytes | None:
    """A record with just this start and time of issue, as JSON."""
    same = _c.region == region, _c.start_us == start_us, _c.issued_us == issued_us
    sequence = connection.scalar(sa.select(_c.sequence).where(*same))
    return None if sequence is None else documents(connection, [sequence])[0]


def after(connection: Connection, sequence: int, limit: int) -> list[tuple[int, str, bytes]]:
    """The sequence, region and JSON of the records that were stored next."""
    query = sa.select(forecasts).where(forecasts.c.sequence > sequence)
    rows = connection.execute(query.order_by(forecasts.c.sequence).limit(limit))
    return [(row.sequence, row.region, zlib.decompress(row.document)) for row in rows]


def shaken(
    connection: Connection, selection: Selection, open_us: int | None = None
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """The grounds, in the selection's region and period, whose events have a later revision.

    With `open_us`, only those of windows that end after it.
    """
    later = revisions.c.id == _g.event_id, revisions.c.sequence + 0 > _g.version
    region, start_us, end_us = selection[:3]
    query = sa.select(grounds).where(
        sa.exists().where(*later),
        *([] if region is None else [_g.region == region]),
        *([] if start_us is None else [_g.start_us >= start_us, _g.end_us > start_us]),
        *([] if end_us is None else [_g.start_us < end_us]),
        *([] if open_us is None else [_g.end_us > open_us]),
    )
    return connection.execute(query).all()


def _conditions(selection: Selection) -> list[sa.ColumnElement[bool]]:
    region, start_us, end_us, triggers, hours, whole_region, known_us, _ = selection
    return [
        *([] if region is None else [_c.region == region]),
        *([] if start_us is None else [_c.start_us >= start_us]),
        *([] if end_us is None else [_c.start_us < end_us]),
        *([] if triggers is None else [_c.trigger.in_(triggers)]),
        *([] if hours is None else [_c.hours == hours]),
        *([_c.radius_km.is_(None)] if whole_region else []),
        *([] if known_us is None else [_c.issued_us <= known_us]),
    ]
