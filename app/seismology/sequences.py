"""The most active sequence of a region at any moment, from the events before it."""

import math
from typing import NamedTuple

import numpy as np

from app.seismology.arrays import Floats, Ints
from app.seismology.compiled import compiled
from app.seismology.declustering import window_km
from app.seismology.distances import KM_PER_DEGREE
from app.seismology.times import DAY_US, HOUR_US

MEMORY_US = 30 * DAY_US  # an older event leads no sequence
RECENT_US = 6 * HOUR_US
# A generic Omori law: K * exp(ALPHA * (m - Mc)) / (t + C_HOURS) aftershocks an hour.
K, ALPHA, C_HOURS = 0.005, 1.8, 0.05


class MostActive(NamedTuple):
    """Columns, by start. A magnitude is NaN where the window holds too few events."""

    sequence_magnitude: Floats  # of its leading event
    sequence_hours: Floats  # since that event
    sequence_events_1h: Floats
    sequence_events_6h: Floats
    sequence_largest_1h: Floats
    sequence_third_1h: Floats
    sequence_third_6h: Floats


@compiled
def most_active(
    starts_us: Ints,
    time_us: Ints,
    latitude: Floats,
    longitude: Floats,
    magnitude: Floats,
    previous_larger: Ints,
) -> MostActive:
    """A sequence is an event that none since has matched, with all in its Gardner-Knopoff radius.

    The most active is the one whose leading event and last six hours would trigger most by
    Omori's law. `previous_larger` links each event to the latest larger one before it.
    """
    found = MostActive(
        sequence_magnitude=np.full(len(starts_us), np.nan),
        sequence_hours=np.full(len(starts_us), np.nan),
        sequence_events_1h=np.zeros(len(starts_us)),
        sequence_events_6h=np.zeros(len(starts_us)),
        sequence_largest_1h=np.full(len(starts_us), np.nan),
        sequence_third_1h=np.full(len(starts_us), np.nan),
        sequence_third_6h=np.full(len(starts_us), np.nan),
    )
    for at, start_us in enumerate(starts_us):
        first = np.searchsorted(time_us, start_us - RECENT_US)
        seen = np.searchsorted(time_us, start_us)
        leader, highest, candidate = -1, 0.0, seen - 1
        while candidate >= 0 and start_us - time_us[candidate] <= MEMORY_US:
            rate = _rate(magnitude[candidate], start_us - time_us[candidate])
            for row in _members(candidate, first, seen, latitude, longitude, magnitude):
                if row != candidate:
                    rate += _rate(magnitude[row], start_us - time_us[row])
            if rate >= highest * (1 - 1e-9):  # of two with the same members, the larger leads
                leader, highest = candidate, rate
            candidate = previous_larger[candidate]
        if leader < 0:
            continue
        members = _members(leader, first, seen, latitude, longitude, magnitude)
        last_6h = np.sort(magnitude[members])
        last_1h = np.sort(magnitude[members[time_us[members] >= start_us - HOUR_US]])
        found.sequence_magnitude[at] = magnitude[leader]
        found.sequence_hours[at] = (start_us - time_us[leader]) / HOUR_US
        found.sequence_events_1h[at] = len(last_1h)
        found.sequence_events_6h[at] = len(last_6h)
        if len(last_1h):
            found.sequence_largest_1h[at] = last_1h[-1]
        if len(last_1h) >= 3:
            found.sequence_third_1h[at] = last_1h[-3]
        if len(last_6h) >= 3:
            found.sequence_third_6h[at] = last_6h[-3]
    return found


@compiled
def omori_index(starts_us: Ints, time_us: Ints, magnitude: Floats, mc: float) -> Floats:
    """ln(1 + n), where n is how many aftershocks the last six hours would give in the next one."""
    expected = np.zeros(len(starts_us))
    for at, start_us in enumerate(starts_us):
        first = np.searchsorted(time_us, start_us - RECENT_US)
        for row in range(first, np.searchsorted(time_us, start_us)):
            hours = (start_us - time_us[row]) / HOUR_US + C_HOURS
            expected[at] += K * math.exp(ALPHA * (magnitude[row] - mc)) * math.log1p(1 / hours)
    return np.log1p(expected)


@compiled
def _rate(magnitude: float, age_us: int) -> float:
    return math.exp(ALPHA * magnitude) / (age_us / HOUR_US + C_HOURS)


@compiled
def _members(
    leader: int, first: int, end: int, latitude: Floats, longitude: Floats, magnitude: Floats
) -> Ints:
    """The rows from `first` to `end` within the leader's radius, over which the Earth is flat."""
    reach = window_km(magnitude[leader]) / KM_PER_DEGREE
    narrowing = math.cos(math.radians(latitude[leader]))
    rows, count = np.empty(end - first, np.int64), 0
    for row in range(first, end):
        east = abs(longitude[row] - longitude[leader]) % 360
        east = min(east, 360 - east) * narrowing
        if east**2 + (latitude[row] - latitude[leader]) ** 2 <= reach**2:
            rows[count], count = row, count + 1
    return rows[:count]
