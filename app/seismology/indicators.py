"""The state of a region in plain units: what the rules and the model tree read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.declustering import KnownMainshocks
from app.seismology.magnitudes import b_positive, b_value
from app.seismology.splicing import ALL_NEW, Spliced, Unchanged
from app.seismology.times import DAY_US, HOUR_US, WEEK_US

WINDOWS_US = (HOUR_US, 6 * HOUR_US, DAY_US, WEEK_US)
B_EVENTS = 100
B_MAINSHOCKS = 50  # as Martínez-Álvarez and others use


class Indicator(NamedTuple):
    name: str
    label: str
    unit: str
    needs: str = ""  # why it can be unknown


_AN_EVENT = "needs an earlier event at or above Mc"
_IN_WINDOW = "no event reached Mc in that window"
_A_SAMPLE = "needs {} at or above Mc, with a spread of magnitudes"
_B_SAMPLE = _A_SAMPLE.format(f"{B_EVENTS} events")

INDICATORS = (
    Indicator("events_1h", "events in the last hour", "events"),
    Indicator("events_6h", "events in the last 6 hours", "events"),
    Indicator("events_24h", "events in the last 24 hours", "events"),
    Indicator("events_7d", "events in the last 7 days", "events"),
    Indicator("largest_1h", "largest event of the last hour", "magnitude", _IN_WINDOW),
    Indicator("largest_6h", "largest event of the last 6 hours", "magnitude", _IN_WINDOW),
    Indicator("largest_24h", "largest event of the last 24 hours", "magnitude", _IN_WINDOW),
    Indicator("largest_7d", "largest event of the last 7 days", "magnitude", _IN_WINDOW),
    Indicator("hours_since_event", "time since the last event", "hours", _AN_EVENT),
    Indicator("b_value", f"b-value of the last {B_EVENTS} events", "", _B_SAMPLE),
    Indicator("b_error", "standard error of the b-value", "", _B_SAMPLE),
    Indicator("b_positive", f"b-positive of the last {B_EVENTS} events", "", _B_SAMPLE),
    Indicator(
        "b_change",
        f"change of the b-value over the last {B_EVENTS} events",
        "",
        _A_SAMPLE.format(f"{2 * B_EVENTS} events"),
    ),
    Indicator("days_since_mainshock", "time since the last mainshock", "days", _AN_EVENT),
    Indicator(
        "mainshock_b_change",
        "change of the b-value at the last mainshock",
        "",
        _A_SAMPLE.format(f"{B_MAINSHOCKS + 1} mainshocks"),
    ),
    Indicator("mainshock_magnitude", "last mainshock", "magnitude", _AN_EVENT),
)
NAMES = tuple(indicator.name for indicator in INDICATORS)


def named(values: Floats) -> dict[str, float]:
    """One row of `Indicators.at`, by name."""
    return dict(zip(NAMES, values.tolist(), strict=True))


class Indicators:
    """INDICATORS at any time, for a catalog that is already cut to an area and to Mc."""

    def __init__(self, *, mc: float, bin_width: float) -> None:
        self._mc, self._bin_width = float(mc), float(bin_width)
        self._previous_larger = Spliced[Ints](np.zeros(0, np.int64))
        self.catalog = Catalog.of()
        self.mainshocks = KnownMainshocks()

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        self.catalog, head = catalog, unchanged.head
        self.mainshocks.update(catalog, unchanged)
        self._previous_larger.replace(Unchanged(head, 0), np.empty(len(catalog) - head, np.int64))
        _link_to_larger(self._previous_larger.values, catalog.magnitude, head)

    def at(self, starts_us: ArrayLike) -> Floats:
        """Values `(starts, indicators)` from the events strictly before each start.

        Unknown is NaN: the largest event of an empty window, or a b-value of too few events.
        """
        return _values(
            np.atleast_1d(np.asarray(starts_us, np.int64)),
            self.catalog.time_us,
            self.catalog.magnitude,
            self._previous_larger.values,
            self.mainshocks.rows,
            self._mc,
            self._bin_width,
        )


@compiled
def _link_to_larger(previous_larger: Ints, magnitude: Floats, first: int) -> None:
    """Link each event to the latest larger one before it, or to -1.

    A window's largest event is then a few links from its last, however many it holds.
    """
    for row in range(first, len(magnitude)):
        larger = row - 1
        while larger >= 0 and magnitude[larger] <= magnitude[row]:
            larger = previous_larger[larger]
        previous_larger[row] = larger


@compiled
def _values(
    starts_us: Ints,
    time_us: Ints,
    magnitude: Floats,
    previous_larger: Ints,
    mainshocks: Ints,
    mc: float,
    bin_width: float,
) -> Floats:
    """Columns are numbered in the order of INDICATORS."""
    values = np.full((len(starts_us), len(NAMES)), np.nan)
    last_seen = -1
    for at, start_us in enumerate(starts_us):
        row, seen = values[at], int(np.searchsorted(time_us, start_us))
        mains = mainshocks[: np.searchsorted(mainshocks, seen)]
        if seen == last_seen:  # b-values change only with an event
            row[9:15] = values[at - 1, 9:15]
        else:
            if seen >= B_EVENTS:
                recent = magnitude[seen - B_EVENTS : seen]
                row[9], row[10] = b_value(recent, mc, bin_width)
                row[11] = b_positive(recent, mc, bin_width)[0]
            if seen >= 2 * B_EVENTS:
                earlier = magnitude[seen - 2 * B_EVENTS : seen - B_EVENTS]
                row[12] = row[9] - b_value(earlier, mc, bin_width)[0]
            if len(mains) > B_MAINSHOCKS:
                sizes = magnitude[mains[-B_MAINSHOCKS - 1 :]]
                before = b_value(sizes[:-1], mc, bin_width)[0]
                row[14] = b_value(sizes[1:], mc, bin_width)[0] - before
        last_seen, largest = seen, seen - 1
        for window, window_us in enumerate(WINDOWS_US):
            first = np.searchsorted(time_us, start_us - window_us)
            row[window] = seen - first
            if first < seen:
                while previous_larger[largest] >= first:
                    largest = previous_larger[largest]
                row[4 + window] = magnitude[largest]
        if seen:
            row[8] = (start_us - time_us[seen - 1]) / HOUR_US
            row[13] = (start_us - time_us[mains[-1]]) / DAY_US
            row[15] = magnitude[mains[-1]]
    return values
