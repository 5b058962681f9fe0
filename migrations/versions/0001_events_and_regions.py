"""The journal, events with their revisions, and regions with their bundles."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    journal = op.create_table(
        "journal",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("setup_version", sa.BigInteger, nullable=False),
        sa.Column("stamp_us", sa.BigInteger, nullable=False),
        sa.Column("label", sa.Text),
    )
    op.bulk_insert(journal, [{"id": 1, "version": 0, "setup_version": 0, "stamp_us": -(2**62)}])
    op.create_table(
        "revisions",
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
        sa.Column("aliases", sa.Text),
        sa.Column("counted", sa.Boolean, nullable=False),
        sa.Column("replaced_by", sa.BigInteger),
    )
    op.create_index("ix_revisions_received_us", "revisions", ["received_us", "sequence"])
    op.create_index("ix_revisions_time_us", "revisions", ["time_us", "magnitude"])
    large = sa.text("magnitude >= 3.9")
    op.create_index(
        "ix_revisions_large", "revisions", ["time_us"], sqlite_where=large, postgresql_where=large
    )
    replaced = sa.text("replaced_by IS NOT NULL")
    op.create_index(
        "ix_revisions_replaced_by",
        "revisions",
        ["replaced_by"],
        sqlite_where=replaced,
        postgresql_where=replaced,
    )
    op.create_table(
        "aliases",
        sa.Column("alias", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
    )
    op.create_table(
        "bundles",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "activations",
        sa.Column("sequence", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("region", sa.Text, nullable=False, index=True),
        sa.Column("bundle_id", sa.Text, sa.ForeignKey("bundles.id"), nullable=False),
        sa.Column("activated_us", sa.BigInteger, nullable=False),
        sa.Column("fallback", sa.BigInteger),
    )
    op.create_table(
        "regions",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column(
            "activation", sa.BigInteger, sa.ForeignKey("activations.sequence"), nullable=False
        ),
    )
