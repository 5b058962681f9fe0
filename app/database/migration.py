"""Bringing the tables up to date with the scripts in `migrations/`."""

import sqlalchemy as sa
from alembic import command, config, util

from app.errors import Conflict


def upgrade(connection: sa.Connection) -> None:
    """Run every migration that is due, all or nothing."""
    scripts = config.Config(attributes={"connection": connection})
    scripts.set_main_option("script_location", "migrations:.")
    try:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN")
        command.upgrade(scripts, "head")
        connection.commit()
    except util.CommandError as error:
        raise Conflict(f"a newer Quakecast has used this database: {error}") from error
