import math

import numpy as np
import pytest
from pydantic import ValidationError

from app.models.rules import Condition, Tally


def test_a_condition_includes_its_ends_and_excludes_the_unknown():
    condition = Condition(indicator="largest_1h", low=4.6, high=5.0)
    values = np.array([4.5, np.float32(4.6), 5.0, 5.1, math.nan])
    assert condition.holds(values).tolist() == [False, True, True, False, False]


def test_a_condition_on_an_unknown_indicator_is_refused():
    with pytest.raises(ValidationError, match="'moon' is not an indicator"):
        Condition(indicator="moon", low=1)


def test_a_tally_gives_the_first_published_rule_its_figures():
    """Martínez-Álvarez and others, table 1: it covers 4 events of 873, and 3 of the 53 large."""
    event = np.arange(873)
    tally = Tally.of_trials(met=event < 4, in_class=(event >= 1) & (event <= 53))
    assert (tally.confidence, round(tally.support, 3), round(tally.lift, 1)) == (0.75, 0.057, 12.4)


def test_a_tally_of_no_trials_has_no_shares():
    tally = Tally.of_trials(np.zeros(0, bool), np.zeros(0, bool))
    assert [tally.confidence, tally.base_rate, tally.lift, tally.support] == [None] * 4
