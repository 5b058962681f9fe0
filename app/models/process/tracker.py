"""A process, and what it knows of one region's events."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.models.process.ages import sums_by_age
from app.models.process.equations import Equations, Past, productivity_ages
from app.models.process.forecast import Forecast, Knowledge, bins_reaching
from app.models.process.inputs import Inputs
from app.models.process.parameters import Parameters
from app.models.process.sources import Reader, Sources, SourceTable
from app.models.runtime import FAILURES, open_session
from app.seismology.area import Area
from app.seismology.arrays import Floats, Ints, Singles
from app.seismology.catalog import Catalog
from app.seismology.coverage import Coverage
from app.seismology.splicing import ALL_NEW, Unchanged
from app.seismology.times import HOUR_US
from app.seismology.windows import Window

BATCH = 512  # windows
ROWS = 8  # the network always gets a multiple of so many events: its sums then round the same way


class Series(NamedTuple):
    """`(starts, magnitudes)` each."""

    probability: Floats
    expected: Floats


class Process:
    """Parameters and, unless it is plain ETAS, the LSTM that corrects them for each event."""

    def __init__(self, parameters: Parameters, network: bytes | None = None) -> None:
        self.parameters, self.network = parameters, network
        self.equations = Equations(parameters.settings, parameters.values())
        self._session = None
        if network:
            try:
                self._session = open_session(network)
                self._try_network()
            except FAILURES as error:
                raise ValueError(f"the network cannot be run: {error}") from error

    def follow(
        self, area: Area, mc: float, bin_width: float, normal_per_day: float | None = None
    ) -> "Tracker":
        """`normal_per_day` is a fitted region's background, which stands in for missing history."""
        return Tracker(self, area, mc, bin_width, normal_per_day)

    def correction(self, inputs: Inputs) -> Singles:
        assert self._session, "plain ETAS has no corrections"
        events = len(inputs.event)
        rows = np.arange(events + -events % ROWS) % events
        feed = {name: values[rows] for name, values in inputs._asdict().items()}
        return np.asarray(self._session.run(None, feed)[0][:events])

    def _try_network(self) -> None:
        expected = 1, self.equations.columns.corrections
        correction = self.correction(blank_inputs(self.equations))
        if correction.shape != expected or not np.isfinite(correction).all():
            raise ValueError("the network does not give a correction for each weight of an event")


def blank_inputs(equations: Equations) -> Inputs:
    """Of one event with nothing before it: the shapes that a network must take."""
    _, inputs, _ = Reader(equations, 0.0).read(Catalog.of([0], [0], [0], [0], [0]), np.zeros(1), 0)
    assert inputs
    return inputs


