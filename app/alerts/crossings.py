"""When a watched condition deserves an alert: once per crossing, however the value hovers."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum

from app.seismology.times import HOUR_US

REARM_SHARE = 0.5
REARM_AFTER_US = 6 * HOUR_US


class Cause(Enum):
    """Why the forecast may differ from the one before."""

    RECENT_EVENT = "recent event"
    TIME = "time"
    HISTORY = "history"  # old events, another bundle, or data that cannot be believed


class Phase(StrEnum):
    ARMED = "armed"
    HELD = "held"  # the condition holds, but nothing recent made it so; the next event fires it
    FIRED = "fired"


@dataclass(frozen=True)
class Crossing:
    """The state of one subscription. A new one is held, since it has seen no crossing."""

    phase: Phase = Phase.HELD
    rearm_below: float = 0.0
    false_since_us: int | None = None

    def step(
        self, *, holds: bool, probability: float, level: float, cause: Cause, now_us: int
    ) -> "Crossing":
        """The next state. An alert is due when the phase turns to `FIRED`.

        It is armed again once the condition is false and `probability` is under half the `level`
        at which it fired, or once the condition has been false for six hours on end.
        """
        if self.phase is Phase.FIRED:
            if holds:
                return replace(self, false_since_us=None)
            since_us = now_us if self.false_since_us is None else self.false_since_us
            if probability >= self.rearm_below and now_us - since_us < REARM_AFTER_US:
                return replace(self, false_since_us=since_us)
        if not holds:
            return Crossing(Phase.ARMED)
        if cause is Cause.RECENT_EVENT or (cause is Cause.TIME and self.phase is Phase.ARMED):
            return Crossing(Phase.FIRED, REARM_SHARE * level)
        return Crossing(Phase.HELD)
