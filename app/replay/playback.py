"""Playing past events through the service, on a clock that is moved by hand."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from app.alerts import deliveries, watching
from app.database.connections import Clock
from app.errors import InvalidInput
from app.events import ingestion
from app.events.imports import EVENTS_AT_ONCE
from app.formats.event import Event, is_derived
from app.formats.reader import Reading
from app.models.bundle import Bundle
from app.models.intake import Intake
from app.regions import activation, registry
from app.seismology.area import Area
from app.seismology.times import HOUR_US, rounded_up, to_iso
from app.service import Service, open_service, system_clock
from app.settings import Settings
from app.track_record import issuing
from app.track_record.grounds import large_magnitude


@dataclass
class SetClock:
    """Stands at `now_us`; with None, it tells the `real` time."""

    now_us: int | None
    real: Clock = system_clock

    def __call__(self) -> int:
        return self.real() if self.now_us is None else self.now_us


class Playback:
    """Feeds events, in order of time, to a service that runs on `clock`, up to `end_us`.

    The clock stops on every hour and after every large event, and there the service does what its
    worker would.
    """

    def __init__(
        self, service: Service, clock: SetClock, events: Sequence[Event], end_us: int
    ) -> None:
        self.service, self._clock, self._events, self._end_us = service, clock, events, end_us
        self._stored = 0
        start_us = clock()
        stops = set(range(rounded_up(start_us, HOUR_US), end_us, HOUR_US))
        played = events[self._before(start_us) : self._before(end_us)]
        for region in registry.ready(service).values():
            large = Intake(region.counting).reaching(played, large_magnitude(region.mc))
            stops.update(event.time_us + 1 for event in large)
        self._stops = sorted(stops, reverse=True)
        self._receive(start_us)

    def advance(self, until_us: int) -> None:
        until_us = min(until_us, self._end_us)
        while self._stops and self._stops[-1] < until_us:
            self._stop_at(self._stops[-1])
            self._stops.pop()
        self._stop_at(until_us)

    def _stop_at(self, now_us: int) -> None:
        self._receive(now_us)
        if now_us < self._end_us:
            issuing.issue_due(self.service)
        watching.watch(self.service)
        for sender in deliveries.deliver(self.service):
            sender.join()  # else the hurrying clock would take the call for a lost one

    def _receive(self, now_us: int) -> None:
        """Events arrive as the last of them strikes, so that they show no delay in reporting."""
        due = self._before(now_us)
        while self._stored < due:
            part = self._events[self._stored : min(due, self._stored + EVENTS_AT_ONCE)]
            self._clock.now_us = max(self._clock(), part[-1].time_us + 1)
            with self.service.database.write(only_events=True) as write:
                ingestion.ingest(write, part)
            self._stored += len(part)
        self._clock.now_us = now_us

    def _before(self, time_us: int) -> int:
        return bisect_left(self._events, time_us, key=lambda event: event.time_us)


@contextmanager
def open_replay(
    settings: Settings,
    name: str,
    bundle: Bundle,
    reading: Reading,
    period_us: tuple[int, int],
    place: tuple[Area, float] | None = None,
) -> Iterator[Playback]:
    """A service labelled as a replay, at the start of the period with the earlier events loaded.

    `place` is the area and Mc for a pretrained bundle.
    """
    start_us, end_us = period_us
    if not start_us < end_us <= system_clock():
        raise InvalidInput("--end must be later than --start, and not in the future")
    if bundle.is_pretrained != bool(place):
        raise InvalidInput(
            "a pretrained bundle needs --area and --mc, and a fitted one has its own"
        )
    area, mc = place or (bundle.manifest.area, bundle.manifest.mc)
    catalog = reading.catalog()
    if not len(catalog.between(start_us, end_us).reaching(mc).inside(area)):
        span = " to ".join(map(to_iso, catalog.time_us[[0, -1]])) if len(catalog) else "nothing"
        raise InvalidInput(
            f"no event between --start and --end reaches M{mc:g} inside the area; the catalog "
            f"covers {span}. Check the dates, or give another --bundle, or --area and --mc."
        )
    clock = SetClock(start_us)
    with open_service(settings, clock, "replay") as service:
        if place:
            activation.add(service, name, area, mc)
        activation.activate(service, name, bundle)
        yield Playback(service, clock, list(map(_named, reading)), end_us)


def _named(event: Event) -> Event:
    """A file's rows are separate events. Sent with no id, two close ones would become one."""
    return event._replace(id=f"replay-{event.id}") if is_derived(event.id) else event
