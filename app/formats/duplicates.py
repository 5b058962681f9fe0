"""Which reports by different agencies describe the same earthquake."""

import math
from collections.abc import Iterable, Iterator

from app.formats.event import Event
from app.formats.event_types import is_void
from app.seismology.distances import distance_km
from app.seismology.times import SECOND_US

# How far two reports of an M6 or larger event may lie apart. The limits shrink with the magnitude,
# to half at M3: small events are located by nearby stations, and follow each other closely.
MAX_GAP_US = 16 * SECOND_US
MAX_DISTANCE_KM = 100.0
MAX_MAGNITUDE_GAP = 1.5
MAX_NEIGHBOURS = 100  # later reports that each one is compared with

RELAYS = {"usgs": 1, "emsc": 2}  # worldwide catalogs give way to a regional network


def duplicates(reports: Iterable[Event]) -> dict[str, str]:
    """The id of each report that repeats another, with the id of the report that counts.

    The closest pairs are joined first, and an earthquake never takes two reports of one source.
    Reports with no source are one source, and tests and the like match none.
    The order of `reports` does not matter.
    """
    reports = (report for report in reports if not is_void(report.event_type))
    ordered = sorted(reports, key=lambda report: (report.time_us, report.id))
    if len({_agency(report) for report in ordered}) < 2:
        return {}
    groups: dict[int, set[int]] = {}
    for _, one, other in sorted(_close_pairs(ordered)):
        joined = groups.get(one, {one}) | groups.get(other, {other})
        if len({_agency(ordered[member]) for member in joined}) == len(joined):
            groups.update(dict.fromkeys(joined, joined))
    counted = {
        member: min((ordered[peer] for peer in group), key=_precedence).id
        for member, group in groups.items()
    }
    return {ordered[member].id: id for member, id in counted.items() if ordered[member].id != id}


def _close_pairs(ordered: list[Event]) -> Iterator[tuple[float, int, int]]:
    for first, one in enumerate(ordered):
        for second in range(first + 1, min(first + 1 + MAX_NEIGHBOURS, len(ordered))):
            other = ordered[second]
            if other.time_us - one.time_us > MAX_GAP_US:
                break
            if _agency(one) != _agency(other) and (apart := _separation(one, other)) <= 1:
                yield apart, first, second


def _separation(one: Event, other: Event) -> float:
    """Distance in time, place and magnitude together; 1 is the limit."""
    sizes = [m for m in (one.magnitude, other.magnitude) if m is not None] or [0.0]
    apart = math.hypot(
        (other.time_us - one.time_us) / MAX_GAP_US,
        distance_km(one.latitude, one.longitude, other.latitude, other.longitude) / MAX_DISTANCE_KM,
        (max(sizes) - min(sizes)) / MAX_MAGNITUDE_GAP,
    )
    return apart / min(max(*sizes, 3) / 6, 1)


def _agency(report: Event) -> str:
    return (report.source or "").casefold()


def _precedence(report: Event) -> tuple[bool, int, str]:
    return report.magnitude is None, RELAYS.get(_agency(report), 0), _agency(report)
