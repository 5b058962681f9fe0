from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from app.events import ingestion
from app.events import store as event_store
from app.formats.duplicates import duplicates
from app.formats.event import Withdrawal
from app.seismology.times import DAY_US, SECOND_US
from app.service import open_service
from app.settings import Settings
from tests.feeds.stand_ins import quake

# Few ids, so that many reports are revisions; a second of None withdraws the event.
changes = st.tuples(st.sampled_from("abc"), st.integers(0, 5), st.none() | st.integers(0, 45))


@given(st.lists(st.lists(changes, min_size=1, max_size=6), max_size=8))
def test_the_marks_kept_write_by_write_equal_a_fresh_matching(batches):
    with (
        TemporaryDirectory() as folder,
        open_service(Settings(data_dir=folder)) as service,
        service.database.write() as write,
    ):
        for batch in batches:
            sent = [quake(f"{a}{n}", 3 * s * SECOND_US, 6.0, source=a) for a, n, s in batch if s]
            gone = [Withdrawal(f"{a}{n}", None, ()) for a, n, s in batch if s is None]
            ingestion.ingest(write, sent)
            ingestion.withdraw(write, gone)
            stored = event_store.between(write.connection, -DAY_US, DAY_US)
            marks = {r.event.id: r.duplicate_of for r in stored if r.duplicate_of}
            assert marks == duplicates(revision.event for revision in stored)


def test_a_chain_of_reports_is_matched_anew_to_its_far_end(database_url):
    """Each report is closer to the one before it than to the next, so pairs depend on the first."""
    chain = [quake(n, n * 9 * SECOND_US + n * n * 1000, 6.0, source="ab"[n % 2]) for n in range(40)]
    with open_service(Settings(database_url=database_url)) as service:
        for batch in chain[1:], chain[:1]:
            with service.database.write() as write:
                ingestion.ingest(write, batch)
                *_, last = event_store.between(write.connection, 0, DAY_US)
            assert last.duplicate_of == ("38" if len(batch) == 1 else None)
