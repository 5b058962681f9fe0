"""The occasions on which a rule is judged: what was known, and the magnitude that followed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.models.rules import Condition, Kind, in_class
from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.indicators import NAMES, Indicators
from app.seismology.times import HOUR_US, rounded_up


@dataclass(frozen=True, eq=False)
class Trials:
    """Every whole hour for a forecasting rule, and every mainshock for a descriptive one."""

    time_us: Ints
    values: Floats  # (trials, indicators)
    magnitude: Floats  # NaN for an hour with no event, or a next mainshock that is yet to come
    settled_us: Ints  # from when the outcome is known; hours that await one mainshock share it

    @classmethod
    def of(cls, kind: Kind, indicators: Indicators, start_us: int, end_us: int) -> Self:
        """The trials that begin in `[start, end)`, settled or not."""
        catalog, mainshocks = indicators.catalog, indicators.mainshocks.rows
        if kind == "descriptive":
            span = catalog.time_us.searchsorted([start_us, end_us])
            rows = mainshocks[slice(*mainshocks.searchsorted(span))]
            time_us = catalog.time_us[rows]
            values = indicators.at(time_us)
            # As published, the change of b is the one that the event itself brings about.
            change = NAMES.index("mainshock_b_change")
            values[:, change] = indicators.at(time_us + 1)[:, change]
            return cls(time_us, values, catalog.magnitude[rows], time_us + 1)

        hours_us = np.arange(rounded_up(start_us, HOUR_US), end_us + HOUR_US, HOUR_US)
        time_us, values = hours_us[:-1], indicators.at(hours_us)
        if kind == "next_hour":
            return cls(time_us, values[:-1], values[1:, NAMES.index("largest_1h")], hours_us[1:])
        magnitude = np.full(len(time_us), np.nan)
        settled_us = np.full(len(time_us), np.iinfo(np.int64).max)
        following = mainshocks.searchsorted(catalog.time_us.searchsorted(time_us))
        has_come = following < len(mainshocks)
        rows = mainshocks[following[has_come]]
        magnitude[has_come], settled_us[has_come] = (
            catalog.magnitude[rows],
            catalog.time_us[rows] + 1,
        )
        return cls(time_us, values[:-1], magnitude, settled_us)

    def __getitem__(self, rows: Flags | Ints) -> Self:
        columns = self.time_us, self.values, self.magnitude, self.settled_us
        return type(self)(*(column[rows] for column in columns))  # type: ignore[arg-type]

    def meeting(self, conditions: tuple[Condition, ...]) -> Flags:
        """Whether all the conditions held at each trial."""
        met = np.ones(len(self.time_us), np.bool_)
        for condition in conditions:
            met &= condition.holds(self.values[:, NAMES.index(condition.indicator)])
        return met

    def in_class(self, magnitude_from: float, magnitude_below: float | None) -> Flags:
        return in_class(self.magnitude, magnitude_from, magnitude_below)
