"""Mainshocks, by the space and time windows of Gardner and Knopoff (1974)."""

import math

import numpy as np

from app.seismology.arrays import Flags, Floats, Ints, with_room
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.distances import EARTH_RADIUS_KM, distance_km
from app.seismology.times import DAY_US

KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)
WINDOW_SPHERE_KM = 6371.227  # SeismoStats' Earth, so that events on a window's rim agree too
LONGEST_WINDOW_US = 1200 * DAY_US  # that of an M10.6


def gardner_knopoff(catalog: Catalog) -> Flags:
    """Whether each event is a mainshock. This looks ahead: no forecast may use it.

    From the largest event down, and the earlier of equals first, each event not yet claimed is
    a mainshock and claims all within its window, before it as well as after. That is
    SeismoStats' `GardnerKnopoffType1` with its defaults.
    """
    order = np.argsort(-catalog.magnitude, kind="stable")
    return _claim(order, catalog.time_us, catalog.latitude, catalog.longitude, catalog.magnitude)


class KnownMainshocks:
    """Declustering that never looks ahead, kept up to date as a catalog changes.

    An event is a mainshock unless it falls in the window of an earlier mainshock at least as
    large. So a foreshock stays a mainshock: when it struck, nobody could tell.
    """

    def __init__(self) -> None:
        self._rows: Ints = np.zeros(0, np.int64)
        self._closes_us: Ints = np.zeros(0, np.int64)
        self.rows = self._rows  # the mainshocks' positions in the catalog

    def update(self, catalog: Catalog, first_changed: int) -> None:
        """Follow a catalog that equals the last one given up to row `first_changed`."""
        kept = int(self.rows.searchsorted(first_changed))
        room = kept + len(catalog) - first_changed
        self._rows = with_room(self._rows, room)
        self._closes_us = with_room(self._closes_us, room)
        events = catalog.time_us, catalog.latitude, catalog.longitude, catalog.magnitude
        count = _extend(self._rows, self._closes_us, kept, first_changed, *events)
        self.rows = self._rows[:count]


@compiled
def _window_km(magnitude: float) -> float:
    return math.pow(10, 0.1238 * magnitude + 0.983) * EARTH_RADIUS_KM / WINDOW_SPHERE_KM


@compiled
def _window_us(magnitude: float) -> int:
    log_days = 0.032 * magnitude + 2.7389 if magnitude >= 6.5 else 0.5409 * magnitude - 0.547
    return int(math.pow(10, log_days) * DAY_US)


@compiled
def _claim(
    order: Ints, time_us: Ints, latitude: Floats, longitude: Floats, magnitude: Floats
) -> Flags:
    is_mainshock = np.zeros(len(order), np.bool_)
    claimed = np.zeros(len(order), np.bool_)
    for main in order:
        if claimed[main]:
            continue
        is_mainshock[main] = True
        north, east = latitude[main], longitude[main]
        reach_km, reach_us = _window_km(magnitude[main]), _window_us(magnitude[main])
        first = np.searchsorted(time_us, time_us[main] - reach_us)
        for row in range(first, np.searchsorted(time_us, time_us[main] + reach_us, "right")):
            if abs(latitude[row] - north) * KM_PER_DEGREE <= reach_km and not claimed[row]:
                claimed[row] = distance_km(north, east, latitude[row], longitude[row]) <= reach_km
    return is_mainshock


@compiled
def _extend(
    rows: Ints,
    closes_us: Ints,
    count: int,
    first: int,
    time_us: Ints,
    latitude: Floats,
    longitude: Floats,
    magnitude: Floats,
) -> int:
    """Append the mainshocks from row `first` on to the `count` known; return the new count."""
    if first >= len(time_us):
        return count

    def window(main: int) -> tuple[int, float, float, float, float]:
        row = rows[main]
        size = magnitude[row]
        return closes_us[main], size, _window_km(size), latitude[row], longitude[row]

    recent = np.searchsorted(time_us, time_us[first] - LONGEST_WINDOW_US)
    oldest = int(np.searchsorted(rows[:count], recent))
    windows = [window(main) for main in range(oldest, count) if closes_us[main] >= time_us[first]]
    for row in range(first, len(time_us)):
        for slot in range(len(windows) - 1, -1, -1):
            end_us, size, reach_km, north, east = windows[slot]
            if end_us < time_us[row]:
                windows[slot] = windows[-1]
                windows.pop()
            elif (
                abs(latitude[row] - north) * KM_PER_DEGREE <= reach_km
                and size >= magnitude[row]
                and distance_km(north, east, latitude[row], longitude[row]) <= reach_km
            ):
                break
        else:
            rows[count], closes_us[count] = row, time_us[row] + _window_us(magnitude[row])
            windows.append(window(count))
            count += 1
    return count
