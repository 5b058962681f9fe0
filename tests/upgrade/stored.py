"""What commit fe78c5a stored, and what it answered then. See `write_fixture.py`."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from alembic import command, config

DATABASE = lzma.decompress(Path(__file__).with_name("fe78c5a.db.xz").read_bytes())
THEN = json.loads(lzma.decompress(Path(__file__).with_name("fe78c5a.json.xz").read_bytes()))


def format_1_bundle():
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(DATABASE)
        query = "SELECT content FROM bundles WHERE id = ?"
        return database.execute(query, [THEN["region"]["bundle"]["id"]]).fetchone()[0]


def restore(url, folder):
    """Fill an empty database. PostgreSQL gets that commit's tables and the SQLite file's rows."""
    url = sa.make_url(url)
    file = Path(url.database) if url.drivername == "sqlite" else folder / "stored.db"
    file.write_bytes(DATABASE)
    if url.drivername == "sqlite":
        return
    source = sa.create_engine(f"sqlite:///{file}", poolclass=sa.NullPool)
    target = sa.create_engine(url.set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
    with source.connect() as old, target.begin() as new:
        scripts = config.Config(attributes={"connection": new})
        scripts.set_main_option("script_location", "migrations:.")
        command.upgrade(scripts, "0003")
        tables = sa.MetaData()
        tables.reflect(new)
        for table in tables.sorted_tables:
            new.execute(table.delete())
            if rows := old.execute(table.select()).mappings().all():
                new.execute(table.insert(), [*map(dict, rows)])
