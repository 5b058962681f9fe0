"""The occasions on which a rule is judged: what was known, and the magnitude that followed."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.models.rules import Condition, Kind, in_class
from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.coverage import Coverage
from app.seismology.indicators import NAMES, Indicators
from app.seismology.times import HOUR_US, rounded_up


@dataclass(frozen=True, eq=False)
class Trials:
    """Every whole hour for a forecasting rule, and every mainshock for a descriptive one."""

    time_us: Ints
    values: dict[str, Floats]  # by indicator
    magnitude: Floats  # NaN for an hour with no event, or a next mainshock that is yet to come
    settled_us: Ints  # from when the outcome is known; hours that await one mainshock share it

    @classmethod
    def of(
        cls,
        kind: Kind,
        indicators: Indicators,
        start_us: int,
        end_us: int,
        names: Collection[str] = NAMES,
    ) -> Self:
        """The trials that begin in `[start, end)`, settled or not, with the named indicators."""
        catalog, mainshocks = indicators.catalog, indicators.mainshocks.rows
        if kind == "descriptive":
            span = catalog.time_us.searchsorted([start_us, end_us])
            rows = mainshocks[slice(*mainshocks.searchsorted(span))]
            time_us = catalog.time_us[rows]
            # As published, the change of b is the one that the event itself brings about.
            after = indicators.columns(time_us + 1, {"mainshock_b_change"}.intersection(names))
            values = indicators.columns(time_us, names) | after
            return cls(time_us, values, catalog.magnitude[rows], time_us + 1)

        time_us = np.arange(rounded_up(start_us, HOUR_US), end_us, HOUR_US)
        values = indicators.columns(time_us, names)
        if kind == "next_hour":
            largest = indicators.columns(time_us + HOUR_US, ["largest_1h"])["largest_1h"]
            return cls(time_us, values, largest, time_us + HOUR_US)
        magnitude = np.full(len(time_us), np.nan)
        settled_us = np.full(len(time_us), np.iinfo(np.int64).max)
        following = mainshocks.searchsorted(catalog.time_us.searchsorted(time_us))
        has_come = following < len(mainshocks)
        rows = mainshocks[following[has_come]]
        magnitude[has_come] = catalog.magnitude[rows]
        settled_us[has_come] = catalog.time_us[rows] + 1
        return cls(time_us, values, magnitude, settled_us)

    def __len__(self) -> int:
        return len(self.time_us)

    def __getitem__(self, rows: Flags | Ints) -> Self:
        values = {name: column[rows] for name, column in self.values.items()}
        return type(self)(self.time_us[rows], values, self.magnitude[rows], self.settled_us[rows])

    def observed(self, kind: Kind, coverage: Coverage, until_us: int) -> Self:
        """Without the hours in a gap of the record, or at its end: a gap is not a quiet spell."""
        if kind == "descriptive":
            return self
        is_heard = coverage.heard_until_us(self.time_us) == self.time_us
        return self[is_heard & ~coverage.unobserved(self.time_us, 1, until_us)]

    def readings(self, row: int) -> dict[str, float]:
        return {name: float(column[row]) for name, column in self.values.items()}

    def meeting(self, conditions: tuple[Condition, ...]) -> Flags:
        """Whether all the conditions held at each trial."""
        met = np.ones(len(self), np.bool_)
        for condition in conditions:
            met &= condition.holds(self.values[condition.indicator])
        return met

    def in_class(self, magnitude_from: float, magnitude_below: float | None) -> Flags:
        return in_class(self.magnitude, magnitude_from, magnitude_below)
