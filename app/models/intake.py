"""Incoming events on their way to a forecaster: with their magnitudes converted."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.models.conversion import RATE_WINDOW_US, Line
from app.models.counting import Counting
from app.models.live_catalog import remaining
from app.seismology.arrays import Floats
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.times import WEEK_US

RATE_WEEKS = RATE_WINDOW_US // WEEK_US
RECENT_EVENTS = 100
FOREIGN_SHARE = 0.75  # catalogs mix types, so a few of another one are no difference

COLUMNS = ("time_us", "latitude", "longitude", "depth_km", "magnitude", "magnitude_type", "source")
Rows = Sequence[Sequence[Any]]  # of `COLUMNS`
Records = NDArray[np.void]

_NUMBERS = COLUMNS[:5]
_RECORD = np.dtype([("time_us", "i8"), *((name, "f8") for name in _NUMBERS[1:]), ("scale", "i8")])
_NO_RECORDS: Records = np.zeros(0, _RECORD)


class Intake:
    """Puts magnitudes on the region's scale. Events with no magnitude type pass untouched.

    A week's correction comes from the year before that week, so a converted magnitude depends on
    no later event, and the result does not depend on the order of arrival.
    """

    def __init__(self, counting: Counting) -> None:
        self._counting, self._area = counting, counting.area
        self._scales: list[tuple[str, Line | None]] = []
        self._scale_of: dict[tuple[str, str | None], int] = {}
        self._weeks: dict[int, Records] = {}  # typed events, through their lines
        self._tallies: dict[int, Floats] = {}  # of the weeks that a shift has read
        self._shifts: dict[int, float] = {}  # of every week with a converted event, at least

    def revise(self, added: Rows, removed: Rows = ()) -> tuple[Catalog, Catalog]:
        """What the forecaster must add and remove. Give it rows from `MAX_SHIFT` below Mc up."""
        (plain_in, came), (plain_out, went) = self._split(added), self._split(removed)
        outgoing = [self._corrected(week, records) for week, records in went.items()]
        for week, records in went.items():
            self._keep(week, _without(self._weeks[week], records))

        # The corrections of the year that follows a change may move, though they seldom do.
        following = {week + 1 + n for week in came | went for n in range(RATE_WEEKS)}
        standing = {w: self._weeks.get(w, _NO_RECORDS) for w in following if w in self._shifts}
        former = {week: self._shifts.pop(week) for week in standing}
        for week, records in came.items():
            self._keep(week, np.concatenate([self._weeks.get(week, _NO_RECORDS), records]))
        incoming = [self._corrected(week, records) for week, records in came.items()]
        for week, records in standing.items():
            if self._shift(week) != former[week]:
                outgoing.append(self._corrected(week, records, former[week]))
                incoming.append(self._corrected(week, records))
        return _catalog([plain_in, *incoming]), _catalog([plain_out, *outgoing])

    def magnitudes(self, events: Sequence[Any]) -> Floats:
        """What these events, or rows of them, count as; NaN outside the area or with no magnitude.

        They need not have been given to `revise`.
        """
        found = np.array([event.magnitude for event in events], np.float64)
        found[~self._area.holds(events)] = np.nan
        if conversion := self._counting.conversion:
            for row in np.flatnonzero(~np.isnan(found)).tolist():
                event = events[row]
                if line := conversion.line(event.magnitude_type or "", event.source):
                    shift = self._shift(event.time_us // WEEK_US)
                    found[row] = conversion.shifted(line.convert(found[row]), shift)
        return found

    def reaching(self, events: Sequence[Any], magnitude: float) -> list[Any]:
        """Those of the events that count as `magnitude` or more."""
        return list(compress(events, self.magnitudes(events) >= magnitude - MAGNITUDE_TOLERANCE))

    def notes(self, counted: Catalog, start_us: int) -> list[str]:
        """How the events before `start_us` were converted, or that they could not be.

        `counted` is the forecaster's catalog.
        """
        last, mc = int(counted.time_us.searchsorted(start_us)), self._counting.mc
        if not last:
            return []
        recent = min(last, RECENT_EVENTS)
        since_us, scales = int(counted.time_us[last - recent]), Counter[int]()
        for week in self._weeks.keys() & range(since_us // WEEK_US, start_us // WEEK_US + 1):
            records = self._corrected(week, self._weeks[week])
            counts = (records["time_us"] >= since_us) & (records["time_us"] < start_us)
            counts &= records["magnitude"] >= mc - MAGNITUDE_TOLERANCE
            scales.update(records["scale"][counts].tolist())
        used = [(self._scales[scale], n) for scale, n in scales.items()]
        used.sort(key=lambda use: (-use[1], use[0][0]))
        notes = []
        if lines := list(dict.fromkeys(line for (_, line), _ in used if line)):
            notes.append(self._conversion_note(lines, mc, self._shift(start_us // WEEK_US)))
        own = self._counting.magnitude_type or ""
        foreign = [(t, n) for (t, line), n in used if not line and t[:2].lower() != own[:2].lower()]
        if own and sum(n for _, n in foreign) >= FOREIGN_SHARE * recent:
            notes.append(
                f"The magnitude scale differs: most recent events have {foreign[0][0]}, the model "
                f"was fitted on {own}, and the bundle holds no conversion between them."
            )
        return notes

    def _conversion_note(self, lines: list[Line], mc: float, shift: float) -> str:
        measured = "; ".join(
            f"{line.slope:.3f} {line.magnitude_type} {line.intercept:+.2f}, measured from "
            f"{line.magnitude_type} {line.lowest:.1f} to {line.highest:.1f}"
            for line in lines
        )
        return (
            f"Magnitudes are converted to the model's {self._counting.magnitude_type or 'scale'}: "
            f"{measured}. Below M{lines[0].lowest:.1f}, and above that range, the conversion is "
            f"extrapolated. Its correction for the observed rate of small events is {shift:+.2f} "
            f"at M{mc:g}."
        )

    def _split(self, rows: Rows) -> tuple[Records, dict[int, Records]]:
        """The events that pass untouched, and by week those whose type matters."""
        if not rows:
            return _NO_RECORDS, {}
        *numbers, types, sources = zip(*rows, strict=True)
        records = np.zeros(len(rows), _RECORD)
        for name, column in zip(_NUMBERS, numbers, strict=True):
            records[name] = column
        if not ((self._counting.magnitude_type or self._counting.conversion) and any(types)):
            return records, {}
        records["scale"] = [self._scale(*pair) for pair in zip(types, sources, strict=True)]
        records = records[self._area.contains(records["latitude"], records["longitude"])]
        for scale, (_, line) in enumerate(self._scales):
            if line:
                chosen = records["scale"] == scale
                records["magnitude"][chosen] = line.convert(records["magnitude"][chosen])
        return records[records["scale"] < 0], _by_week(records[records["scale"] >= 0])

    def _scale(self, magnitude_type: str | None, source: str | None) -> int:
        """The position in `_scales` of a source's magnitude type; -1 for no type."""
        if not magnitude_type:
            return -1
        if (magnitude_type, source) not in self._scale_of:
            conversion = self._counting.conversion
            self._scale_of[magnitude_type, source] = len(self._scales)
            line = conversion.line(magnitude_type, source) if conversion else None
            self._scales.append((magnitude_type, line))
        return self._scale_of[magnitude_type, source]

    def _keep(self, week: int, records: Records) -> None:
        self._weeks[week] = records
        self._tallies.pop(week, None)

    def _corrected(self, week: int, records: Records, shift: float | None = None) -> Records:
        """Records of `week` with its correction, or with the given one."""
        converts = np.array([line is not None for _, line in self._scales])[records["scale"]]
        if (conversion := self._counting.conversion) and converts.any():
            records = records.copy()
            shift = self._shift(week) if shift is None else shift
            magnitude = records["magnitude"]
            magnitude[converts] = conversion.shifted(magnitude[converts], shift)
        return records

    def _shift(self, week: int) -> float:
        if week not in self._shifts and (conversion := self._counting.conversion):
            year = [w for w in range(week - RATE_WEEKS, week) if w in self._weeks]
            for w in year:
                if w not in self._tallies:
                    self._tallies[w] = conversion.tally(self._weeks[w]["magnitude"])
            self._shifts[week] = conversion.shift(self._tallies[w] for w in year)
        return self._shifts[week]


def _by_week(records: Records) -> dict[int, Records]:
    records = records[records["time_us"].argsort(kind="stable")]
    weeks, starts = np.unique(records["time_us"] // WEEK_US, return_index=True)
    return dict(zip(weeks.tolist(), np.split(records, starts)[1:], strict=True))


def _catalog(parts: Sequence[Records]) -> Catalog:
    return Catalog.of(*(np.concatenate([part[name] for part in parts]) for name in _NUMBERS))


def _without(records: Records, gone: Records) -> Records:
    records, names = records[records["time_us"].argsort(kind="stable")], (*_NUMBERS, "scale")
    return records[remaining([records[name] for name in names], [gone[name] for name in names])]
