"""Events, as a table of revisions that only grows. A newer revision marks the one it replaces."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.database.connections import Rows, Write, direct, metadata
from app.formats.event import DERIVED_PREFIX, TRUSTED_LEAD_US, Event
from app.formats.event_types import is_earthquake
from app.models import intake
from app.seismology.area import Area
from app.seismology.catalog import MAGNITUDE_TOLERANCE

INDEXED_FROM_MAGNITUDE = 3.9  # events from M4 up are few, and have their own index
_IS_LARGE = sa.text(f"magnitude >= {INDEXED_FROM_MAGNITUDE}")

revisions = sa.Table(
    "revisions",
    metadata,
    sa.Column(
        "sequence",
        sa.BigInteger().with_variant(sa.Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    sa.Column("received_us", sa.BigInteger, nullable=False),
    sa.Column("withdrawn", sa.Boolean, nullable=False),
    sa.Column("duplicate_of", sa.Text),
    sa.Column("id", sa.Text, nullable=False, index=True),
    sa.Column("time_us", sa.BigInteger, nullable=False),
    sa.Column("latitude", sa.Double, nullable=False),
    sa.Column("longitude", sa.Double, nullable=False),
    sa.Column("depth_km", sa.Double),
    sa.Column("magnitude", sa.Double),
    sa.Column("magnitude_type", sa.Text),
    sa.Column("event_type", sa.Text),
    sa.Column("place", sa.Text),
    sa.Column("source", sa.Text),
    sa.Column("updated_us", sa.BigInteger),
    sa.Column("aliases", sa.Text),  # a JSON array
    sa.Column("counted", sa.Boolean, nullable=False),  # feeds the forecasts
    sa.Column("replaced_by", sa.BigInteger),
    sa.Index("ix_revisions_received_us", "received_us", "sequence"),
    sa.Index("ix_revisions_time_us", "time_us", "magnitude"),
    sa.Index("ix_revisions_large", "time_us", sqlite_where=_IS_LARGE, postgresql_where=_IS_LARGE),
    sa.Index(
        "ix_revisions_replaced_by",
        "replaced_by",
        sqlite_where=sa.text("replaced_by IS NOT NULL"),
        postgresql_where=sa.text("replaced_by IS NOT NULL"),
    ),
)

aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("alias", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, nullable=False),
)

_c = revisions.c
_COLUMNS = list(_c)[:-1]
_SELECT = sa.select(*_COLUMNS[:-1])
_REPLACE = revisions.update().where(_c.sequence == sa.bindparam("old"))

# What every write, and the first read after it, runs. `+ 0` keeps a planner off the wrong index.
_NAMES = [column.name for column in _COLUMNS]
_TARGET = f"revisions ({', '.join(_NAMES)})"
_INSERT = f"INSERT INTO {_TARGET} VALUES ({', '.join(['%s'] * len(_NAMES))})"
_LATEST = f"SELECT {', '.join(_NAMES[:-1])} FROM revisions WHERE replaced_by IS NULL AND id"
_RESOLVE = "SELECT coalesce((SELECT id FROM aliases WHERE alias = value), value)"
_LATEST_SQLITE = f"{_LATEST} IN ({_RESOLVE} FROM json_each(:names))"
_LATEST_POSTGRES = f"{_LATEST} = ANY(ARRAY({_RESOLVE} FROM unnest(CAST(:names AS text[])) value))"
_PERIOD = "FROM revisions WHERE time_us BETWEEN :start AND :end AND sequence + 0 <= :version"
_COUNT_BETWEEN = f"SELECT count(*) FROM (SELECT 1 {_PERIOD} LIMIT :most) AS found"
_STANDING = f"""
    SELECT {", ".join(_NAMES[:-1])} {_PERIOD} AND replaced_by IS NULL AND NOT withdrawn
    AND substr(id, 1, length(:prefix)) = :prefix
"""
_CHANGES = f"""
    SELECT {", ".join(intake.COLUMNS)}, sequence > :since
    FROM (
        SELECT * FROM revisions WHERE sequence > :since AND sequence <= :until
        AND (replaced_by IS NULL OR replaced_by > :until)
        UNION ALL
        SELECT * FROM revisions WHERE replaced_by > :since AND replaced_by <= :until
        AND sequence + 0 <= :since
    ) AS changed
    WHERE counted AND magnitude + 0 >= :lowest AND latitude BETWEEN :south AND :north
    AND (longitude BETWEEN :west AND :east OR longitude + 360 <= :east OR longitude - 360 >= :west)
