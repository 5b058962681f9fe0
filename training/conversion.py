"""Measure how an agency's magnitudes differ from those of the catalog that is being fitted."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.optimize import least_squares

from app.errors import InvalidInput
from app.formats.duplicates import duplicates
from app.formats.event import Event, events_of
from app.models.conversion import Conversion, Line
from app.seismology.arrays import Floats
from app.seismology.catalog import Catalog

MIN_PAIRS = 50
MIN_RANGE = 1.0  # over fewer magnitude units a slope is noise, and only the offset is fitted
OUTLIER_SCALE = 0.05


def measure_conversion(
    catalog: Catalog, other: Iterable[Event], *, mc: float, bin_width: float
) -> Conversion:
    """Fit a line for each magnitude type of `other`, on the earthquakes it shares with `catalog`.

    `catalog` holds the fitted events alone, so that nothing later is learned from.
    """
    theirs = {f"theirs {e.id}": e for e in other if e.magnitude_type and e.magnitude is not None}
    ours = {event.id: event for event in events_of(catalog, "ours ")}
    reports = [*ours.values(), *(e._replace(id=id, source="theirs") for id, e in theirs.items())]
    shared = [(theirs[repeat], ours[id]) for repeat, id in duplicates(reports).items()]

    by_type = defaultdict(list)
    for their, our in shared:
        by_type[str(their.magnitude_type).casefold()].append((their, our))
    groups = sorted((g for g in by_type.values() if len(g) >= MIN_PAIRS), key=len, reverse=True)
    if not groups:
        raise InvalidInput(
            f"the two catalogs share {len(shared)} earthquakes with a magnitude type in the fitted "
            f"span; a conversion needs {MIN_PAIRS} of one type."
        )
    magnitudes = [np.array([(t.magnitude, o.magnitude) for t, o in g]).T for g in groups]
    lines = [
        _line(str(group[0][0].magnitude_type), *pairs)
        for group, pairs in zip(groups, magnitudes, strict=True)
    ]
    half_step = np.diff(np.unique(magnitudes[0][0])[:2]).sum() / 2
    pivot = round(lines[0].intercept + lines[0].slope * (lines[0].lowest - half_step), 4)
    agency = Counter(their.source for their, _ in shared).most_common(1)[0][0]
    return Conversion(
        agency=agency and agency.casefold(),
        lines=tuple(lines),
        edge=mc - bin_width / 2,
        pivot=pivot,
        count_ratio=len(catalog) / len(catalog.reaching(pivot)),
    )


def _line(magnitude_type: str, theirs: Floats, ours: Floats) -> Line:
    """Robust regression of the difference on their magnitude, which is the one known in service."""
    difference, centre = ours - theirs, theirs.mean()
    lever = (theirs - centre) * (np.ptp(theirs) >= MIN_RANGE)
    fitted = least_squares(
        lambda p: p[0] + p[1] * lever - difference, (0, 0), loss="soft_l1", f_scale=OUTLIER_SCALE
    )
    offset, tilt = fitted.x
    return Line(
        magnitude_type=magnitude_type,
        intercept=round(offset - tilt * centre, 4),
        slope=round(1 + tilt, 4),
        lowest=theirs.min(),
        highest=theirs.max(),
        pairs=len(theirs),
        mean_difference=round(difference.mean(), 3),
        scatter=round(fitted.fun.std(), 3),
    )
