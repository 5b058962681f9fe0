"""Events that commit fe78c5a counted, of types that are now known to be no earthquakes."""

import sqlalchemy as sa

from app.events.listing import counted_events
from app.service import open_service
from tests.upgrade.stored import restore

INSERT = """
    INSERT INTO revisions (sequence, received_us, withdrawn, duplicate_of, id, time_us, latitude,
        longitude, magnitude, event_type, source, counted)
    VALUES (:row, 0, false, :hidden_by, :id, :time_us, 0, 0, :magnitude, :type, :id, :counted)
"""
ROWS = [
    ("drill", 0, 7.1, "test", None),
    ("real", 1, 7.2, "earthquake", "drill"),
    ("relayed", 2, 7.3, None, "drill"),
    ("tremor", 10**10, 7.4, "volcanic tremor", None),
]


def test_they_stop_counting_and_the_report_that_a_test_hid_counts(settings, clock, tmp_path):
    restore(settings.database, tmp_path)
    url = settings.database.replace("postgresql:", "postgresql+psycopg:")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        version = connection.scalar(sa.text("SELECT version FROM journal"))
        for number, row in enumerate(ROWS, version + 1):
            values = dict(
                zip(("id", "time_us", "magnitude", "type", "hidden_by"), row, strict=True)
            )
            connection.execute(sa.text(INSERT), values | {"row": number, "counted": not row[-1]})
        connection.execute(sa.text(f"UPDATE journal SET version = {number}"))
    with open_service(settings, clock) as service:
        catalog = counted_events(service)
    assert catalog.magnitude[catalog.latitude == 0].tolist() == [7.2]
