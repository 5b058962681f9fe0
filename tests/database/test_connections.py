import contextlib
import importlib
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.database import engines
from app.database.connections import Database, metadata
from app.errors import Conflict, InvalidInput, Unavailable
from app.events import ingestion
from app.events import store as event_store
from app.formats.event import Event
from app.seismology.times import DAY_US, MINUTE_US, SECOND_US
from app.service import open_service
from app.settings import Settings
from tests.processes import wait_until
from tests.service import NOW_US, sqlite_only, store


def quake(name):
    return Event(name, NOW_US, 42.8, 13.1, None, 3.0)


def stored(service):
    with service.database.read() as connection:
        return event_store.after(connection, 0, 1000)


def test_the_migrations_build_exactly_the_declared_tables(service):
    importlib.import_module("app.main")  # and with it every feature's tables
    with service.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_of_a_newer_release_is_refused(service, settings):
    with service.database.write() as write:
        write.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer Quakecast"), open_service(settings):
        pass


def test_a_failed_write_leaves_nothing(service):
    def fail_midway():
        with service.database.write() as write:
            ingestion.ingest(write, [quake("a")])
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail_midway()
    store(service, [quake("b")])
    assert [revision.event.id for revision in stored(service)] == ["b"]


def test_a_read_keeps_its_snapshot(service):
    store(service, [quake("a")])
    with service.database.read() as connection:
        before = event_store.after(connection, 0, 10)
        store(service, [quake("b")])
        assert event_store.after(connection, 0, 10) == before


def test_writers_of_two_replicas_share_one_order_of_versions_and_times(service, settings, clock):
    with (
        open_service(settings, lambda: clock() - 3 * MINUTE_US) as behind,
        ThreadPoolExecutor(4) as pool,
    ):
        list(pool.map(lambda n: store((service, behind)[n % 2], [quake(f"e{n}")]), range(40)))
    revisions = stored(service)
    assert [revision.sequence for revision in revisions] == list(range(1, 41))
    received = [revision.received_us for revision in revisions]
    assert received == sorted(set(received))
    assert service.database.version() == 40


@pytest.fixture
def impatient(service, settings, monkeypatch):
    """A second replica that waits only a moment for the write lock."""
    monkeypatch.setattr(engines, "PATIENCE_S", 0.05)
    with open_service(settings) as replica:
        yield replica


def test_a_held_lock_fails_writes_but_not_reads_and_passes(service, impatient):
    with service.database.write():
        with pytest.raises(Unavailable, match="lock"):
            store(impatient, [quake("a")])
        with pytest.raises(Unavailable):
            impatient.database.check()
        assert stored(impatient) == []
    assert store(impatient, [quake("a")]).created == 1


def test_a_write_outwaits_an_import_and_the_replica_stays_ready(service, impatient, monkeypatch):
    asked = threading.Semaphore(0)
    in_long_write = impatient.database.in_long_write

    def counted():
        answer = in_long_write()
        asked.release()
        return answer

    with ThreadPoolExecutor(1) as pool:
        with service.database.write(long=True):
            impatient.database.check()
            monkeypatch.setattr(impatient.database, "in_long_write", counted)
            waiting = pool.submit(store, impatient, [quake("a")])
            assert asked.acquire(timeout=60)
        assert waiting.result().created == 1


def test_a_named_lock_has_one_holder_at_a_time(service):
    first, second = service.database.lock("test"), service.database.lock("test")
    assert first.hold()
    assert first.hold()
    assert not second.hold()
    first.release()
    assert wait_until(second.hold)
    second.release()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_connections_that_postgresql_dropped_are_replaced_unnoticed(service, settings):
    def drop_connections():
        with open_service(settings) as other, other.database.read() as connection:
            connection.exec_driver_sql(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

    drop_connections()
    assert store(service, [quake("a")]).created == 1
    drop_connections()
    assert service.database.version() == 1


@sqlite_only
def test_sqlite_syncs_every_commit_to_a_file_that_only_its_owner_reads(service, tmp_path):
    with service.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
    with contextlib.closing(sqlite3.connect(tmp_path / "test.db")) as plain:
        assert plain.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert (tmp_path / "test.db").stat().st_mode & 0o077 == 0


def test_a_file_that_is_no_database_is_named_as_the_cause(tmp_path, clock):
    (tmp_path / "notes.db").write_text("not a database, " * 100)
    with (
        contextlib.closing(Database(f"sqlite:///{tmp_path / 'notes.db'}", clock)) as opened,
        pytest.raises(Unavailable, match="not a database"),
    ):
        opened.migrate()


@pytest.mark.parametrize(
    "url", ["quakes.db", "mysql://u:secret@h/d", "sqlite://", "postgresql://u:p@secret@h/d"]
)
def test_an_unusable_url_is_refused_without_showing_its_password(url, clock):
    with pytest.raises(InvalidInput, match="database URL") as refusal:
        Database(url, clock)
    assert "secret" not in str(refusal.value)


def test_a_readiness_check_commits_nothing_whatever_the_clock_says(service, settings, clock):
    with open_service(settings, lambda: clock() + DAY_US) as fast:
        fast.database.check()
    store(service, [quake("a")])
    assert [(r.sequence, r.received_us) for r in stored(service)] == [(1, clock())]


def test_a_write_under_a_wrong_clock_leaves_later_ones_and_the_past_right(service, clock, caplog):
    for name, step_us in ("a", 0), ("ahead", DAY_US), ("b", SECOND_US - DAY_US), ("c", SECOND_US):
        clock.advance(step_us)
        store(service, [quake(name)])
    received = [r.received_us - NOW_US for r in stored(service)]
    assert received == [0, DAY_US, SECOND_US, 2 * SECOND_US]
    assert caplog.text.count("one of the two is wrong") == 1
    with service.database.read() as connection:
        spans = -1, 0, SECOND_US, 2 * SECOND_US, DAY_US
        assert [event_store.version_at(connection, NOW_US + s) for s in spans] == [0, 1, 3, 4, 4]


@pytest.mark.parametrize("workers", [1, 4, 10, 16])
def test_the_workers_together_stay_within_the_connections_of_a_default_postgresql(
    postgres_url, workers
):
    with open_service(Settings(database_url=postgres_url, workers=workers)) as service:
        pool = service.database.engine.pool
        assert workers * (pool.size() + pool._max_overflow) <= 80


def test_more_workers_than_the_connections_allow_are_refused():
    settings = Settings(database_url="postgresql://127.0.0.1/unreached", workers=17)
    with pytest.raises(InvalidInput, match="fewer workers"), open_service(settings):
        pass


def test_a_slow_query_is_waited_for(postgres_url, clock, monkeypatch):
    monkeypatch.setattr(engines, "PATIENCE_S", 0.25)
    with contextlib.closing(Database(postgres_url, clock)) as database, database.read() as snapshot:
        assert snapshot.exec_driver_sql("SELECT 7 FROM pg_sleep(1)").scalar() == 7
