"""Counts and latest times across the tables, for monitoring."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from app.alerts.store import deliveries
from app.events.store import revisions
from app.regions.store import activations, regions
from app.seismology.times import MINUTE_US
from app.track_record.store import figures


class Totals(NamedTuple):
    revisions: int
    waiting_deliveries: int
    issued_us: dict[str, int]  # each region's last forecast; before its first, its activation


def totals(connection: Connection, now_us: int) -> Totals:
    issued = select(figures.c.issued_us).where(figures.c.region == regions.c.name)
    issued = issued.where(figures.c.start_us <= now_us + MINUTE_US)  # a fast clock's are no news
    last = issued.order_by(figures.c.start_us.desc()).limit(1).scalar_subquery()
    by_region = select(regions.c.name, func.coalesce(last, activations.c.activated_us))
    waiting = select(func.count()).where(deliveries.c.due_us.is_not(None))
    return Totals(
        connection.execute(select(func.count()).select_from(revisions)).scalar_one(),
        connection.execute(waiting).scalar_one(),
        dict(connection.execute(by_region.select_from(regions.join(activations))).all()),
    )
