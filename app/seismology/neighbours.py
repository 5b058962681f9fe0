"""How crowded each event's surroundings were when it happened."""

import numpy as np

from app.seismology.arrays import Floats, Ints
from app.seismology.compiled import compiled
from app.seismology.times import HOUR_US

NEIGHBOURS = 512  # how many earlier events an event is compared with
# Near, lasting and wide: each a radius, as a share of the region's size, and a number of hours.
NEIGHBOURHOODS = ((0.015, 10.0), (0.015, 500.0), (0.08, 10.0))
BLOCK = 512  # events that are worked on together, within the processor's cache


def neighbour_counts(time_us: Ints, position: Floats, first: int) -> Floats:
    """For the events from `first` on, the earlier ones in each neighbourhood, with soft edges.

    `position` is `(events, 3)`, in units of the region's size.
    """
    x, y, z = np.ascontiguousarray(position.T)
    counts = [_counts(time_us / HOUR_US, x, y, z, first, *size) for size in NEIGHBOURHOODS]
    return np.column_stack(counts)[first:]


@compiled
def _counts(
    hours: Floats, x: Floats, y: Floats, z: Floats, first: int, radius: float, span_hours: float
) -> Floats:
    """One lag at a time, so that the innermost loop has no sum to wait for and vectorises."""
    counts = np.zeros(len(hours))
    per_area, per_hour = radius**-2, 1 / span_hours
    for block in range(first, len(hours), BLOCK):
        end = min(block + BLOCK, len(hours))
        for lag in range(1, min(NEIGHBOURS + 1, end)):
            start = max(block, lag)
            # Unsigned, or every index would be checked for counting from the end.
            for event in range(np.uint64(start), np.uint64(end)):
                other = event - np.uint64(lag)
                squared = (x[event] - x[other]) ** 2 + (y[event] - y[other]) ** 2
                squared += (z[event] - z[other]) ** 2
                apart = (1 + squared * per_area) * (1 + (hours[event] - hours[other]) * per_hour)
                counts[event] += 1 / (apart * apart)
    return counts
