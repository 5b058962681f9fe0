import numpy as np
import pytest

from app.predictors.distribution import Distribution
from app.services import wording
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
    normal = Distribution(1.5, 0.4 * 10 ** (-0.5 * np.arange(10)))
    doubled = Distribution(1.5, 2 * normal.hazard)
    # M4 is 2.5 above Mc: a hazard of 0.8 / 10 ** 2.5, or 1 in 396.
    assert wording.summary("central-italy", NOW_US, 1, doubled, normal, [None, "stale"]) == (
        "The data are stale, so the real chances may be much higher: for Central Italy, in the "
        "hour from 12:00 UTC on 1 March 2025, the chance of an earthquake of magnitude 4 or more "
        "is 1 in 400, 2 times normal; if any reaches magnitude 1.5 (55%), the largest is forecast "
        "near magnitude 1.9."
    )
