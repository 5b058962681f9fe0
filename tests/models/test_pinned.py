"""The shipped bundle's numbers, which no change of structure may move."""

import pytest

from app.forecasts import answers
from tests.service import sqlite_only

PINNED = {
    ("lstm", 1): [0.6423973, 0.02974005, 0.0008573618, 2.696728e-05],
    ("lstm", 168): [0.9999986, 0.9734551, 0.1408808, 0.00534178],
    ("etas", 1): [0.652246, 0.0319725, 0.0009356863, 2.9432e-05],
    ("etas", 168): [0.9999986, 0.9732378, 0.1402435, 0.005315764],
}


@sqlite_only
@pytest.mark.parametrize(("model", "hours"), PINNED)
def test_the_shipped_bundle_keeps_its_numbers(italy, model, hours):
    answer = answers.forecast(italy, hours=hours, model=model)
    found = [row.probability for row in answer.probabilities[::3]]
    assert found == pytest.approx(PINNED[model, hours], rel=1e-4)
