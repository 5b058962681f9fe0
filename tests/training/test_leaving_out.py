import numpy as np
import pytest

from app.errors import InvalidInput
from app.seismology.times import DAY_US
from tests.catalogs import events
from training.leaving_out import LeftOut

DAYS = np.arange(10)


def kept_days(text, latitude):
    catalog = LeftOut.parse(text).taken_from(events(DAYS * DAY_US, 3.0, latitude, 13))
    return (catalog.time_us // DAY_US).tolist()


def test_an_area_is_left_out_always_or_from_a_date():
    latitude = np.where(DAYS % 3 == 0, 42, -10)
    assert kept_days("40,44,10,15", latitude) == [1, 2, 4, 5, 7, 8]
    assert kept_days("40,44,10,15,1970-01-07", latitude) == [0, 1, 2, 3, 4, 5, 7, 8]
    assert kept_days("world,1970-01-03", latitude) == [0, 1]


def test_a_catalog_that_lies_mostly_in_the_area_keeps_no_fringe():
    latitude = np.where(DAYS % 3 == 0, -10, 42)
    assert kept_days("40,44,10,15", latitude) == []
    assert kept_days("40,44,10,15,1970-01-05", latitude) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("40,44,10", "takes SOUTH,NORTH"), ("40,44,10,15,soon", "'soon' is not a date")],
)
def test_a_bad_area_or_date_is_named(text, cause):
    with pytest.raises(InvalidInput, match=f"--leave-out.*{cause}"):
        LeftOut.parse(text)
