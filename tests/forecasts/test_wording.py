import pytest

from app.forecasts import wording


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
