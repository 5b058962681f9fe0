"""Feeds, what their providers list, and the sources that have reported events."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "feeds",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column(
            "region", sa.Text, sa.ForeignKey("regions.name", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("every_us", sa.BigInteger, nullable=False),
        sa.Column("since_us", sa.BigInteger, nullable=False),
        sa.Column("read_until_us", sa.BigInteger, nullable=False),
        sa.Column("due_us", sa.BigInteger, nullable=False),
        sa.Column("search", sa.Text),
        sa.Column("filled", sa.Boolean, nullable=False),
        sa.Column("last_event_us", sa.BigInteger),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("problem", sa.Text),
        sa.UniqueConstraint("region", "name"),
    )
    op.create_table(
        "listings",
        sa.Column("event_id", sa.Text, primary_key=True),
        sa.Column(
            "feed_id",
            sa.BigInteger,
            sa.ForeignKey("feeds.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("time_us", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Index("ix_listings_time_us", "feed_id", "time_us"),
    )
    op.create_table("sources", sa.Column("name", sa.Text, primary_key=True))
