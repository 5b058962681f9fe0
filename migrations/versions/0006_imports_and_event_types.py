"""Imports go on record so that they can be undone, and more types of event stop counting."""

import sqlalchemy as sa
from alembic import op

from app.formats.event import Event
from app.formats.event_types import is_earthquake, is_void

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "imports",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("imported_us", sa.BigInteger, nullable=False),
        sa.Column("files", sa.Text),
        sa.Column("version_before", sa.BigInteger, nullable=False),
        sa.Column("version_after", sa.BigInteger, nullable=False),
        sa.Column("created", sa.BigInteger, nullable=False),
        sa.Column("updated", sa.BigInteger, nullable=False),
        sa.Column("withdrawn", sa.BigInteger, nullable=False),
        sa.Column("undone_us", sa.BigInteger),
    )
    connection = op.get_bind()
    types = connection.scalars(sa.text("SELECT DISTINCT event_type FROM revisions")).all()
    if others := [name for name in types if not is_earthquake(name)]:
        uncount = "UPDATE revisions SET counted = false WHERE counted AND event_type IN :types"
        connection.execute(_of_types(uncount, others))
    if void := [*filter(is_void, types)]:
        _match_anew(connection, void)


def _match_anew(connection: sa.Connection, void: list[str]) -> None:
    """A test or the like may have been counted in place of other agencies' reports."""
    from app.formats.duplicates import duplicates  # Numba is slow to import

    hidden = """
        SELECT sequence, id, time_us, latitude, longitude, depth_km, magnitude, magnitude_type,
            event_type, place, source
        FROM revisions WHERE replaced_by IS NULL AND NOT withdrawn AND duplicate_of IN (
            SELECT id FROM revisions WHERE replaced_by IS NULL AND event_type IN :types
        )
    """
    events = {row[0]: Event(*row[1:]) for row in connection.execute(_of_types(hidden, void))}
    repeats = duplicates(events.values())
    mark = "UPDATE revisions SET duplicate_of = :other, counted = :counted WHERE sequence = :row"
    for sequence, event in events.items():
        other = repeats.get(event.id)
        counted = not other and event.magnitude is not None and is_earthquake(event.event_type)
        connection.execute(sa.text(mark), {"other": other, "counted": counted, "row": sequence})


def _of_types(sql: str, types: list[str]) -> sa.TextClause:
    return sa.text(sql).bindparams(sa.bindparam("types", types, expanding=True))
