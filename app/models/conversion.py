"""An agency's magnitudes on the scale that a bundle was fitted on."""

from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel, Field

from app.seismology.arrays import Floats
from app.seismology.times import WEEK_US

RATE_WINDOW_US = 52 * WEEK_US
MAX_SHIFT = 0.5  # the most by which the observed rate moves a magnitude
PRIOR_EVENTS = 20  # with this many measured events, the observed rate and the line weigh the same


class Line(BaseModel, frozen=True, allow_inf_nan=False):
    """`intercept + slope * m`, fitted on the events that two catalogs share."""

    magnitude_type: str
    intercept: float
    slope: float = Field(gt=0)
    lowest: float  # the range of the agency's magnitudes among those events
    highest: float
    pairs: int
    mean_difference: float
    scatter: float  # standard deviation around the line

    def convert(self, magnitude: Floats) -> Floats:
        """Above the measured range, the difference stays what it is at its top."""
        measured = np.minimum(magnitude, self.highest)
        return self.intercept + self.slope * measured + (magnitude - measured)


class Conversion(BaseModel, frozen=True, allow_inf_nan=False):
    """A line for each of an agency's magnitude types, and a yardstick for the events below them.

    The bundle's catalog had `count_ratio` counted events, which are those above `edge`, for each
    event above `pivot`, where the measured range starts. Both are on the bundle's scale.
    """

    agency: str | None
    lines: tuple[Line, ...] = Field(min_length=1)
    edge: float
    pivot: float
    count_ratio: float = Field(gt=0)

    def line(self, magnitude_type: str, source: str | None) -> Line | None:
        """Moment magnitudes are on one scale by definition: only the measured agency's move."""
        name = magnitude_type.casefold()
        if name.startswith("mw") and (not source or source.casefold() != self.agency):
            return None
        return next((line for line in self.lines if line.magnitude_type.casefold() == name), None)

    def tally(self, week: Floats) -> Floats:
        """`(2, levels)`: the magnitudes that `shift` weighs, and how many of the week's have each.

        They have been through the lines. A week with no event well below `pivot` comes from a file
        cut at a higher magnitude, and is left out.
        """
        is_uncut = week.min(initial=np.inf) < (self.edge + self.pivot) / 2
        weighed = week[(week > self.edge - MAX_SHIFT) & is_uncut]
        return np.array(np.unique(weighed, return_counts=True))

    def shift(self, tallies: Iterable[Floats]) -> float:
        """What to add at `edge` so that these weeks keep the bundle's `count_ratio`."""
        magnitude, events = np.concatenate([np.zeros((2, 0)), *tallies], axis=1)
        levels = np.unique(magnitude)
        counts = np.bincount(levels.searchsorted(magnitude), events)
        measured = counts[levels > self.pivot].sum()
        if not measured or len(levels) < 2 or self.pivot - self.edge < 2 * MAX_SHIFT:
            return 0.0
        weight = measured / (measured + PRIOR_EVENTS)
        counted = counts[levels > self.edge].sum()
        wanted = (self.count_ratio * measured) ** weight * counted ** (1 - weight)
        # Magnitudes come in steps, so the threshold goes half a step below the best level.
        best = int(np.argmin(np.abs(np.cumsum(counts[::-1])[::-1] - wanted)))
        threshold = levels[best] - np.diff(levels)[max(best - 1, 0)] / 2
        # A feed that is cut above the edge has too few events: moving them down is no cure.
        least = -MAX_SHIFT if wanted < counted else 0
        return float(np.clip(self.edge - threshold, least, MAX_SHIFT))

    def shifted(self, magnitude: Floats, shift: float) -> Floats:
        """Apply a shift that fades to nothing at `pivot`."""
        return magnitude + np.interp(magnitude, (self.edge - shift, self.pivot), (shift, 0.0))
