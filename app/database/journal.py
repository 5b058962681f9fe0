"""The journal: the one row that gives every commit its place in order and in time.

Every writer locks this row, so commits have one order on every replica. Its version rises with
each commit, and rows take their `sequence` from it: whoever has seen version v has seen exactly
the rows up to v.
"""

import logging
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.seismology.times import MINUTE_US, to_iso

MAX_LEAD_US = 5 * MINUTE_US  # by which one replica's clock may lead another's

HEAD = "SELECT version, setup_version FROM journal"
STATE = "SELECT version, setup_version, stamp_us FROM journal"
ADVANCE = "UPDATE journal SET version = {:d}, setup_version = {:d}, stamp_us = {:d}"

metadata = sa.MetaData()

journal = sa.Table(
    "journal",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("setup_version", sa.BigInteger, nullable=False),
    sa.Column("stamp_us", sa.BigInteger, nullable=False),
    sa.Column("label", sa.Text),  # set where the events are not live: "simulated" or "replay"
)

log = logging.getLogger(__name__)


class Head(NamedTuple):
    version: int
    setup_version: int  # of the last commit that may have changed more than events


@dataclass
class Write:
    """A transaction that holds the write lock. `now_us` is its `next_stamp`."""

    connection: Connection
    now_us: int
    version: int

    def next_sequence(self) -> int:
        self.version += 1
        return self.version


def next_stamp(last_us: int, clock_us: int) -> int:
    """The time of a commit: later than the last one's, unless a wrong clock stamped that."""
    if last_us - clock_us <= MAX_LEAD_US:
        return max(clock_us, last_us + 1)
    log.warning(
        "the last commit is stamped %s, but the clock says %s: one of the two is wrong. "
        "Going by the clock.",
        to_iso(last_us),
        to_iso(clock_us),
    )
    return clock_us


def read_label(connection: Connection) -> str | None:
    return connection.execute(sa.select(journal.c.label)).scalar()


def set_label(write: Write, label: str) -> None:
    write.connection.execute(journal.update().values(label=label))
