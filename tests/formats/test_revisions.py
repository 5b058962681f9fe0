import pytest

from app.errors import InvalidInput
from tests.formats.samples import events, read

HEADER = "id,time,mag,updated,ids,lat,lon\n"


def rows(*lines):
    return HEADER + "".join(f"{line},42,13\n" for line in lines)


@pytest.mark.parametrize(
    ("updates", "winner"),
    [(("", ""), 2), (("10:05", "10:01"), 1), (("10:01", "10:05"), 2), (("10:05", ""), 2)],
)
def test_a_later_row_revises_an_earlier_one_unless_it_is_older(updates, winner):
    lines = (
        f"a,2020-01-01 10:00,{n},{at and f'2020-01-01 {at}'}," for n, at in enumerate(updates, 1)
    )
    assert [event.magnitude for event in events(rows(*lines))] == [winner]


def test_aliases_join_a_chain_of_ids_into_one_event():
    lines = "a,2020-01-01 10:00,1,,", "c,2020-01-01 10:00,2,,", 'b,2020-01-01 10:00,3,,"a,b,c"'
    (event,) = events(rows(*lines))
    assert (event.id, event.magnitude, event.aliases) == ("b", 3, ("a", "c"))


@pytest.mark.parametrize("times", [["01 10:00", "03 10:00"], [f"01 10:0{n}" for n in range(4)]])
def test_an_id_that_does_not_tell_events_apart_is_refused_unless_ignored(times):
    content = rows(*(f"1,2020-01-{time},3,," for time in times))
    with pytest.raises(InvalidInput, match=r"belongs to another event \(line 2\).*--column id="):
        read(content)
    assert len(read(content, "id=")) == len(times)


def test_an_update_time_far_in_the_future_is_refused_as_it_would_block_every_revision():
    header = "id,time,latitude,longitude,magnitude,updated_at\n"
    with pytest.raises(InvalidInput, match=r"line 2: the update time '2999-.* is in the future"):
        read(header + "a,2016-08-24T01:36:32,42.7,13.2,6.0,2999-01-01T00:00:00\n")
