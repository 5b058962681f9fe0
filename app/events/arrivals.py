"""What the log, the alerts and the stream ask about events."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.events.store import revisions
from app.models import intake

_c = revisions.c
_RECENT = sa.select(_c.sequence, _c.id, *_c[intake.COLUMNS]).where(
    _c.counted,
    _c.replaced_by.is_(None),
    _c.time_us >= sa.bindparam("since_us"),
    _c.magnitude >= sa.bindparam("magnitude"),
    _c.sequence + 0 > sa.bindparam("after", type_=sa.BigInteger),  # + 0: use the index on time
)


def recent(
    connection: Connection, since_us: int, magnitude: float, after: int
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    """The counted events from `since_us` on that reach `magnitude`, stored after a version."""
    values = {"since_us": since_us, "magnitude": magnitude, "after": after}
    return connection.execute(_RECENT, values).all()


def more_than(connection: Connection, count: int, after: int) -> bool:
    """Whether over `count` revisions were stored after a version."""
    query = sa.select(_c.sequence).where(_c.sequence > after).order_by(_c.sequence)
    return connection.scalar(query.offset(count).limit(1)) is not None
