"""A region's area, Mc and rounding of magnitudes, as far as they are not given."""

import numpy as np

from app.errors import InvalidInput
from app.models.counting import Counting
from app.seismology import magnitudes
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import to_datetime

RECENT_EVENTS = 200  # at least, for Mc and the rounding


def find_counting(
    catalog: Catalog, until_us: int | None, *, mc: float | None, area: Area | None
) -> Counting:
    """From the events before `until_us`. Their later half shows the network as it is now."""

    def recent(events: Catalog) -> Catalog:
        return events[-max(len(events) // 2, RECENT_EVENTS) :]

    catalog = catalog.between(None, until_us)
    catalog = catalog.inside(area) if area else catalog
    if mc is None and len(catalog):
        mc = magnitudes.round_completeness(recent(catalog).magnitude)
        # A handful of events can put the estimate above them all.
        mc = mc if len(catalog.reaching(mc)) else float(np.floor(10 * catalog.magnitude.min()) / 10)
    if mc is None or not len(catalog := catalog.reaching(mc)):
        where = " in the area" if area else ""
        when = "" if until_us is None else f" before {to_datetime(until_us):%Y-%m-%d}"
        size = "has a magnitude" if mc is None else f"reaches M{mc:g}"
        raise InvalidInput(f"no event{where}{when} {size}.")
    # An outline needs two points, even if they are the same.
    area = area or Area.around(catalog.latitude.repeat(2), catalog.longitude.repeat(2))
    width = magnitudes.bin_width(recent(catalog).magnitude)
    return Counting(outline=area.outline, mc=mc, bin_width=width)
