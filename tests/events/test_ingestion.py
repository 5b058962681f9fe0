import pytest

from app.errors import InvalidInput
from app.events import imports, ingestion, listing
from app.events.store import Selection
from app.formats.event import Event, Withdrawal
from app.formats.reader import read_events
from tests.service import NOW_US, store


def quake(name="a", magnitude=4.0, **changes):
    return Event(name, NOW_US - 10**9, 42.8, 13.1, None, magnitude)._replace(**changes)


def listed(service):
    return {r.event.id: r.event.magnitude for r in listing.page(service, Selection(), None, 100)[0]}


def withdraw(service, *withdrawal):
    with service.database.write() as write:
        return ingestion.withdraw(write, [Withdrawal(*withdrawal)])


def test_an_older_report_never_overwrites_a_newer_one(service):
    first, second = quake(magnitude=4.6, updated_us=1), quake(magnitude=4.1, updated_us=2)
    assert store(service, [first, second, first]) == ingestion.Tally(
        created=1, updated=1, unchanged=1
    )
    assert listed(service) == {"a": 4.1}
    store(service, [quake(magnitude=4.2)])
    assert store(service, [first]).unchanged == 1
    assert listed(service) == {"a": 4.2}


def test_a_retried_batch_that_revises_its_own_event_adds_nothing(service):
    batch = [quake(magnitude=4.6), quake(magnitude=4.1)]
    store(service, batch)
    assert store(service, batch) == ingestion.Tally(unchanged=2)
    assert [revision.event.magnitude for revision in listing.history(service, "a")] == [4.6, 4.1]


def test_an_event_is_found_under_all_its_ids(service):
    store(service, [quake("us01", 4.1)])
    assert store(service, [quake("ci02", 4.3, aliases=("us01",))]).updated == 1
    assert listed(service) == {"us01": 4.3}
    assert listing.history(service, "ci02") == listing.history(service, "us01")
    assert store(service, [quake("ci02", 4.3)]).unchanged == 1
    assert withdraw(service, "ci02") == 1
    assert listed(service) == {}


def test_two_events_that_turn_out_to_be_one_keep_the_newest_report(service):
    store(service, [quake("a", 4.1, updated_us=1), quake("b", 4.5, updated_us=5)])
    link = quake("b", 4.2, updated_us=3, aliases=("a",))
    store(service, [link])
    assert listed(service) == {"a": 4.5}
    assert store(service, [link]).unchanged == 1


def test_only_a_newer_or_undated_report_restores_a_withdrawn_event(service):
    store(service, [quake(updated_us=5)])
    assert withdraw(service, "a", 4) == 0
    assert withdraw(service, "a") == 1
    assert store(service, [quake(updated_us=5)]).unchanged == 1
    assert store(service, [quake(updated_us=6)]).updated == 1
    withdraw(service, "a")
    assert store(service, [quake()]).updated == 1
    assert listed(service) == {"a": 4.0}


def test_blasts_and_events_without_a_magnitude_are_stored_but_not_counted(service):
    kinds = {"quarry_blast": 2.9, "unknown": 2.1, "earthquake": 2.0}
    store(service, [quake(kind, m, event_type=kind) for kind, m in kinds.items()])
    store(service, [quake("unsized", None)])
    assert listed(service) == {**kinds, "unsized": None}
    assert sorted(listing.counted_events(service).magnitude) == [2.0, 2.1]


def table(year, rows):
    lines = (f"{n},{year}-01-01T00:{n:02}:00Z,42.8,13.1,2.5" for n in rows)
    return read_events("\n".join(["id,time,latitude,longitude,magnitude", *lines]).encode())


def test_importing_a_file_again_changes_nothing(service, monkeypatch):
    monkeypatch.setattr(imports, "EVENTS_AT_ONCE", 4)
    parts = []
    assert imports.import_events(service, table(2020, range(10)), parts.append).created == 10
    assert parts == [4, 4, 2]
    assert imports.import_events(service, table(2020, range(10))).unchanged == 10
    assert len(listing.history(service, "9")) == 1


def test_an_import_that_is_refused_in_its_last_part_stores_nothing(service, monkeypatch):
    monkeypatch.setattr(imports, "EVENTS_AT_ONCE", 4)
    imports.import_events(service, table(2020, [9]))
    with pytest.raises(InvalidInput, match="'9' is on record for an event of 2020"):
        imports.import_events(service, table(2021, range(10)))
    assert list(listed(service)) == ["9"]
