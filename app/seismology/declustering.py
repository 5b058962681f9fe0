"""Mainshocks, by the space and time windows of Gardner and Knopoff (1974)."""

import math

import numpy as np

from app.seismology.arrays import Flags, Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.distances import EARTH_RADIUS_KM, KM_PER_DEGREE, distance_km
from app.seismology.splicing import ALL_NEW, Spliced, Unchanged
from app.seismology.times import DAY_US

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
        self._rows = Spliced[Ints](np.zeros(0, np.int64))
        self._closes_us = Spliced[Ints](np.zeros(0, np.int64))
        self._events = 0

    @property
    def rows(self) -> Ints:
        """The mainshocks' positions in the catalog."""
        return self._rows.values

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        before, after = unchanged.changed(self._events), unchanged.changed(len(catalog))
        kept, later = self.rows.searchsorted([before.start, before.stop]).tolist()
        self.rows[later:] += len(catalog) - self._events
        self._events = len(catalog)
        events = catalog.time_us, catalog.latitude, catalog.longitude, catalog.magnitude
        known = self.rows, self._closes_us.values, kept, later
        rows, closes_us, later = _redecide(*known, after.start, after.stop, *events)
        standing = Unchanged(kept, len(self.rows) - later)
        self._rows.replace(standing, rows)
        self._closes_us.replace(standing, closes_us)


@compiled
def window_km(magnitude: float) -> float:
    return math.pow(10, 0.1238 * magnitude + 0.983) * EARTH_RADIUS_KM / WINDOW_SPHERE_KM


@compiled
def window_us(magnitude: float) -> int:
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
        reach_km, reach_us = window_km(magnitude[main]), window_us(magnitude[main])
        first = np.searchsorted(time_us, time_us[main] - reach_us)
        for row in range(first, np.searchsorted(time_us, time_us[main] + reach_us, "right")):
            if abs(latitude[row] - north) * KM_PER_DEGREE <= reach_km and not claimed[row]:
                claimed[row] = distance_km(north, east, latitude[row], longitude[row]) <= reach_km
    return is_mainshock


@compiled
def _redecide(
    rows: Ints,
    closes_us: Ints,
    kept: int,
    later: int,
    first: int,
    end: int,
    time_us: Ints,
    latitude: Floats,
    longitude: Floats,
    magnitude: Floats,
) -> tuple[Ints, Ints, int]:
    """Find the mainshocks among the new events `[first, end)`, and on until none can differ.

    Of the known mainshocks, `kept` precede the new events, and those from `later` on follow them.
    Gives the rows and closing times of those found, and the first known one that still stands.
    """
    found, count = np.empty((2, len(time_us) - first), np.int64), 0
    if first == len(time_us):
        return found[0], found[1], later

    def window(row: int, close_us: int) -> tuple[int, float, float, float, float]:
        size = magnitude[row]
        return close_us, size, window_km(size), latitude[row], longitude[row]

    now_us = time_us[first]
    oldest = np.searchsorted(rows[:kept], np.searchsorted(time_us, now_us - LONGEST_WINDOW_US))
    windows = [window(rows[k], closes_us[k]) for k in range(oldest, kept) if closes_us[k] >= now_us]
    # Once every window that came or went has closed, the rest is as it was.
    unsettled_us = closes_us[kept:later].max() if kept < later else now_us - 1
    for row in range(first, len(time_us)):
        if row >= end and time_us[row] > unsettled_us:
            break
        is_main = not _is_claimed(
            windows, time_us[row], latitude[row], longitude[row], magnitude[row]
        )
        was_main = later < len(rows) and rows[later] == row
        later += was_main
        if is_main or was_main:
            close_us = time_us[row] + window_us(magnitude[row])
            if is_main != was_main:
                unsettled_us = max(unsettled_us, close_us)
            if is_main:
                found[0, count], found[1, count] = row, close_us
                windows.append(window(row, close_us))
                count += 1
    return found[0, :count], found[1, :count], later


@compiled
def _is_claimed(
    windows: list[tuple[int, float, float, float, float]],
    time_us: int,
    latitude: float,
    longitude: float,
    magnitude: float,
) -> bool:
    """Whether an event falls in one of `windows`. Those found to have closed are dropped."""
    for slot in range(len(windows) - 1, -1, -1):
        close_us, size, reach_km, north, east = windows[slot]
        if close_us < time_us:
            windows[slot] = windows[-1]
            windows.pop()
        elif (
            abs(latitude - north) * KM_PER_DEGREE <= reach_km
            and size >= magnitude
            and distance_km(north, east, latitude, longitude) <= reach_km
        ):
            return True
    return False
