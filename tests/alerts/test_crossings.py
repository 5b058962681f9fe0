from app.alerts.crossings import Cause, Crossing, Phase
from app.seismology.times import HOUR_US

LEVEL = 0.1


def alerts(probabilities, causes=None):
    """The hours at which hourly probabilities give an alert."""
    crossing, fired = Crossing(), []
    for hour, probability in enumerate(probabilities):
        before = crossing
        crossing = before.step(
            holds=probability > LEVEL,
            probability=probability,
            level=LEVEL,
            cause=causes[hour] if causes else Cause.RECENT_EVENT,
            now_us=hour * HOUR_US,
        )
        if crossing.phase is Phase.FIRED and before.phase is not Phase.FIRED:
            fired.append(hour)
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
