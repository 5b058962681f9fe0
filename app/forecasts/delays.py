"""How long a region's reports take to arrive, measured from when the service received them."""

import numpy as np
import sqlalchemy as sa

from app.events.store import revisions
from app.forecasts.region_cache import Region
from app.models.counting import Counting
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US
from app.service import Service

LONGEST_US = 3 * HOUR_US  # a report that comes later is history, and not news
MEMORY_US = 30 * DAY_US
STEP_US = 10 * MINUTE_US  # how often it is measured
SETTLED_US = MINUTE_US  # no write that was stamped so long ago is still under way
ARRIVAL_US = 10 * SECOND_US  # reports within this time came together
FEWEST_ARRIVALS, LATEST_ARRIVALS, MOST_ROWS = 10, 50, 5000


class _Measured(dict[tuple[str, bool], tuple[tuple[int, Counting], int]]):
    """The last result for each region, and for its view of the past."""


def delay_us(service: Service, region: Region, known_us: int) -> int:
    """The median delay of the latest live reports, or 0 while there are too few of them.

    It rests on what had been received by a round time before `known_us`. Revisions are never
    rewritten, so it is the same on every replica and at any later date.
    """
    if service.label == "replay":  # whose clock stands still until the events are in
        return 0
    question = (known_us - SETTLED_US) // STEP_US * STEP_US, region.counting
    kept, key = service.state(_Measured), (region.name, region.known_us is None)
    if key not in kept or kept[key][0] != question:
        kept[key] = question, _measure(service, *question)
    return kept[key][1]


def _measure(service: Service, until_us: int, counting: Counting) -> int:
    c, (_, south, _, north) = revisions.c, counting.area.bounds
    query = sa.select(c.id, c.received_us, c.time_us, c.latitude, c.longitude).where(
        c.time_us.between(until_us - MEMORY_US, until_us),
        c.received_us + 0 < until_us,  # + 0: use the index on time
        c.received_us - c.time_us <= LONGEST_US,
        c.counted,
        c.magnitude + 0 >= counting.lowest_reported,
        c.latitude.between(south, north),
    )
    with service.database.read() as connection:
        latest = query.order_by(c.time_us.desc(), c.sequence).limit(MOST_ROWS)
        rows = connection.execute(latest).all()
    firsts = list({row.id: row for row in sorted(rows, key=lambda row: -row.received_us)}.values())
    # Of the reports that came together only the freshest counts: an import is no measure of delay.
    freshest: dict[int, int] = {}
    for row, is_inside in zip(firsts, counting.area.holds(firsts), strict=True):
        if is_inside:
            arrival, late_us = row.received_us // ARRIVAL_US, row.received_us - row.time_us
            freshest[arrival] = min(freshest.get(arrival, late_us), late_us)
    if len(freshest) < FEWEST_ARRIVALS:
        return 0
    median_us = np.median([freshest[arrival] for arrival in sorted(freshest)[-LATEST_ARRIVALS:]])
    return max(int(median_us // SECOND_US), 0) * SECOND_US
