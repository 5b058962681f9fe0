"""What a subscription remembers: its phase, and the alerts that it may yet have to retract."""

from collections.abc import Collection
from dataclasses import replace

from pydantic import BaseModel

from app.alerts.crossings import Cause, Crossing, Phase, Reading, Reason
from app.seismology.times import DAY_US, MINUTE_US

RETRACTABLE_US = 30 * DAY_US
MAX_TOLD = 10
JUMP_US = MINUTE_US  # a clock that goes back by more had been wrong


class Told(BaseModel, frozen=True):
    """An alert that was queued, and the events that it rests on as they stood at `version`."""

    delivery_id: str
    at_us: int
    probability: float
    magnitude: float | None
    event_ids: tuple[str, ...]
    version: int
    current: bool = True  # until the subscription is armed again


class State(BaseModel, frozen=True):
    crossing: Crossing = Crossing()
    told: tuple[Told, ...] = ()
    changed_us: int | None = None
    # With its version, as it stood before the clock last moved far between two changes.
    earlier: tuple[Crossing, int] | None = None

    def retractable(self, now_us: int) -> list[Told]:
        return [told for told in self.told if now_us - told.at_us < RETRACTABLE_US]

    def as_of(self, version: int, now_us: int) -> tuple["State", int]:
        """Undo what was concluded while the clock ran ahead, so that its events are news again."""
        if self.earlier and self.changed_us and self.changed_us - now_us > JUMP_US:
            crossing, version = self.earlier
            return State(crossing=crossing, told=self.told), version
        return self, version

    def step(
        self, reading: Reading, retracted: Collection[Told], now_us: int
    ) -> tuple["State", Reason | None]:
        """The next state, and the reason for an alert if one is due.

        A retracted alert counts as never told. If no other stands and the condition still holds,
        a new alert follows at once, so that a retraction is not taken for the last word.
        """
        told = [each for each in self.retractable(now_us) if each not in retracted]
        crossing = self.crossing
        if crossing.phase is Phase.FIRED and any(each in retracted for each in self._current()):
            if standing := [each for each in self._current() if each not in retracted]:
                last = standing[-1]
                crossing = replace(crossing, told=last.probability, told_magnitude=last.magnitude)
            else:
                crossing, reading = Crossing(), replace(reading, cause=Cause.RECENT_EVENT)
        crossing, reason = crossing.step(reading, now_us)
        if reason is Reason.CROSSING:
            told = [each.model_copy(update={"current": False}) for each in told]
        return self.model_copy(update={"crossing": crossing, "told": tuple(told)}), reason

    def telling(self, told: Told) -> "State":
        return self.model_copy(update={"told": (*self.told, told)[-MAX_TOLD:]})

    def stamped(self, before: "State", version: int, now_us: int) -> "State":
        """As it is stored, in place of `before`, which was judged up to `version`."""
        has_jumped = before.changed_us is None or now_us - before.changed_us > JUMP_US
        earlier = (before.crossing, version) if has_jumped else before.earlier
        return self.model_copy(update={"changed_us": now_us, "earlier": earlier})

    def _current(self) -> list[Told]:
        return [each for each in self.told if each.current]
