"""Throwaway databases on the PostgreSQL server that QUAKECAST_TEST_POSTGRES names."""

import contextlib
import uuid

import psycopg
from sqlalchemy import make_url


@contextlib.contextmanager
def fresh_database(server_url):
    """The URL of a new, empty database, which is dropped afterwards."""
    name = f"quakecast_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
