"""A stretch of one region's catalog, as the rules and the tree learn from it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.models.rules import Kind
from app.models.trials import Trials
from app.seismology.catalog import Catalog
from app.seismology.coverage import Coverage
from app.seismology.indicators import MAGNITUDES, Indicators
from app.seismology.times import YEAR_US


@dataclass(frozen=True, eq=False)
class Stretch:
    """`[start, split)` is learned from, and `[split, end)` held out. Earlier events are history."""

    catalog: Catalog
    mc: float
    bin_width: float
    start_us: int
    split_us: int
    end_us: int

    def earlier(self, kind: Kind, names: Collection[str]) -> Trials:
        return self.trials(kind, names, self.start_us, self.split_us)

    def held_out(self, kind: Kind, names: Collection[str]) -> Trials:
        return self.trials(kind, names, self.split_us, self.end_us)

    def whole(self, kind: Kind, names: Collection[str]) -> Trials:
        return self.trials(kind, names, self.start_us, self.end_us)

    def trials(self, kind: Kind, names: Collection[str], start_us: int, end_us: int) -> Trials:
        """Those observed and settled within the period, with magnitudes counted from Mc."""
        begun = Trials.of(kind, self._indicators, start_us, end_us, names)
        trials = begun[begun.settled_us <= end_us].observed(kind, self._coverage, end_us)
        magnitudes = (column for name, column in trials.values.items() if name in MAGNITUDES)
        for column in trials.magnitude, *magnitudes:
            np.round(column - self.mc, 6, out=column)
        return trials

    @cached_property
    def _indicators(self) -> Indicators:
        catalog = self.catalog.between(None, self.end_us).reaching(self.mc)
        return Indicators.of(catalog, mc=self.mc, bin_width=self.bin_width)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage.of(self._indicators.catalog, self.mc)


def pooled(regions: Iterable[Trials]) -> Trials:
    """The trials of several regions as one series, each a year after the last so that none mix."""
    parts, times_us, settled_us, free_us = list(regions), [], [], 0
    for part in parts:
        shift_us = free_us - int(part.time_us[0]) if len(part) else 0
        times_us.append(part.time_us + shift_us)
        settled_us.append(part.settled_us + shift_us)
        free_us = int(settled_us[-1].max(initial=free_us)) + YEAR_US
    values = {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values}
    magnitude = np.concatenate([part.magnitude for part in parts])
    return Trials(np.concatenate(times_us), values, magnitude, np.concatenate(settled_us))
