"""Every source that has reported an event. While there is only one, no report repeats another."""

import sqlalchemy as sa

from app.database.connections import Write, direct, metadata

sources = sa.Table("sources", metadata, sa.Column("name", sa.Text, primary_key=True))


def register(write: Write, names: set[str]) -> int:
    """Add those that are new, and count them all."""
    known = {name for (name,) in direct(write.connection, "SELECT name FROM sources")}
    if new := names - known:
        write.connection.execute(sources.insert(), [{"name": name} for name in new])
    return len(known) + len(new)
