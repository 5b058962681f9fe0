"""The windows of a period that are scored, and the earlier ones that baselines learn from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.models.forecaster import Forecaster
from app.seismology.arrays import Flags, Ints
from app.seismology.times import HOUR_US, to_us
from app.seismology.windows import hourly_starts
from training.span import choose_span

MIN_BASELINE_EVENTS = 50


@dataclass(frozen=True, eq=False)
class Period:
    """Windows start on every hour. As on the scoreboard, those in gaps are left out."""

    start_us: int
    end_us: int
    hours: int
    starts_us: Ints
    unobserved: int
    fitted_from_us: int | None  # None if too few events precede the period for a baseline
    earlier_starts_us: Ints

    @classmethod
    def of(cls, forecaster: Forecaster, start_us: int, end_us: int, hours: int) -> Self:
        def observed(starts_us: Ints) -> Ints:
            return starts_us[~forecaster.coverage.unobserved(starts_us, hours, end_us)]

        every_us = hourly_starts(start_us, end_us, hours)
        starts_us, before = observed(every_us), forecaster.catalog.between(None, start_us)
        from_us, earlier_us = None, every_us[:0]
        if len(before) >= MIN_BASELINE_EVENTS:
            from_us = to_us(choose_span(before, end_us=start_us).start)
            earlier_us = observed(hourly_starts(from_us, start_us, hours))
        unobserved = len(every_us) - len(starts_us)
        return cls(start_us, end_us, hours, starts_us, unobserved, from_us, earlier_us)

    @property
    def is_disjoint(self) -> Flags:
        """Picks from `starts_us` the windows that follow one another without overlap."""
        return np.asarray((self.starts_us - self.start_us) % (self.hours * HOUR_US) == 0)
