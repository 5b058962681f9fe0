"""A region can announce its next bundle, so that every process prepares it in good time."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("regions", sa.Column("coming", sa.Text))