class Tracker:
    """For a catalog that is already cut to the area and to Mc. Not safe across threads."""

    def __init__(
        self, process: Process, area: Area, mc: float, bin_width: float, per_day: float | None
    ) -> None:
        self._equations, self._area, self._mc = process.equations, area, float(mc)
        self._bin_width, self._per_hour = bin_width, per_day / 24 if per_day else None
        correct = process.correction if process.network else None
        self._table = SourceTable(self._equations, correct, area, self._mc)
        self._coverage = Coverage(mc, per_day)
        self._catalog = Catalog.of()
        self._standing: int | None = None  # rows that the coverage still has right; None if all

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        head = unchanged.head if self._standing is None else min(self._standing, unchanged.head)
        self._catalog, self._standing = catalog, head
        self._table.forget(head)

    @property
    def coverage(self) -> Coverage:
        if self._standing is not None:
            self._coverage.update(self._catalog, Unchanged(self._standing, 0))
            self._standing = None
        return self._coverage

    def forecast(self, window: Window, *, known_until_us: int | None = None) -> Forecast:
        """From the events before the window. Silence from `known_until_us` on is no evidence."""
        starts_us = np.array([window.start_us])
        known_us = starts_us if known_until_us is None else starts_us.clip(None, known_until_us)
        sources, moments_us, past = self._past(starts_us, known_us)
        knowledge = Knowledge(
            equations=self._equations,
            area=self._area,
            mc=self._mc,
            bin_width=self._bin_width,
            normal_per_hour=self._per_hour,
            sources=sources,
            moment_us=int(moments_us[0]),
            past=past,
        )
        return Forecast(knowledge, window)

    def series(
        self, starts_us: Ints, hours: ArrayLike, magnitudes: ArrayLike, *, delay_us: int = 0
    ) -> Series:
        """What `forecast` gives for many windows, if reports take `delay_us` to arrive."""
        equations, parts = self._equations, [np.empty((2, 0, np.size(magnitudes)))]
        lengths = np.broadcast_to(np.asarray(hours, float), starts_us.shape)
        for first in range(0, len(starts_us), BATCH):
            starts, spans = starts_us[first : first + BATCH], lengths[first : first + BATCH]
            _, moments_us, past = self._past(starts - delay_us, starts - delay_us)
            lead_hours = (starts - moments_us) / HOUR_US
            background = equations.background(past, self._per_hour)
            rates = equations.rates(past, self._mc, background, lead_hours, spans)
            counted = bins_reaching(equations, past.survival, self._mc, magnitudes)
            found = equations.chance_of_any(rates, counted), equations.expected(rates, counted)
            parts.append(np.array(found))
        return Series(*np.concatenate(parts, axis=1))

    def b_value(self, at_us: int) -> float:
        """The slope of the magnitude distribution from Mc + 0.5 to Mc + 2.5."""
        survival = self._past_at(at_us).survival.repeat(2, axis=0)
        low, high = self._table.reader.frequencies.rarity(survival, np.array([0.5, 2.5]))
        return float(high - low) / 2

    def background_per_day(self, at_us: int) -> float:
        past, equations = self._past_at(at_us), self._equations
        rates = equations.background(past, self._per_hour)[:, None]
        return float(24 * (rates @ equations.bins(past.survival, self._mc)).sum())

    def _past_at(self, at_us: int) -> Past:
        return self._past(np.array([at_us]), np.array([at_us]))[2]

    def _past(self, starts_us: Ints, known_us: Ints) -> tuple[Sources, Ints, Past]:
        """The events before the last start; the moment that each start knows up to; its past."""
        coverage, rows = self.coverage, self._catalog.time_us.searchsorted(starts_us)
        sources = self._table.first(int(rows.max()), self._catalog, coverage.cuts)
        heard_us = moments_us = np.minimum(known_us, coverage.heard_until_us(starts_us))
        if len(sources):  # an event that is known counts, however far reports lag
            last_us = np.where(rows > 0, sources.time_us[rows - 1] + 1, heard_us)
            moments_us = np.maximum(heard_us, last_us)
        blocks = self._table.blocks.values
        sums = sums_by_age(
            sources.time_us, sources.weights, blocks, self._equations.ages_us, moments_us
        )
        survival = self._table.reader.survival(sources.time_us, rows)
        observed = observation(self._equations, coverage, moments_us, heard_us)
        return sources, moments_us, Past(sums, *observed, survival)


def observation(
    equations: Equations, coverage: Coverage, moments_us: Ints, heard_us: Ints
) -> tuple[Floats, Floats]:
    """`Past.observed_hours` and `Past.productivity_ages`, if nothing after `heard_us` was seen."""
    then_us = moments_us[:, None] - np.append(0, equations.ages_us)
    heard = np.minimum(then_us, heard_us[:, None]), moments_us[:, None]
    observed_hours = -np.diff(coverage.clock_us(*heard)) / HOUR_US
    lost_us = coverage.lost_us(*heard) + then_us - heard[0]
    ages_hours = (equations.ages_us - (lost_us[:, :1] - lost_us[:, 1:])) / HOUR_US
    return equations.by_age(observed_hours), productivity_ages(equations.settings, ages_hours)