"""


class Revision(NamedTuple):
    sequence: int
    received_us: int
    withdrawn: bool
    duplicate_of: str | None  # the id under which another agency's report is counted instead
    event: Event


class Selection(NamedTuple):
    """Which events to list. None is no bound; `version` goes back to an earlier commit."""

    start_us: int | None = None
    end_us: int | None = None
    min_magnitude: float | None = None
    area: Area | None = None
    version: int | None = None
    newest_first: bool = False


def append(write: Write, new: Sequence[Revision], replaced: Iterable[tuple[int, int]]) -> None:
    """Store revisions. `replaced` pairs the sequence of each outdated one with its successor's."""
    rows = [
        (
            *revision[:-1],
            *event[:-1],
            json.dumps(event.aliases) if event.aliases else None,
            not (revision.withdrawn or revision.duplicate_of or event.magnitude is None)
            and is_earthquake(event.event_type),
        )
        for revision in new
        for event in [revision.event]
    ]
    _insert(write.connection, rows)
    if marks := [{"old": old, "replaced_by": successor} for old, successor in replaced]:
        write.connection.execute(_REPLACE, marks)


def link(write: Write, ids_by_alias: dict[str, str], former: set[str]) -> None:
    """Make each alias lead to its event, and the other `former` ones to none."""
    if names := former | ids_by_alias.keys():
        write.connection.execute(
            aliases.delete().where(_among(write.connection, aliases.c.alias, names))
        )
    if ids_by_alias:
        links = [{"alias": alias, "id": name} for alias, name in ids_by_alias.items()]
        write.connection.execute(aliases.insert(), links)


def latest(connection: Connection, names: Iterable[str]) -> list[Revision]:
    """The last revision of each event that has one of `names` as its id or as an alias."""
    if connection.dialect.name == "sqlite":
        rows = direct(connection, _LATEST_SQLITE, names=json.dumps(list(names)))
    else:
        rows = direct(connection, _LATEST_POSTGRES, names=list(names))
    return [_revision(row) for row in rows]


def as_of(
    connection: Connection, ids: Collection[str], version: int | None = None
) -> dict[str, Revision]:
    """The last revision, up to a version, of the events whose own ids these are."""
    query = _SELECT.where(_among(connection, _c.id, ids), _known(version))
    return {revision.event.id: revision for revision in _fetch(connection, query)}


def dated_ahead(connection: Connection, ids: Collection[str]) -> list[Revision]:
    """These events' revisions whose update time lay in the future when they came."""
    is_ahead = _c.updated_us > _c.received_us + TRUSTED_LEAD_US
    return _fetch(connection, _SELECT.where(_among(connection, _c.id, ids), is_ahead))


def left_by(connection: Connection, since: int, until: int, limit: int) -> list[Revision]:
    """The revisions between two versions that still stood at the second, in commit order."""
    query = _SELECT.where(_c.sequence > since, _c.sequence <= until, _known(until))
    return _fetch(connection, query.order_by(_c.sequence).limit(limit))


def count_between(
    connection: Connection, start_us: int, end_us: int, version: int, most: int
) -> int:
    """How many revisions up to a version lie in a period, counting no further than `most`."""
    period = {"start": start_us, "end": end_us, "version": version}
    return int(direct(connection, _COUNT_BETWEEN, **period, most=most)[0][0])


def standing(
    connection: Connection, start_us: int, end_us: int, version: int, only_derived: bool
) -> list[Revision]:
    """The events of a period that are not withdrawn, and have not changed since a version."""
    period = {"start": start_us, "end": end_us, "version": version}
    rows = direct(connection, _STANDING, **period, prefix=DERIVED_PREFIX if only_derived else "")
    return [_revision(row) for row in rows]


def large_before(
    connection: Connection, area: Area, end_us: int, above: float | None, limit: int
) -> Rows:
    """Latitude, longitude and magnitude of counted events in the area's box before a time.

    The latest of those `above` a magnitude; with none given, the largest of all.
    """
    query = sa.select(_c.latitude, _c.longitude, _c.magnitude).limit(limit)
    query = query.where(_c.counted, _known(None), _c.time_us < end_us, _in_box(area))
    if above is None:
        query = query.order_by(_c.magnitude.desc())
    else:
        query = query.where(
            _c.magnitude > above, _IS_LARGE if above >= INDEXED_FROM_MAGNITUDE else sa.true()
        )
        query = query.order_by(_c.time_us.desc())
    return [tuple(row) for row in connection.execute(query)]


def history(connection: Connection, name: str) -> list[Revision]:
    """Every revision of the event with this id or alias, oldest first."""
    event_id = connection.scalar(sa.select(aliases.c.id).where(aliases.c.alias == name)) or name
    return _fetch(connection, _SELECT.where(_c.id == event_id).order_by(_c.sequence))


def after(connection: Connection, sequence: int, limit: int) -> list[Revision]:
    """The revisions that follow `sequence`, in commit order."""
    query = _SELECT.where(_c.sequence > sequence).order_by(_c.sequence).limit(limit)
    return _fetch(connection, query)


def replaced(connection: Connection, sequence: int, limit: int) -> dict[int, Event]:
    """What the revisions that follow `sequence` have replaced, by their sequences."""
    query = _SELECT.add_columns(_c.replaced_by).where(_c.replaced_by > sequence)
    rows = connection.execute(query.order_by(_c.replaced_by).limit(limit))
    return {row[-1]: _revision(row[:-1]).event for row in rows}


