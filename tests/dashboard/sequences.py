"""More events than a plot can hold."""

import numpy as np

from app.formats.event import Event
from app.seismology.times import DAY_US


def sequence(count, end_us, days=3):
    """A simulated M7 in central Italy, `days` before the end, and its decaying aftershocks."""
    rng = np.random.default_rng(0)
    elapsed_days = 0.05 * ((1 + days / 0.05) ** np.sort(rng.random(count)) - 1)  # Omori, p = 1
    times_us = end_us - ((days - elapsed_days) * DAY_US).astype(int) - 1
    magnitudes = np.minimum(1.5 + rng.exponential(1 / np.log(10), count), 6.5).round(2)
    magnitudes[0] = 7.0
    places = rng.normal((42.8, 13.1, 9), (0.12, 0.08, 2), (count, 3)).round(4)
    rows = zip(times_us.tolist(), *places.T.tolist(), magnitudes.tolist(), strict=True)
    return [Event(f"q{number}", *row) for number, row in enumerate(rows)]
