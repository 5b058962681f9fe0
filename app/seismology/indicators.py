"""The state of a region in plain units: what the rules and the model tree read."""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.declustering import KnownMainshocks
from app.seismology.magnitudes import b_positive, b_value
from app.seismology.sequences import MostActive, most_active, omori_index
from app.seismology.splicing import ALL_NEW, Spliced, Unchanged
from app.seismology.times import DAY_US, HOUR_US, WEEK_US

WINDOWS_US = {"1h": HOUR_US, "6h": 6 * HOUR_US, "24h": DAY_US, "7d": WEEK_US}
B_EVENTS = 100
USUAL_EVENTS = 1000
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
_MEAN_SAMPLE = f"needs {B_EVENTS} events at or above Mc"
_A_SEQUENCE = "no event reached Mc in the last 30 days"
_THREE_EVENTS = "the most active sequence had under three events in that window"
IN_SEQUENCE = " in the most active sequence"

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
    Indicator("sequence_magnitude", f"mainshock{IN_SEQUENCE}", "magnitude", _A_SEQUENCE),
    Indicator("sequence_hours", f"time since the mainshock{IN_SEQUENCE}", "hours", _A_SEQUENCE),
    Indicator("sequence_events_1h", f"events of the last hour{IN_SEQUENCE}", "events"),
    Indicator("sequence_events_6h", f"events of the last 6 hours{IN_SEQUENCE}", "events"),
    Indicator(
        "sequence_largest_1h",
        f"largest event of the last hour{IN_SEQUENCE}",
        "magnitude",
        "the most active sequence had no event in that window",
    ),
    Indicator(
        "sequence_third_1h",
        f"third largest event of the last hour{IN_SEQUENCE}",
        "magnitude",
        _THREE_EVENTS,
    ),
    Indicator(
        "sequence_third_6h",
        f"third largest event of the last 6 hours{IN_SEQUENCE}",
        "magnitude",
        _THREE_EVENTS,
    ),
    Indicator("omori_index", "aftershock index", ""),
    Indicator(
        "recent_magnitude",
        f"mean magnitude of the last {B_EVENTS} events",
        "magnitude",
        _MEAN_SAMPLE,
    ),
    Indicator(
        "usual_magnitude",
        f"mean magnitude of the last {USUAL_EVENTS:,} events",
        "magnitude",
        _MEAN_SAMPLE,
    ),
)
BY_NAME = {indicator.name: indicator for indicator in INDICATORS}
NAMES = tuple(BY_NAME)
MAGNITUDES = frozenset(name for name in NAMES if BY_NAME[name].unit == "magnitude")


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

    @classmethod
    def of(cls, catalog: Catalog, *, mc: float, bin_width: float) -> Self:
        indicators = cls(mc=mc, bin_width=bin_width)
        indicators.update(catalog)
        return indicators

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        self.catalog, head = catalog, unchanged.head
        self.mainshocks.update(catalog, unchanged)
        self._previous_larger.replace(Unchanged(head, 0), np.empty(len(catalog) - head, np.int64))
        _link_to_larger(self._previous_larger.values, catalog.magnitude, head)

    def at(self, starts_us: ArrayLike) -> Floats:
        """All `columns` side by side, `(starts, indicators)`."""
        return np.array(list(self.columns(starts_us).values())).T

    def columns(self, starts_us: ArrayLike, names: Collection[str] = NAMES) -> dict[str, Floats]:
        """The named indicators, from the events strictly before each start.

        Unknown is NaN: the largest event of an empty window, or a b-value of too few events.
        """
        starts_us = np.atleast_1d(np.asarray(starts_us, np.int64))
        catalog, links, wanted = self.catalog, self._previous_larger.values, set(names)
        time_us, magnitude = catalog.time_us, catalog.magnitude
        events, scale = (starts_us, time_us, magnitude), (self._mc, self._bin_width)
        found: dict[str, Floats] = {}
        for suffix, window_us in WINDOWS_US.items():
            if wanted.intersection(pair := (f"events_{suffix}", f"largest_{suffix}")):
                found.update(zip(pair, _in_window(*events, links, window_us), strict=True))
        if wanted.intersection(_Latest._fields):
            found |= _latest(*events, *scale)._asdict()
        if wanted.intersection(_Mainshock._fields):
            found |= _mainshock(*events, self.mainshocks.rows, *scale)._asdict()
        if wanted.intersection(MostActive._fields):
            places = catalog.latitude, catalog.longitude
            found |= most_active(starts_us, time_us, *places, magnitude, links)._asdict()
        if "omori_index" in wanted:
            found["omori_index"] = omori_index(*events, self._mc)
        return {name: found[name] for name in names}


