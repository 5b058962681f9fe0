"""When a watched condition deserves an alert: on crossing its level, and on rising well above it.

These are plain functions of the state and a reading, with no clock or database.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, StrEnum

from app.seismology.times import HOUR_US

REARM_SHARE = 0.5
REARM_AFTER_US = 6 * HOUR_US
WELL_ABOVE = 3.0  # the factor on the rate of events that was last told
RENEWED = 2.0  # the factor by which an event like the one last told must raise the rate
NEARLY_SURE = 0.9  # a chance that was told from here up cannot rise by much
COMPARABLE = 0.3  # an event smaller than the last one told by more than this is an aftershock
FALL = 0.8  # a falling chance is noted in such steps, to spare writes


class Cause(Enum):
    """Why the forecast may differ from the one before."""

    RECENT_EVENT = "recent event"
    TIME = "time"
    HISTORY = "history"  # old events, another bundle, or data that cannot be believed


class Phase(StrEnum):
    """`armed`: the condition is false, and an alert follows when it turns true.

    `held`: it is true, but no recent event made it so; an alert follows the next one.

    `fired`: an alert has been queued. Another follows only if the chance rises well above it.
    """

    ARMED = "armed"
    HELD = "held"
    FIRED = "fired"


class Reason(StrEnum):
    """`crossing`: the condition has turned true. `escalation`: the chance has risen again."""

    CROSSING = "crossing"
    ESCALATION = "escalation"


@dataclass(frozen=True)
class Reading:
    """A condition on the present forecast."""

    holds: bool
    probability: float
    level: float
    cause: Cause
    magnitude: float | None = None  # of the event that an alert would name
    new_magnitude: float | None = None  # of the largest event since the last reading, if large


@dataclass(frozen=True)
class Crossing:
    """The state of one subscription. A new one is held, since it has seen no crossing."""

    phase: Phase = Phase.HELD
    rearm_below: float = 0.0
    false_since_us: int | None = None
    told: float = 1.0  # the probability in the last alert
    told_magnitude: float | None = None  # of the event that it named
    lowest: float = 1.0  # the probability since then

    def step(self, reading: Reading, now_us: int) -> tuple["Crossing", Reason | None]:
        """The next state, and the reason for an alert if one is due.

        It is armed again once the condition is false and the probability is under half the level
        at which it fired, or once the condition has been false for six hours on end.
        """
        holds, probability, cause = reading.holds, reading.probability, reading.cause
        fired = Crossing(
            Phase.FIRED,
            rearm_below=REARM_SHARE * reading.level,
            told=probability,
            told_magnitude=reading.magnitude,
            lowest=probability,
        )
        if self.phase is Phase.FIRED:
            if holds and cause is Cause.RECENT_EVENT and self._escalates(reading):
                return fired, Reason.ESCALATION
            has_fallen = _rate(probability) < FALL * _rate(self.lowest)
            noted = replace(self, lowest=probability) if has_fallen else self
            if holds:
                return replace(noted, false_since_us=None), None
            since_us = now_us if self.false_since_us is None else self.false_since_us
            if probability >= self.rearm_below and now_us - since_us < REARM_AFTER_US:
                return replace(noted, false_since_us=since_us), None
        if not holds:
            return Crossing(Phase.ARMED), None
        if cause is Cause.RECENT_EVENT or (cause is Cause.TIME and self.phase is Phase.ARMED):
            return fired, Reason.CROSSING
        return Crossing(Phase.HELD), None

    def _escalates(self, reading: Reading) -> bool:
        """The rate has tripled since it was told, or an event like that one has doubled it."""
        rate = _rate(reading.probability)
        if self.told < NEARLY_SURE and rate >= WELL_ABOVE * _rate(self.told):
            return True
        if reading.new_magnitude is None:
            return False
        told = -math.inf if self.told_magnitude is None else self.told_magnitude
        is_comparable = round(told - reading.new_magnitude, 6) <= COMPARABLE
        return is_comparable and rate >= RENEWED * _rate(self.lowest)


def _rate(probability: float) -> float:
    """The Poisson rate with this chance of an event. Unlike a chance, it can always double."""
    return -math.log1p(-min(probability, 1 - 1e-15))
