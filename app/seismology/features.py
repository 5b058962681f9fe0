"""What the network reads: summaries of the past at many time scales, and the latest events."""

from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.compiled import compiled
from app.seismology.decay import DecayedSums, typical_inflow
from app.seismology.distances import positions_km
from app.seismology.neighbours import NEIGHBOURS, neighbour_counts
from app.seismology.splicing import ALL_NEW, Spliced, Unchanged
from app.seismology.times import DAY_US, HOUR_US

MEMORY_HOURS = {
    **{"6m": 0.1, "30m": 0.5, "2h": 2.0, "8h": 8.0},
    **{"36h": 36.0, "7d": 168.0, "30d": 720.0, "120d": 2880.0},
}
SUMMARIES = ("magnitude", "energy", "clustered", "crowding", "lone", "depth")
SUMS = 1 + len(SUMMARIES)  # the count of events, and one for each summary
CLOCK = ("sin_1", "sin_2", "sin_3", "cos_1", "cos_2", "cos_3", "weekend", "sin_end", "cos_end")
CONTEXT = (
    *(f"{summary}_{memory}" for summary in SUMMARIES for memory in MEMORY_HOURS),
    *(f"clock_{name}" for name in CLOCK),
)
RECENT_EVENTS = 16
PER_EVENT = ("age", "freshness", "magnitude", "depth", "near", "lasting", "wide", "distance")

_NO_MARKS: Floats = np.empty((0, 8))


class Scales(BaseModel, frozen=True, allow_inf_nan=False):
    """What is ordinary in a region, so that the features mean the same in every one."""

    size_km: float = Field(gt=0)
    magnitude: float
    log_depth: float | None
    inflow_per_hour: tuple[float, ...] = Field(min_length=SUMS, max_length=SUMS)

    @classmethod
    def of(cls, catalog: Catalog) -> Self:
        depths = _log_depth(catalog.depth_km[~np.isnan(catalog.depth_km)])
        scales = cls(
            size_km=1 + np.sqrt(positions_km(catalog.latitude, catalog.longitude).var(0).sum()),
            magnitude=catalog.magnitude.mean(),
            log_depth=depths.mean() if len(depths) else None,
            inflow_per_hour=(0.0,) * SUMS,
        )
        inflow = typical_inflow(catalog.time_us, _weights(_marks(catalog, _NO_MARKS, scales)))
        return scales.model_copy(update={"inflow_per_hour": inflow})


class Features:
    """The network's inputs at any time, for a catalog that is already cut to an area and to Mc."""

    def __init__(self, scales: Scales) -> None:
        self._scales = scales
        self._sums = DecayedSums(1 / np.array([*MEMORY_HOURS.values()]), scales.inflow_per_hour)
        self._ordinary = self._summaries(np.array([0]))  # with no events, from the steady inflow
        self._time_us: Ints = np.empty(0, np.int64)
        self._marks = Spliced(_NO_MARKS)

    def update(self, catalog: Catalog, unchanged: Unchanged = ALL_NEW) -> None:
        """Follow a catalog that shares its `unchanged` rows with the last one given."""
        unchanged = Unchanged(unchanged.head, max(unchanged.tail - NEIGHBOURS, 0))
        earlier = self._marks.values[: unchanged.head]
        marks = _marks(catalog[: len(catalog) - unchanged.tail], earlier, self._scales)
        self._time_us = catalog.time_us
        self._marks.replace(unchanged, marks)
        self._sums.update(catalog.time_us, unchanged, _weights(marks))

    def at(self, starts_us: Ints) -> tuple[Floats, Floats]:
        """`(starts, CONTEXT)` and `(starts, RECENT_EVENTS, PER_EVENT)`, from earlier events."""
        summaries = self._summaries(starts_us) - self._ordinary
        context = np.concatenate([summaries, *_clock(starts_us)], axis=1)
        return context, _recent(self._time_us, self._marks.values, starts_us)

    def _summaries(self, starts_us: Ints) -> Floats:
        """The constants pull a summary of few events toward the ordinary."""
        sums = self._sums.at(starts_us).swapaxes(0, 1)
        count, size, energy, clustered, crowding, lone, depth = sums
        summaries = [
            size / (count + 3),
            np.log((energy + 0.3) / (count + 0.3)),
            clustered / (count + 0.5),
            crowding / (count + 1),
            np.log(lone + 0.5),
            depth / (count + 2),
        ]
        return np.concatenate(summaries, axis=1)


def _marks(catalog: Catalog, earlier: Floats, scales: Scales) -> Floats:
    """Magnitude, depth, three neighbour counts and position of each event not in `earlier`."""
    own, known = catalog[len(earlier) :], earlier[-NEIGHBOURS:, -3:]
    position = positions_km(own.latitude, own.longitude) / scales.size_km
    time_us = catalog.time_us[len(earlier) - len(known) :]
    neighbours = neighbour_counts(time_us, np.concatenate([known, position]), len(known))
    depth = _log_depth(own.depth_km) - (np.nan if scales.log_depth is None else scales.log_depth)
    depth[np.isnan(depth)] = 0
    size = own.magnitude - scales.magnitude
    return np.column_stack([size, depth, np.log1p(neighbours), position])


def _weights(marks: Floats) -> Floats:
    """What each event adds to each of the SUMS."""
    size, depth, near, lasting = marks.T[:4]
    one, energy = np.ones(len(marks)), np.exp(2 * size)
    return np.column_stack([one, size, energy, -np.expm1(-near), near, np.exp(-lasting), depth])


def _log_depth(depth_km: Floats) -> Floats:
    return np.asarray(np.log(5 + np.maximum(depth_km, 0)))


def _clock(starts_us: Ints) -> list[Floats]:
    """Networks hear less, and quarries blast more, by day and on working days."""
    days = (starts_us[:, None] + HOUR_US // 2) / DAY_US
    angles = 2 * np.pi * days * (1, 2, 3)
    sines, cosines, weekend = np.sin(angles), np.cos(angles), (days + 3) % 7 >= 5
    return [sines, cosines, 1.0 * weekend, weekend * sines[:, :1], weekend * cosines[:, :1]]


@compiled
def _recent(time_us: Ints, marks: Floats, starts_us: Ints) -> Floats:
    """The latest events, oldest first. Too short a history is padded with old, ordinary ones."""
    recent = np.zeros((len(starts_us), RECENT_EVENTS, len(PER_EVENT)))
    for row, start_us in enumerate(starts_us):
        seen = int(np.searchsorted(time_us, start_us))
        for step in range(RECENT_EVENTS):
            event, values = seen - RECENT_EVENTS + step, recent[row, step]
            age = (start_us - time_us[event]) / HOUR_US if event >= 0 else 12.0 * -event
            values[0], values[1] = np.log(age + 0.05), 1 / (1 + age)
            if event >= 0:
                values[2:7] = marks[event, :5]
                squared = 0.0
                for axis in range(5, 8):
                    squared += (marks[event, axis] - marks[seen - 1, axis]) ** 2
                values[7] = np.log(0.01 + np.sqrt(squared))
    return recent