class _Latest(NamedTuple):
    hours_since_event: Floats
    b_value: Floats
    b_error: Floats
    b_positive: Floats
    b_change: Floats
    recent_magnitude: Floats
    usual_magnitude: Floats


class _Mainshock(NamedTuple):
    days_since_mainshock: Floats
    mainshock_b_change: Floats
    mainshock_magnitude: Floats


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
def _in_window(
    starts_us: Ints, time_us: Ints, magnitude: Floats, previous_larger: Ints, window_us: int
) -> tuple[Floats, Floats]:
    """The number of events in the window before each start, and their largest magnitude."""
    counts, largest = np.zeros(len(starts_us)), np.full(len(starts_us), np.nan)
    for at, start_us in enumerate(starts_us):
        first = np.searchsorted(time_us, start_us - window_us)
        row = np.searchsorted(time_us, start_us) - 1
        if first <= row:
            counts[at] = row + 1 - first
            while previous_larger[row] >= first:
                row = previous_larger[row]
            largest[at] = magnitude[row]
    return counts, largest


@compiled
def _latest(
    starts_us: Ints, time_us: Ints, magnitude: Floats, mc: float, bin_width: float
) -> _Latest:
    found = _Latest(
        hours_since_event=np.full(len(starts_us), np.nan),
        b_value=np.full(len(starts_us), np.nan),
        b_error=np.full(len(starts_us), np.nan),
        b_positive=np.full(len(starts_us), np.nan),
        b_change=np.full(len(starts_us), np.nan),
        recent_magnitude=np.full(len(starts_us), np.nan),
        usual_magnitude=np.full(len(starts_us), np.nan),
    )
    last_seen = 0
    for at, start_us in enumerate(starts_us):
        seen = int(np.searchsorted(time_us, start_us))
        if at and seen == last_seen:  # all but the time change only with an event
            for column in found:
                column[at] = column[at - 1]
        elif seen >= B_EVENTS:
            recent = magnitude[seen - B_EVENTS : seen]
            found.b_value[at], found.b_error[at] = b_value(recent, mc, bin_width)
            found.b_positive[at] = b_positive(recent, mc, bin_width)[0]
            found.recent_magnitude[at] = recent.mean()
            found.usual_magnitude[at] = magnitude[max(seen - USUAL_EVENTS, 0) : seen].mean()
            if seen >= 2 * B_EVENTS:
                earlier = magnitude[seen - 2 * B_EVENTS : seen - B_EVENTS]
                found.b_change[at] = found.b_value[at] - b_value(earlier, mc, bin_width)[0]
        if seen:
            found.hours_since_event[at] = (start_us - time_us[seen - 1]) / HOUR_US
        last_seen = seen
    return found


@compiled
def _mainshock(
    starts_us: Ints, time_us: Ints, magnitude: Floats, mainshocks: Ints, mc: float, bin_width: float
) -> _Mainshock:
    found = _Mainshock(
        days_since_mainshock=np.full(len(starts_us), np.nan),
        mainshock_b_change=np.full(len(starts_us), np.nan),
        mainshock_magnitude=np.full(len(starts_us), np.nan),
    )
    last_count, change = 0, np.nan
    for at, start_us in enumerate(starts_us):
        count = int(np.searchsorted(mainshocks, np.searchsorted(time_us, start_us)))
        if count > B_MAINSHOCKS:
            if count != last_count:
                sizes = magnitude[mainshocks[count - B_MAINSHOCKS - 1 : count]]
                before = b_value(sizes[:-1], mc, bin_width)[0]
                last_count, change = count, b_value(sizes[1:], mc, bin_width)[0] - before
            found.mainshock_b_change[at] = change
        if count:
            found.days_since_mainshock[at] = (start_us - time_us[mainshocks[count - 1]]) / DAY_US
            found.mainshock_magnitude[at] = magnitude[mainshocks[count - 1]]
    return found
