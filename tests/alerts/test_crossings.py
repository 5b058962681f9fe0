import pytest

from app.alerts.crossings import Cause, Crossing, Reading
from app.seismology.times import HOUR_US

LEVEL = 0.1


def alerts(probabilities, causes=None, magnitudes=None):
    """The hours at which hourly probabilities give an alert. `magnitudes` are of large events."""
    crossing, fired = Crossing(), []
    for hour, probability in enumerate(probabilities):
        cause = causes[hour] if causes else Cause.RECENT_EVENT
        magnitude = magnitudes[hour] if magnitudes else None
        reading = Reading(probability > LEVEL, probability, LEVEL, cause, magnitude, magnitude)
        crossing, reason = crossing.step(reading, hour * HOUR_US)
        fired += [hour] * bool(reason)
    return fired


def test_a_value_that_hovers_around_the_level_alerts_once():
    assert alerts([0.01] + [0.11, 0.09] * 20) == [1]


def test_a_fall_below_half_the_level_arms_the_alert_again():
    assert alerts([0.01, 0.3, 0.04, 0.3]) == [1, 3]


def test_six_hours_below_the_level_arm_the_alert_again():
    assert alerts([0.3, *[0.09] * 6, 0.3]) == [0]
    assert alerts([0.3, *[0.09] * 7, 0.3]) == [0, 8]


def test_a_rise_from_old_events_waits_for_a_recent_one():
    causes = [Cause.TIME, Cause.HISTORY, Cause.TIME, Cause.RECENT_EVENT]
    assert alerts([0.01, 0.3, 0.3, 0.3], causes) == [3]


def test_a_crossing_by_the_passing_of_time_alerts():
    assert alerts([0.09, 0.11], [Cause.TIME] * 2) == [1]


def test_subscribing_above_the_level_is_not_a_crossing():
    assert alerts([0.3, 0.3], [Cause.TIME] * 2) == []


def test_a_chance_that_triples_its_rate_is_told_again():
    # 1 - 0.8 ** 3 is 0.488, and 1 - 0.51 ** 3 is 0.867.
    assert alerts([0.2, 0.48, 0.49, 0.86, 0.87]) == [0, 2, 4]


def test_a_rise_that_no_recent_event_brought_is_not_an_escalation():
    assert alerts([0.2, 0.8], [Cause.RECENT_EVENT, Cause.HISTORY]) == [0]


@pytest.mark.parametrize(("magnitude", "told"), [(6.5, [0, 2]), (5.8, [0, 2]), (5.0, [0])])
def test_after_the_chance_has_fallen_only_a_comparable_event_is_told_again(magnitude, told):
    assert alerts([0.85, 0.15, 0.8], magnitudes=[6.1, None, magnitude]) == told


def test_a_chance_that_was_nearly_sure_is_not_told_again_for_an_aftershock():
    assert alerts([0.95, 0.99999], magnitudes=[6.1, 4.5]) == [0]
