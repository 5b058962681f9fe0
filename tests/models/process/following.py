"""The shipped pretrained process, following a catalog."""

from functools import cache

import numpy as np

from app.models.bundle import find_bundle
from app.seismology.times import DAY_US, MINUTE_US
from app.seismology.windows import Window
from tests.catalogs import APENNINES, START_US, events, simulated

END_US = START_US + 400 * DAY_US
MAGNITUDES = np.array([1.5, 2.0, 3.0, 3.2, 4.0, 5.0])


@cache
def process(model="lstm"):
    return find_bundle("pretrained").processes[model]


@cache
def quiet():
    return simulated(400)


@cache
def shaken():
    """Ends twenty minutes before END_US with an M5.5, none of whose aftershocks is known."""
    return quiet() + events(END_US - 20 * MINUTE_US, 5.5)


def following(catalog, area=APENNINES, model="lstm", mc=1.5):
    tracker = process(model).follow(area, mc, 0.1)
    tracker.update(catalog)
    return tracker


def forecast(catalog, hours=24, at_us=END_US, **region):
    return following(catalog, **region).forecast(Window(at_us, hours))
