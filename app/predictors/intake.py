"""Incoming events on their way to a forecaster: converted, and compared with the bundle's."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.predictors.conversion import RATE_WINDOW_US, WEEK_US, Line
from app.predictors.profile import Profile
from app.seismology.area import Area
from app.seismology.arrays import Floats, with_room
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog

RECENT_EVENTS = 100
FOREIGN_SHARE = 0.75  # catalogs mix types, so a few of another one are no difference

COLUMNS = ("time_us", "latitude", "longitude", "depth_km", "magnitude", "magnitude_type", "source")
Rows = Sequence[Sequence[Any]]  # of `COLUMNS`
Records = NDArray[np.void]

_NUMBERS = COLUMNS[:5]
_RECORD = np.dtype([("time_us", "i8"), *((name, "f8") for name in _NUMBERS[1:]), ("scale", "i8")])


class Intake:
    """Puts magnitudes on the bundle's scale. Events with no magnitude type pass untouched.

    A week's correction comes from the year before that week, so a converted magnitude depends on
    no later event, and the result does not depend on the order of arrival.
    """

    def __init__(self, profile: Profile, area: Area) -> None:
        self._profile, self._area = profile, area
        self._scales: list[tuple[str, Line | None]] = []
        self._scale_of: dict[tuple[str, str | None], int] = {}
        self._records: Records = np.zeros(0, _RECORD)  # typed events, through their lines
        self._times = np.zeros(0, np.int64)
        self._served: Floats = np.zeros(0)  # their magnitudes, with the week's correction
        self._size = 0
        self._shifts: dict[int, float] = {}

    def revise(self, added: Rows, removed: Rows = ()) -> tuple[Catalog, Catalog]:
        """What the forecaster must add and remove. Give it rows from `MAX_SHIFT` below Mc up."""
        (plain_in, came), (plain_out, went) = self._split(added), self._split(removed)
        if not len(came) + len(went):
            return plain_in, plain_out
        since_us = int(np.concatenate([came["time_us"], went["time_us"]]).min())
        first = self._index(since_us)
        outdated = self._catalog(first)

        tail = np.concatenate([_without(self._records[first : self._size], went), came])
        self._size = first + len(tail)
        self._records = with_room(self._records, self._size)
        self._times = with_room(self._times, self._size)
        self._served = with_room(self._served, self._size)
        self._records[first : self._size] = tail = tail[tail["time_us"].argsort(kind="stable")]
        self._times[first : self._size] = tail["time_us"]
        self._shifts = {w: s for w, s in self._shifts.items() if w * WEEK_US <= since_us}
        self._served[first : self._size] = self._corrected(tail)
        return plain_in + self._catalog(first), plain_out + outdated

    def notes(self, counted: Catalog, *, mc: float, start_us: int) -> list[str]:
        """How the events before `start_us` were converted, and how they differ from the bundle's.

        `counted` is the forecaster's catalog.
        """
        last = int(counted.time_us.searchsorted(start_us))
        if not last:
            return []
        recent = min(last, RECENT_EVENTS)
        rows = slice(self._index(counted.time_us[last - recent]), self._index(start_us))
        scales = self._records["scale"][rows][self._served[rows] >= mc - MAGNITUDE_TOLERANCE]
        used = [(self._scales[scale], n) for scale, n in Counter(scales.tolist()).most_common()]
        notes = []
        if lines := list(dict.fromkeys(line for (_, line), _ in used if line)):
            notes.append(self._conversion_note(lines, mc, self._shift(start_us // WEEK_US)))
        own = self._profile.magnitude_type or ""
        foreign = [(t, n) for (t, line), n in used if not line and t[:2].lower() != own[:2].lower()]
        if own and sum(n for _, n in foreign) >= FOREIGN_SHARE * recent:
            notes.append(
                f"The magnitude scale differs: most recent events have {foreign[0][0]}, the model "
                f"was fitted on {own}, and the bundle holds no conversion between them."
            )
        return notes + self._profile.notes(counted, mc=mc, start_us=start_us)

    def _conversion_note(self, lines: list[Line], mc: float, shift: float) -> str:
        measured = "; ".join(
            f"{line.slope:.3f} {line.magnitude_type} {line.intercept:+.2f}, measured from "
            f"{line.magnitude_type} {line.lowest:.1f} to {line.highest:.1f}"
            for line in lines
        )
        return (
            f"Magnitudes are converted to the model's {self._profile.magnitude_type or 'scale'}: "
            f"{measured}. Below M{lines[0].lowest:.1f}, and above that range, the conversion is "
            f"extrapolated. Its correction for the observed rate of small events is {shift:+.2f} "
            f"at M{mc:g}."
        )

    def _split(self, rows: Rows) -> tuple[Catalog, Records]:
        """The events that pass untouched, and those whose type matters."""
        if not rows:
            return Catalog.of(), self._records[:0]
        *numbers, types, sources = zip(*rows, strict=True)
        watched = self._profile.magnitude_type or self._profile.conversion
        if not (watched and any(types)):
            return Catalog.of(*numbers), self._records[:0]
        records = np.zeros(len(rows), _RECORD)
        for name, column in zip(_NUMBERS, numbers, strict=True):
            records[name] = column
        records["scale"] = [self._scale(*pair) for pair in zip(types, sources, strict=True)]
        records = records[self._area.contains(records["latitude"], records["longitude"])]
        for scale, (_, line) in enumerate(self._scales):
            if line:
                chosen = records["scale"] == scale
                records["magnitude"][chosen] = line.convert(records["magnitude"][chosen])
        plain = records[records["scale"] < 0]
        columns = (plain[name] for name in _NUMBERS)
        return Catalog.of(*columns), records[records["scale"] >= 0]

    def _scale(self, magnitude_type: str | None, source: str | None) -> int:
        if not magnitude_type:
            return -1
        if (magnitude_type, source) not in self._scale_of:
            conversion = self._profile.conversion
            self._scale_of[magnitude_type, source] = len(self._scales)
            line = conversion.line(magnitude_type, source) if conversion else None
            self._scales.append((magnitude_type, line))
        return self._scale_of[magnitude_type, source]

    def _corrected(self, records: Records) -> Floats:
        magnitude = records["magnitude"].copy()
        converts = np.array([line is not None for _, line in self._scales])
        rows = np.flatnonzero(converts[records["scale"]])
        if self._profile.conversion and len(rows):
            weeks, starts = np.unique(records["time_us"][rows] // WEEK_US, return_index=True)
            for week, part in zip(weeks.tolist(), np.split(rows, starts[1:]), strict=True):
                shift = self._shift(week)
                magnitude[part] = self._profile.conversion.shifted(magnitude[part], shift)
        return magnitude

    def _shift(self, week: int) -> float:
        if week not in self._shifts and (conversion := self._profile.conversion):
            year = slice(self._index(week * WEEK_US - RATE_WINDOW_US), self._index(week * WEEK_US))
            magnitude = self._records["magnitude"][year]
            self._shifts[week] = conversion.shift(self._times[year], magnitude)
        return self._shifts[week]

    def _index(self, time_us: int) -> int:
        return int(self._times[: self._size].searchsorted(time_us))

    def _catalog(self, first: int) -> Catalog:
        rows = slice(first, self._size)
        columns = [self._records[name][rows] for name in _NUMBERS[:-1]] + [self._served[rows]]
        return Catalog.of(*columns)


def _without(records: Records, gone: Records) -> Records:
    """Compared as bytes, so that an unknown depth equals itself."""
    unmatched = Counter(record.tobytes() for record in gone)
    keep = np.ones(len(records), bool)
    for row in np.flatnonzero(np.isin(records["time_us"], gone["time_us"])):
        keep[row] = unmatched[key := records[row].tobytes()] <= 0
        unmatched[key] -= 1
    return records[keep]
