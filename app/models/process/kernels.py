"""Where a source's events fall: the power law `(1 + (r / d) ** 2) ** -q` of Ogata (1998).

It is taken as a sum of Gaussians, and a kernel is a row of MIXTURES. Each is cut to the region and
scaled to hold all of its source's events there.
"""

import numpy as np

from app.seismology.area import Circle
from app.seismology.arrays import Floats, Ints

SIGMAS_KM: Floats = np.asarray(2.0 ** np.arange(-5, 10))
WIDTHS_KM: Floats = 2 ** np.arange(-6, 8.01, 1 / 6)
TAILS: Floats = 2 ** np.arange(-2.5, 2.51, 1 / 4)  # q - 1
DISTANCES, BEARINGS = 160, 16  # at which the share in a circle is worked out


def _mixtures() -> Floats:
    scaled = (WIDTHS_KM[:, None] / SIGMAS_KM) ** 2 / 2
    weights = scaled ** TAILS[:, None, None] * np.exp(-scaled)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True)).reshape(-1, len(SIGMAS_KM))


MIXTURES = _mixtures()


def nearest_kernels(width_km: Floats, tail: Floats) -> Ints:
    def nearest(values: Floats, levels: Floats) -> Ints:
        return np.sqrt(levels[1:] * levels[:-1]).searchsorted(values)

    return nearest(tail, TAILS) * len(WIDTHS_KM) + nearest(width_km, WIDTHS_KM)


def densities(kernels: Ints, distances_km: Floats) -> Floats:
    """Per square kilometre, before the cut to the region."""
    variances = 2 * SIGMAS_KM**2
    gaussians = np.exp(-(distances_km[..., None] ** 2) / variances) / (np.pi * variances)
    return np.asarray((MIXTURES[kernels] * gaussians).sum(axis=-1))


def shares_in_circle(circle: Circle, position_km: Floats, kernels: Ints) -> Floats:
    """`(events, 2)`: how much of each kernel lies in the circle, before the cut to the region."""
    radius_km = circle.radius_km
    unit_km = min(radius_km / 50, 0.2)  # distances are tabulated finely near the rim
    nearest, furthest = np.arcsinh(np.array([-radius_km, 6 * SIGMAS_KM[-1]]) / unit_km)
    distance = (radius_km + unit_km * np.sinh(np.linspace(nearest, furthest, DISTANCES)))[:, None]
    # From the source, each bearing enters the circle at one distance and leaves it at another.
    view = np.where(distance > radius_km, np.arcsin(radius_km / distance.clip(radius_km)), np.pi)
    bearing = view * (np.arange(BEARINGS) + 0.5) / BEARINGS
    middle = distance * np.cos(bearing)
    half = np.sqrt(np.maximum(radius_km**2 - (distance * np.sin(bearing)) ** 2, 0))
    beyond = [
        np.exp(-np.minimum((reach / SIGMAS_KM[:, None, None]) ** 2 / 2, 50)).mean(axis=2)
        for reach in (np.maximum(middle - half, 0), middle + half)
    ]
    table = (MIXTURES @ ((beyond[0] - beyond[1]) * view.T / np.pi)).ravel()

    places = np.arcsinh((circle.distances_km(position_km) - radius_km) / unit_km)
    places = ((places - nearest) / (furthest - nearest) * (DISTANCES - 1)).clip(0, DISTANCES - 1)
    below = np.minimum(places.astype(np.int64), DISTANCES - 2)[:, None]
    cells = kernels * DISTANCES + below
    lower = table.take(cells)
    return np.asarray(lower + (places[:, None] - below) * (table.take(cells + 1) - lower))