def between(connection: Connection, start_us: int, end_us: int) -> list[Revision]:
    """The events of `[start, end)` that are not withdrawn, duplicates included."""
    query = _SELECT.where(_c.time_us >= start_us, _c.time_us < end_us, ~_c.withdrawn)
    return _fetch(connection, query.where(_c.replaced_by.is_(None)).order_by(_c.time_us))


def page(
    connection: Connection, selection: Selection, last: tuple[int, str] | None, limit: int
) -> list[Revision]:
    """Events in order of time and id, following `last`. Of the area, only its box is applied."""
    query = _SELECT.where(~_c.withdrawn, _c.duplicate_of.is_(None), _known(selection.version))
    start_us, end_us = selection.start_us, selection.end_us
    if last and selection.newest_first:
        end_us = last[0] + 1 if end_us is None else min(end_us, last[0] + 1)
        query = query.where((_c.time_us != last[0]) | (_c.id < last[1]))
    elif last:
        start_us = last[0] if start_us is None else max(start_us, last[0])
        query = query.where((_c.time_us != last[0]) | (_c.id > last[1]))
    if start_us is not None:
        query = query.where(_c.time_us >= start_us)
    if end_us is not None:
        query = query.where(_c.time_us < end_us)
    if selection.min_magnitude is not None:
        query = query.where(_c.magnitude >= selection.min_magnitude - MAGNITUDE_TOLERANCE)
        if selection.min_magnitude - MAGNITUDE_TOLERANCE >= INDEXED_FROM_MAGNITUDE:
            query = query.where(_IS_LARGE)
    if selection.area:
        query = query.where(_in_box(selection.area))
    order = (_c.time_us.desc(), _c.id.desc()) if selection.newest_first else (_c.time_us, _c.id)
    return _fetch(connection, query.order_by(*order).limit(limit))


def version_at(connection: Connection, known_us: int) -> int:
    """The sequence of the last revision received by `known_us`.

    The latest stamp may be one that a wrong clock set ahead, so we go on from it for as long as
    the revisions that follow had been received.
    """
    sequences, newest_first = sa.select(_c.sequence).limit(1), _c.sequence.desc()
    received = sequences.where(_c.received_us <= known_us)
    latest = connection.scalar(received.order_by(_c.received_us.desc(), newest_first))
    if latest is None:
        return 0
    later = sequences.where(_c.sequence > latest, _c.received_us + 0 > known_us)
    if unknown := connection.scalar(later.order_by(_c.sequence)):
        sequences = sequences.where(_c.sequence < unknown)
    return connection.scalar(sequences.order_by(newest_first)) or 0


def changes(
    connection: Connection, since: int, until: int, area: Area, min_magnitude: float
) -> tuple[Rows, Rows]:
    """The counted events in the area's box that came, and those that went, between two versions.

    Rows hold `intake.COLUMNS`.
    """
    if until < since:
        went, came = changes(connection, until, since, area, min_magnitude)
        return came, went
    west, south, east, north = area.bounds
    box = {"west": west, "south": south, "east": east, "north": north}
    rows = direct(connection, _CHANGES, since=since, until=until, lowest=min_magnitude, **box)
    return [row[:-1] for row in rows if row[-1]], [row[:-1] for row in rows if not row[-1]]


def _known(version: int | None) -> sa.ColumnElement[bool]:
    if version is None:
        return _c.replaced_by.is_(None)
    return (_c.sequence + 0 <= version) & (_c.replaced_by.is_(None) | (_c.replaced_by > version))


def _among(
    connection: Connection, column: sa.Column[str], names: Collection[str]
) -> sa.ColumnElement[bool]:
    """As `in_`, with one parameter however many names there are."""
    if connection.dialect.name == "sqlite":
        listed = sa.func.json_each(json.dumps([*names])).table_valued("value")
        return column.in_(sa.select(listed.c.value))
    return column == sa.any_(sa.literal([*names], sa.ARRAY(sa.Text)))


def _in_box(area: Area) -> sa.ColumnElement[bool]:
    west, south, east, north = area.bounds
    turns = (_c.longitude.between(west + turn, east + turn) for turn in (0, -360, 360))
    return _c.latitude.between(south, north) & sa.or_(*turns)


def _insert(connection: Connection, rows: Rows) -> None:
    """Through each driver's bulk path, which is several times quicker than `insert()`."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        driver.executemany(_INSERT.replace("%s", "?"), rows)
    elif len(rows) == 1:  # COPY takes a second round trip
        driver.execute(_INSERT, rows[0])
    else:
        with driver.cursor().copy(f"COPY {_TARGET} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _fetch(connection: Connection, query: sa.Executable) -> list[Revision]:
    return [_revision(row) for row in connection.execute(query)]


def _revision(row: Sequence[Any]) -> Revision:
    other_ids = tuple(json.loads(row[-1])) if row[-1] else ()
    return Revision(row[0], row[1], bool(row[2]), row[3], Event._make((*row[4:-1], other_ids)))
