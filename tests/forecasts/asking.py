"""Asking a service for forecasts, and sequences to ask about."""

import numpy as np

from app.formats.event import Event, events_of
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, MINUTE_US
from tests.service import NOW_US

NORCIA_CIRCLE = {"latitude": 42.8, "longitude": 13.1, "radius_km": 40}


def forecast(client, **query):
    answer = client.get("/v1/forecast", params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def column(answer, name):
    return {row["magnitude"]: row[name] for row in answer["probabilities"]}


def chances(answer):
    return column(answer, "probability")


def mainshock(magnitude=6.0, minutes_ago=20, latitude=42.8, longitude=13.1, id="main", **more):
    time_us = NOW_US - round(minutes_ago * MINUTE_US)
    return Event(id, time_us, latitude, longitude, more.pop("depth_km", 9.0), magnitude, **more)


def cluster(count, start_us, end_us, latitude, longitude, *, mc=1.5, km=2.0, seed=0, prefix="c"):
    """Events at an even rate, whose magnitudes are the quantiles of a b-value of 1."""
    rng = np.random.default_rng(seed)
    magnitudes = np.round(mc - 0.05 - np.log10((np.arange(count) + 0.5) / count), 1)
    north, east = rng.normal(0, km / 111, (2, count)).round(4)
    east = (longitude + east + 180) % 360 - 180
    times_us = rng.integers(start_us, end_us, count)
    depths_km = np.full(count, 3.0)
    return events_of(Catalog.of(times_us, latitude + north, east, depths_km, magnitudes), prefix)


def swarm(count, latitude, longitude):
    """Of four days up to now. One in a hundred reaches M3.5."""
    return cluster(count, NOW_US - 4 * DAY_US, NOW_US, latitude, longitude, prefix="swarm")
