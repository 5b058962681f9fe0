"""An event far beyond anything in its region's record, which is more often a mistake than not."""

import numpy as np

from app.seismology.arrays import Floats, Ints
from app.seismology.times import YEAR_US, to_datetime

LARGEST_KNOWN = 9.5  # Chile, 1960
SMALLEST_OUTLIER = 5.0
MIN_EVENTS = 30  # fewer are no record to speak of


def record_needed(magnitude: float) -> float:
    """An event is no outlier if an earlier one was larger than this.

    Below M7 the margin is wider: a year's record often lacks a region's ordinary large events.
    """
    return magnitude - (1.5 if magnitude >= 7 else 2.5)


def note_on(time_us: int, magnitude: float, earlier: Floats) -> str | None:
    """What to say about an event, given the magnitudes before it in its region. Usually nothing."""
    if magnitude > LARGEST_KNOWN:
        reason = "is larger than any earthquake ever recorded"
    elif (
        magnitude >= SMALLEST_OUTLIER
        and len(earlier) >= MIN_EVENTS
        and (largest := earlier.max()) <= record_needed(magnitude)
    ):
        reason = f"is far beyond anything in the region's record, whose largest is M{largest:.1f}"
    else:
        return None
    return (
        f"The M{magnitude:.1f} of {to_datetime(time_us):%Y-%m-%d %H:%M} UTC {reason}. "
        "It counts as it stands; if it is a mistake, correct or withdraw it."
    )


def outlier_note(time_us: Ints, magnitude: Floats) -> str | None:
    """`note_on` the largest event in the last year of a region's events, in order of time."""
    if not len(time_us):
        return None
    start = int(np.searchsorted(time_us, time_us[-1] - YEAR_US))
    largest = start + int(magnitude[start:].argmax())
    return note_on(int(time_us[largest]), float(magnitude[largest]), magnitude[:largest])
