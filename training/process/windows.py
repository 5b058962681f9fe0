"""The forecasts that training asks for, drawn afresh for each step, with what came in them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from app.models.process.equations import Equations, Traits
from app.models.process.inputs import Inputs
from app.models.process.sources import Reader
from app.seismology.area import Circle
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.coverage import Coverage
from app.seismology.distances import rupture_km
from app.seismology.times import HOUR_US
from training.process.samples import Sample, unrounded

THRESHOLDS = 11  # half magnitudes from Mc
HOURS_BY_KIND = 220  # of each kind: empty, empty after an event, with an event, with a large one
LONG_WINDOWS = 100
BRIEF_WINDOWS = 150
SEQUENCES, WINDOWS_PER_SEQUENCE = 12, 24
URGENT_WINDOWS = 7  # of those, single hours in the sequence's first half day
TARGETS = 400
LATE_SHARE = 0.12  # of windows, whose latest reports have not arrived


@dataclass(frozen=True, eq=False)
class Stretch:
    """A sample's events with all that the process reads of them, worked out once."""

    catalog: Catalog
    mc: float
    km2: float
    start_us: int
    end_us: int
    traits: Traits
    inputs: Inputs
    survival: Floats  # by the events before each row, and after the last
    position_km: Floats

    @classmethod
    def of(cls, sample: Sample, equations: Equations, rng: Generator) -> Self:
        catalog = unrounded(sample.catalog.reaching(sample.mc).between(None, sample.end_us), rng)
        reader, rows = Reader(equations, sample.mc), np.arange(len(catalog) + 1)
        traits, inputs, _ = reader.read(catalog, np.zeros(len(catalog)), 0)
        assert inputs
        read = traits, inputs, reader.survival(catalog.time_us, rows), reader.position_km.values
        return cls(catalog, sample.mc, sample.area.km2, sample.start_us, sample.end_us, *read)

    def part(self, start_us: int, end_us: int, events: int) -> Self:
        """The last `events` before `end_us`. If earlier ones go, a quarter serves as history."""
        end = int(self.catalog.time_us.searchsorted(end_us))
        rows = slice(first := max(end - events, 0), end)
        if first:
            start_us = max(start_us, int(self.catalog.time_us[first + events // 4]))
        traits = Traits(*(column[rows] for column in self.traits))
        inputs = Inputs(*(column[rows] for column in self.inputs))
        read = traits, inputs, self.survival[first : end + 1], self.position_km[rows]
        return type(self)(self.catalog[rows], self.mc, self.km2, start_us, end_us, *read)

    @property
    def learned(self) -> Ints:
        """The rows of the events that are forecast."""
        return np.arange(self.catalog.time_us.searchsorted(self.start_us), len(self.catalog))


class Windows(NamedTuple):
    known_us: Ints
    lead_hours: Floats
    hours: Floats
    weight: Floats
    counts: Ints  # (windows, THRESHOLDS) of the events that reached each

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Drawer:
    def __init__(self, stretch: Stretch, step: float, rng: Generator) -> None:
        self._stretch, self._rng = stretch, rng
        self.coverage = Coverage.of(stretch.catalog, stretch.mc)
        excess = stretch.catalog.magnitude - stretch.mc + MAGNITUDE_TOLERANCE
        self.bins = (excess / step).astype(np.int64)

    def hours(self) -> Windows:
        """Whole hours, of which the telling ones are drawn more often and weigh less.

        Their weights make the score one per hour that had an event.
        """
        stretch, rng = self._stretch, self._rng
        first_us = stretch.start_us + int(rng.integers(HOUR_US))
        largest = np.zeros(max((stretch.end_us - first_us) // HOUR_US, 0) + 1, np.int64)
        rows = np.flatnonzero(stretch.catalog.time_us >= first_us)
        np.maximum.at(
            largest, (stretch.catalog.time_us[rows] - first_us) // HOUR_US, self.bins[rows] + 1
        )
        kinds = np.where(largest > 0, 2 + (largest > 2), np.roll(largest, 1) > 0)[:-1]
        chosen, weights = [], []
        for kind in range(4):
            (members,) = np.nonzero(kinds == kind)
            count = min(len(members), HOURS_BY_KIND)
            chosen.append(rng.choice(members, count, replace=False))
            weights.append(np.full(count, len(members) / max(count, 1)))
        weight = np.concatenate(weights) / max(np.count_nonzero(largest), 1)
        return self._windows(first_us + HOUR_US * np.concatenate(chosen), 1.0, weight)

    def longer(self) -> Windows:
        stretch = self._stretch
        starts_us = self._rng.integers(stretch.start_us, stretch.end_us, LONG_WINDOWS)
        return self._windows(starts_us, self._between(3, 3000, LONG_WINDOWS), 1 / LONG_WINDOWS)

    def brief(self) -> Windows:
        """Seconds to an hour, just after an event."""
        after_us = self._stretch.catalog.time_us[
            self._rng.choice(self._stretch.learned, BRIEF_WINDOWS)
        ]
        hours = self._between(0.003, 1, BRIEF_WINDOWS)
        starts_us = after_us + 1 + (HOUR_US * hours * self._rng.random(len(hours))).astype(np.int64)
        return self._windows(starts_us, hours, 1 / BRIEF_WINDOWS)

    def sequences(self) -> list[tuple[Circle, Windows]]:
        """From a second to a month after large events, each in a circle of two rupture lengths."""
        stretch, rng, count = self._stretch, self._rng, WINDOWS_PER_SEQUENCE
        rows = stretch.learned
        size = stretch.traits.size[rows].clip(0, 4)
        # One event of a crowded sequence stands for its neighbours.
        odds = (
            2.3 * size - 0.5 * np.log1p(stretch.traits.crowding[rows]) + rng.gumbel(size=len(rows))
        )
        found = []
        for row in rows[np.argsort(-odds)[:SEQUENCES]]:
            event = stretch.catalog[row : row + 1]
            scatter_km = 2 ** max(stretch.mc, 2) * rng.uniform(1, 3)
            radius_km = min(2 * rupture_km(event.magnitude[0]) + scatter_km, 1000)
            circle = Circle(event.latitude[0], event.longitude[0], radius_km)
            is_urgent = np.arange(count) < URGENT_WINDOWS
            ages = np.where(
                is_urgent, self._between(0.003, 12, count), self._between(0.001, 720, count)
            )
            starts_us = event.time_us[0] + (HOUR_US * ages).astype(np.int64)
            inside = circle.distances_km(stretch.position_km) <= radius_km
            hours = np.where(is_urgent, 1, self._between(1.5, 3000, count))
            weight = (0.5 + min(stretch.traits.size[row], 4.5) ** 2 / 10) / (SEQUENCES * count)
            found.append(
                (circle, self._windows(starts_us, hours, weight, inside, event.time_us[0]))
            )
        return found

    def targets(self) -> tuple[Ints, Windows]:
        """Events whose place is to be forecast, larger ones more often, each with a window."""
        rows, rng = self._stretch.learned, self._rng
        odds = 2.0 ** self.bins[rows].clip(0, 3)
        rows = rng.choice(rows, TARGETS, p=odds / odds.sum())
        hours = rng.choice([0.001, 1.0, 24.0, 720.0], TARGETS, p=[0.1, 0.7, 0.15, 0.05])
        before_us = (HOUR_US * hours * rng.random(TARGETS)).astype(np.int64)
        known_us, weight = (
            self._stretch.catalog.time_us[rows] - before_us,
            np.full(TARGETS, 1 / TARGETS),
        )
        return rows, Windows(
            known_us, 0 * hours, hours, weight, np.zeros((TARGETS, THRESHOLDS), int)
        )

    def _between(self, low: float, high: float, count: int) -> Floats:
        return np.exp(self._rng.uniform(np.log(low), np.log(high), count))

    def _windows(
        self,
        starts_us: Ints,
        hours: Floats | float,
        weight: Floats | float,
        rows: object = ...,
        since_us: int = 0,
    ) -> Windows:
        """Those that end within the stretch and were observed. All know what came at `since_us`."""
        stretch, rng, count = self._stretch, self._rng, len(starts_us)
        hours, weight = np.broadcast_to(hours, count), np.broadcast_to(weight, count)
        edges_us = np.stack([starts_us, starts_us + (HOUR_US * hours).astype(np.int64)])
        lost_us = np.diff(self.coverage.lost_us(edges_us, np.array(stretch.end_us)), axis=0)[0]
        kept = (edges_us[1] <= stretch.end_us) & (lost_us <= HOUR_US * hours / 4)
        lead_hours = (rng.random(count) < LATE_SHARE) * self._between(0.02, 48, count)
        lead_hours = np.minimum(lead_hours, (starts_us - since_us - 1).clip(0) / HOUR_US)
        known_us = starts_us - (HOUR_US * lead_hours).astype(np.int64)

        time_us, bins = stretch.catalog.time_us[rows], self.bins[rows]  # type: ignore[call-overload]
        counts = [
            np.diff(time_us[bins >= k].searchsorted(edges_us), axis=0)[0] for k in range(THRESHOLDS)
        ]
        columns = known_us, lead_hours, hours, weight, np.column_stack(counts)
        return Windows(*(column[kept] for column in columns))
