"""Which reports of one source are the same earthquake, where one of the two came without an id.

Two rows of one file or request are always two events, and so are two ids of one source.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from app.formats.event import Event, is_derived
from app.formats.event_types import is_void
from app.seismology.distances import distance_km
from app.seismology.times import MINUTE_US, SECOND_US

# How far a relocation may move an event of up to M3. The limits grow to four times that at M6.
GAP_US = SECOND_US
DISTANCE_KM = 10.0
MAX_GROWTH = 4
MAGNITUDE_GAP = 1.0
REACH_US = MINUTE_US  # a time may also have been cut to the minute
SAME_PLACE_KM = 1.0  # coordinates may have been rounded to two decimals
MAX_NEIGHBOURS = 30  # that a report is compared with
_TIME_STEPS_US = (MINUTE_US, SECOND_US, 100_000, 10_000, 1000)


def is_unnamed(event: Event) -> bool:
    return is_derived(event.id) and all(map(is_derived, event.aliases))


def same_earthquakes(new: Sequence[Event], known: Sequence[Event]) -> dict[str, Event]:
    """By a new report's id, the known one that it repeats or revises. Closest pairs go first."""
    found: dict[str, Event] = {}
    taken = set()
    for _, report, other in sorted(_close_pairs(new, known), key=lambda pair: pair[0]):
        if report.id not in found and other.id not in taken:
            found[report.id] = other
            taken.add(other.id)
    return found


def completed(report: Event, known: Event) -> Event:
    """A report without an id, with what it lacks and an earlier one of the same event told."""
    depth_km = known.depth_km if report.depth_km is None else report.depth_km
    magnitude = known.magnitude if report.magnitude is None else report.magnitude
    is_copy = (report.latitude, report.longitude, depth_km, magnitude) == known[2:6]
    scale = known.magnitude_type if magnitude == known.magnitude else None
    return report._replace(
        time_us=known.time_us if is_copy and _is_cut(report, known) else report.time_us,
        depth_km=depth_km,
        magnitude=magnitude,
        magnitude_type=report.magnitude_type or scale,
        event_type=report.event_type or known.event_type,
        place=report.place or known.place,
    )


def merged(report: Event, known: Event) -> Event:
    """The later of two reports of one event under both their ids, its source's own first."""
    names = {report.id, known.id, *report.aliases, *known.aliases}
    if is_unnamed(report):
        report = completed(report, known)._replace(id=known.id)
    return report._replace(aliases=tuple(sorted(names - {report.id})))


def _close_pairs(
    new: Sequence[Event], known: Sequence[Event]
) -> Iterator[tuple[float, Event, Event]]:
    known = sorted(known, key=lambda event: event.time_us)
    times = [event.time_us for event in known]
    unnamed = [*map(is_unnamed, known)]
    on_the_minute = defaultdict(list)
    for i, time_us in enumerate(times):
        if time_us % MINUTE_US == 0:
            on_the_minute[time_us // MINUTE_US].append(i)
    for report in new:
        minute, rest_us = divmod(report.time_us, MINUTE_US)
        reach_us = MAX_GROWTH * GAP_US if rest_us else REACH_US
        first, end = (bisect_left(times, report.time_us + way) for way in (-reach_us, reach_us))
        near = {*range(first, end)[:MAX_NEIGHBOURS]}
        for whole in (minute, minute + 1) if on_the_minute else ():
            near.update(on_the_minute.get(whole, ())[:MAX_NEIGHBOURS])
        has_no_id = bool(near) and is_unnamed(report)
        for i in sorted(near):
            if (has_no_id or unnamed[i]) and (apart := _separation(report, known[i])) is not None:
                yield apart, report, known[i]


def _separation(one: Event, other: Event) -> float | None:
    """Distance in time, place and magnitude together; None if they are two events."""
    agencies = {((e.source or "").casefold(), is_void(e.event_type)) for e in (one, other)}
    if len(agencies) > 1:
        return None
    if one[1:6] == other[1:6]:
        return 0.0
    sizes = [m for m in (one.magnitude, other.magnitude) if m is not None] or [0.0]
    growth = min(max(max(sizes) - 2, 1), MAX_GROWTH)
    gap_us, size_gap = abs(one.time_us - other.time_us), max(sizes) - min(sizes)
    km = distance_km(one.latitude, one.longitude, other.latitude, other.longitude)
    if km < SAME_PLACE_KM and (_is_cut(one, other) or _is_cut(other, one)):
        if size_gap < 0.051:  # one is the other, rounded
            return km / DISTANCE_KM + size_gap + gap_us / REACH_US / 100
        if gap_us == 0:  # only its magnitude was mistyped or revised
            return size_gap
    is_repeater = growth == 1 and one[2:6] == other[2:6]  # small events may share a nominal place
    apart = gap_us / GAP_US / growth, km / DISTANCE_KM / growth, size_gap / MAGNITUDE_GAP
    return math.hypot(*apart) if max(apart) < 1 and not is_repeater else None


def _is_cut(rough: Event, exact: Event) -> bool:
    """Whether the one's time is the other's, cut or rounded to fewer digits."""
    step_us = next((step for step in _TIME_STEPS_US if rough.time_us % step == 0), 1)
    lost_us = exact.time_us - rough.time_us
    return -step_us / 2 <= lost_us < step_us
