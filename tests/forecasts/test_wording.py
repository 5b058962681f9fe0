import pytest

from app.forecasts import wording
from tests.service import NOW_US


@pytest.mark.parametrize(
    ("probability", "words"),
    [
        (0.99999, "over 99%"),
        (0.714, "71%"),
        (0.02, "2%"),
        (0.012, "1 in 83"),
        (0.000493, "1 in 2,000"),
        (0.0, "under 1 in 1,000,000"),
    ],
)
def test_a_chance_never_reads_as_none_or_certain(probability, words):
    assert wording.chance(probability) == words


def test_the_summary_leads_with_what_limits_the_forecast():
    chances = {1.5: (0.55, 1.7), 3.5: (0.008, 1.9), 4.0: (0.00252, 2.0)}
    assert wording.summary("Central Italy", NOW_US, 1, chances, 1.91, [None, "stale"]) == (
        "The data are stale, so the real chances may be much higher: for Central Italy, in the "
        "hour from 12:00 UTC on 1 March 2025, the chance of an earthquake of magnitude 4 or more "
        "is 1 in 400, 2 times normal; if any reaches magnitude 1.5 (55%), the largest is forecast "
        "near magnitude 1.9."
    )
