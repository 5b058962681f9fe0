"""Distances between epicentres on a spherical Earth."""

import math

import numpy as np

from app.seismology.arrays import Floats
from app.seismology.compiled import compiled

EARTH_RADIUS_KM = 6371.0
KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)


@compiled
def distance_km(
    latitude: float, longitude: float, other_latitude: float, other_longitude: float
) -> float:
    """Great-circle distance, by the haversine formula."""
    north, other_north = math.radians(latitude), math.radians(other_latitude)
    across = math.sin(math.radians(other_longitude - longitude) / 2) ** 2
    half = math.sin((other_north - north) / 2) ** 2
    half += math.cos(north) * math.cos(other_north) * across
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(half, 1.0)))


def rupture_km(magnitude: float) -> float:
    """The surface rupture length of Wells and Coppersmith (1994)."""
    return float(10 ** (0.69 * magnitude - 3.22))


def positions_km(latitude: Floats, longitude: Floats) -> Floats:
    """Earth-centred coordinates, `(events, 3)`, for loops that compare many pairs.

    The straight line between two of them is within 0.1% of `distance_km` up to 1,000 km.
    """
    north, east = np.radians(latitude), np.radians(longitude)
    ring = np.cos(north)
    unit = np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])
    return np.asarray(EARTH_RADIUS_KM * unit)
