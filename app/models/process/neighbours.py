"""What had happened around each event when it came: all that the network reads of the past."""

from typing import NamedTuple

import numpy as np

from app.models.process.parameters import Settings
from app.seismology.arrays import Floats, Ints, Singles
from app.seismology.compiled import compiled_sums
from app.seismology.times import HOUR_US

# Counts over the four spans; magnitudes over the second and last; energy over the middle two; and
# over the last, how many came within an hour, and within a day, of a neighbour of their own.
SUMS = 10
CLOSE = 3  # the radius within which that neighbour lies
PER_PREDECESSOR = 4


class Surroundings(NamedTuple):
    sums: Singles  # (events, radii, SUMS)
    predecessors: Singles  # (events, predecessors, PER_PREDECESSOR), oldest first
    clustered: Singles  # (events, 2), from 0 to 1
    earlier: Ints  # how many events were looked at
    span_hours: Floats  # of the latest three quarters, so that a few ancient ones do not count


def surroundings(
    settings: Settings,
    time_us: Ints,
    position_km: Floats,
    excess: Floats,
    clustered: Singles,
    *,
    in_full: bool,
) -> Surroundings:
    """For the events whose `clustered` is not given. `excess` is above the record's threshold.

    Unless `in_full`, only the counts over the third span are worked out: ETAS reads no more.
    """
    first, marks = len(clustered), np.zeros((2, len(time_us)), np.float32)
    marks[:, :first] = clustered.T
    x, y, z = np.ascontiguousarray(position_km.T, np.float32)
    sizes, radii, spans = (
        np.array(each, np.float32) for each in (excess, settings.radii_km, settings.spans_hours)
    )
    limits = first, settings.neighbours, settings.predecessors
    sums, predecessors = _scan(
        time_us / HOUR_US, x, y, z, sizes, marks, radii, spans, *limits, in_full
    )
    rows = np.arange(first, len(time_us))
    earlier = np.minimum(rows, settings.neighbours)
    span_us = time_us[rows] - time_us[rows - earlier * 3 // 4]
    return Surroundings(sums, predecessors, marks.T[first:], earlier, span_us / HOUR_US)


@compiled_sums
def _scan(
    hours: Floats,
    x: Singles,
    y: Singles,
    z: Singles,
    excess: Singles,
    clustered: Singles,
    radii_km: Singles,
    spans_hours: Singles,
    first: int,
    neighbours: int,
    kept: int,
    in_full: bool,
) -> tuple[Singles, Singles]:
    """Predecessors are the nearest in time, place and size, after Baiesi and Paczuski (2004)."""
    one, events = np.float32(1), len(hours) - first
    sums = np.zeros((events, len(radii_km), SUMS), np.float32)
    predecessors = np.zeros((events, kept, PER_PREDECESSOR), np.float32)
    energy = np.exp(np.float32(1.8) * excess)
    reach = np.float32(0.05) * energy
    scratch = np.empty((6, neighbours), np.float32)
    squared, nearness, hour, day, month, ever = (
        scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5],
    )  # fmt: skip
    per_hour, per_day, per_month, per_ever = one / spans_hours
    best, strength = np.zeros(kept, np.int64), np.zeros(kept, np.float32)
    for event in range(first, len(hours)):
        start = max(event - neighbours, 0)
        xs, ys, zs, times = x[start:event], y[start:event], z[start:event], hours[start:event]
        sizes, energies, reaches = excess[start:event], energy[start:event], reach[start:event]
        prompt, soon = clustered[0, start:event], clustered[1, start:event]
        here_x, here_y, here_z, now = x[event], y[event], z[event], hours[event]
        for k in range(len(xs)):
            squared[k] = (xs[k] - here_x) ** 2 + (ys[k] - here_y) ** 2 + (zs[k] - here_z) ** 2
        for k in range(len(xs)):
            ever[k] = now - times[k]
        for k in range(len(xs)):
            month[k] = (one / (one + ever[k] * per_month)) ** 2
        if not in_full:
            for radius, radius_km in enumerate(radii_km):
                per_area, c = one / radius_km**2, np.float32(0)
                for k in range(len(xs)):
                    c += (one / (one + squared[k] * per_area)) ** 2 * month[k]
                sums[event - first, radius, 2] = c
            continue
        for k in range(len(xs)):
            nearness[k] = energies[k] / ((ever[k] + np.float32(0.05)) * (squared[k] + reaches[k]))
        for k in range(len(xs)):
            hour[k] = (one / (one + ever[k] * per_hour)) ** 2
            day[k] = (one / (one + ever[k] * per_day)) ** 2
        for k in range(len(xs)):
            ever[k] = (one / (one + ever[k] * per_ever)) ** 2

        for radius, radius_km in enumerate(radii_km):
            per_area = one / radius_km**2
            a = b = c = d = e = f = g = h = i = j = np.float32(0)
            for k in range(len(xs)):
                near = (one / (one + squared[k] * per_area)) ** 2
                a += near * hour[k]
                b += near * day[k]
                c += near * month[k]
                d += near * ever[k]
                e += near * day[k] * sizes[k]
                f += near * ever[k] * sizes[k]
                g += near * day[k] * energies[k]
                h += near * month[k] * energies[k]
                i += near * ever[k] * prompt[k]
                j += near * ever[k] * soon[k]
            for column, total in enumerate((a, b, c, d, e, f, g, h, i, j)):
                sums[event - first, radius, column] = total
        for span in range(2):
            count = sums[event - first, min(CLOSE, len(radii_km) - 1), span]
            clustered[span, event] = count / (count + np.float32(0.3))

        best[:], strength[:], weakest, least = -1, 0, 0, np.float32(0)
        for k in range(np.uint64(len(xs))):
            other = np.uint64(len(xs) - 1) - k
            if nearness[other] > least:
                best[weakest], strength[weakest] = other, nearness[other]
                weakest = int(strength.argmin())
                least = strength[weakest]
        best.sort()
        for step, chosen in enumerate(best):
            if chosen >= 0:
                values = predecessors[event - first, step]
                values[0], values[1] = 1, min(sizes[chosen], 4) / 2
                values[2] = np.log(now - times[chosen] + 0.003) / 4
                values[3] = np.log(squared[chosen] + 0.003) / 4
    return sums, predecessors
