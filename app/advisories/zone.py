"""An earthquake's aftershock zone, and the larger earthquakes that share its sequence."""

import math
from dataclasses import replace

import numpy as np

from app.seismology.area import Circle
from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.declustering import LONGEST_WINDOW_US, window_us
from app.seismology.distances import positions_km
from app.seismology.times import DAY_US

MARGIN_KM = 15.0  # for errors of location, and aftershocks off the fault
MAX_RADIUS_KM = 1000.0
MIN_AFTERSHOCKS = 10  # fewer say little about the zone
OUTLINING_US = 30 * DAY_US  # later events are too mixed with the background to outline it
HELD_SHARE, SPARE = 0.95, 1.25


def reach_km(magnitude: float) -> float:
    """The subsurface rupture length of Wells and Coppersmith (1994), and a margin.

    The epicentre may lie at either end of the rupture, so this is a radius.
    """
    return float(min(10 ** (0.59 * magnitude - 2.44) + MARGIN_KM, MAX_RADIUS_KM))


def zone(event: Catalog, later: Catalog, radius_km: float | None = None) -> Circle:
    """The circle that holds the sequence of `event`, a catalog of one, given the `later` events.

    It starts around the epicentre. Once aftershocks outline it, it is centred on them and holds
    nearly all of them, between three quarters of the first radius and twice it.
    """
    latitude, longitude = float(event.latitude[0]), float(event.longitude[0])
    if radius_km is not None:
        return Circle(latitude, longitude, radius_km)
    reach = reach_km(event.magnitude[0])
    early = later.between(None, int(event.time_us[0]) + OUTLINING_US)
    first = Circle(latitude, longitude, round(reach))
    points = _positions(early)
    from_epicentre = first.distances_km(points)
    if np.count_nonzero(from_epicentre <= reach) < MIN_AFTERSHOCKS:
        return first
    x, y, z = points[from_epicentre <= reach].mean(axis=0)
    north, east = math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))
    centred = Circle(round(north, 3), round(east, 3), reach)
    held = np.quantile(centred.distances_km(points[from_epicentre <= 2 * reach]), HELD_SHARE)
    radius = SPARE * max(held, centred.distances_km(_positions(event))[0])
    radius = min(max(radius, 0.75 * reach), 2 * reach, MAX_RADIUS_KM)
    return replace(centred, radius_km=round(float(radius)))


def successor(event: Catalog, later: Catalog, circle: Circle) -> Catalog:
    """The largest of the larger events that have taken the sequence over; empty if there is none.

    Such an event lies in the zone, or has `event` within its own reach. A sequence lasts for the
    time window of Gardner and Knopoff (1974).
    """
    larger = _larger(later.between(None, event.time_us[0] + window_us(event.magnitude[0])), event)
    inside = circle.contains(larger.latitude, larger.longitude)
    return largest(larger[inside | _reaches(larger, event)])


def predecessor(event: Catalog, catalog: Catalog) -> Catalog:
    """The largest earlier, larger event of which `event` is an aftershock; empty if none."""
    time_us = int(event.time_us[0])
    larger = _larger(catalog.between(time_us - LONGEST_WINDOW_US, time_us), event)
    larger = larger[_reaches(larger, event)]
    windows_us = np.array([window_us(magnitude) for magnitude in larger.magnitude], np.int64)
    return largest(larger[larger.time_us + windows_us > time_us])


def largest(events: Catalog) -> Catalog:
    return events[np.argsort(-events.magnitude, kind="stable")[:1]]


def _larger(events: Catalog, event: Catalog) -> Catalog:
    return events[events.magnitude > event.magnitude[0] + MAGNITUDE_TOLERANCE]


def _reaches(events: Catalog, event: Catalog) -> Flags:
    reaches = np.array([reach_km(magnitude) for magnitude in events.magnitude])
    epicentre = Circle(event.latitude[0], event.longitude[0], 0)
    return epicentre.distances_km(_positions(events)) <= reaches


def _positions(events: Catalog) -> Floats:
    return positions_km(events.latitude, events.longitude)
