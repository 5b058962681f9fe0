"""A region's events as the process holds them: each worked out once, from the events before it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self
from weakref import WeakSet

import numpy as np

from app.models.process import inputs
from app.models.process.ages import BLOCK, block_sums
from app.models.process.equations import SIZES, Equations, Marks, Traits, hats
from app.models.process.frequency import Frequencies
from app.models.process.inputs import Inputs
from app.models.process.kernels import nearest_kernels
from app.models.process.maps import shares_inside
from app.models.process.neighbours import surroundings
from app.seismology.area import Area
from app.seismology.arrays import Floats, Ints, Singles
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.distances import positions_km
from app.seismology.splicing import Spliced, Unchanged

AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Sources:
    time_us: Ints
    latitude: Floats
    longitude: Floats
    depth_km: Floats
    magnitude: Floats
    weights: Singles  # (events, columns)
    kernels: Ints  # (events, 2): of its aftershocks, and of its background
    inside: Floats  # (events, 2): each kernel's share in the region
    position_km: Floats

    def __len__(self) -> int:
        return len(self.time_us)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


class Reader:
    """What the process and its network read of a catalog's events, in service and in training."""

    def __init__(self, equations: Equations, mc: float, *, for_network: bool = True) -> None:
        self._settings, self._mc, self._in_full = equations.settings, mc, for_network
        self.frequencies = Frequencies(self._settings, mc)
        self.position_km = Spliced[Floats](np.empty((0, 3)))
        self.tallies = Spliced[Floats](np.empty((0, 3)))
        self._clustered = Spliced[Singles](np.empty((0, 2), np.float32))
        self._counts = Spliced[Floats](self.frequencies.no_counts)

    def read(
        self, catalog: Catalog, cuts: Floats, first: int
    ) -> tuple[Traits, Inputs | None, Floats]:
        """Of the events from `first` on, with each one's survival function.

        Those before `first` must have been read as they now stand.
        """
        settings, events, kept = self._settings, catalog[first:], Unchanged(first, 0)
        self.position_km.replace(kept, positions_km(events.latitude, events.longitude))
        near = slice(max(first - settings.neighbours, 0), len(catalog))
        excess = np.maximum(catalog.magnitude[near] - self._mc - cuts[near], 0)
        position_km, cut = self.position_km.values[near], cuts[first : len(catalog)]
        earlier = self._clustered.values[near.start : first]
        around = surroundings(
            settings, catalog.time_us[near], position_km, excess, earlier, in_full=self._in_full
        )
        self._clustered.replace(kept, around.clustered)
        crowded = inputs.crowding(settings, around, self._mc + cut)
        weight = (1 + crowded) ** -settings.crowding_exponent
        self.tallies.replace(kept, np.column_stack([events.magnitude - self._mc, cut, weight]))

        blocks = Unchanged(first // BLOCK + 1, 0)
        counts, rows = self._counts.values[: blocks.head], np.arange(first, len(catalog) + 1)
        survival, passed = self.frequencies.survival(
            counts, catalog.time_us, self.tallies.values, rows
        )
        self._counts.replace(blocks, passed)
        survival = survival[:-1]
        rarity = partial(self.frequencies.rarity, survival)
        traits = inputs.traits_of(settings, events, around, crowded, rarity, cut, self._mc)
        read = inputs.inputs_of(events, around, traits, rarity, cut) if self._in_full else None
        return traits, read, survival

    def survival(self, time_us: Ints, rows: Ints) -> Floats:
        """By the events before each row."""
        return self.frequencies.survival(self._counts.values, time_us, self.tallies.values, rows)[0]


class SourceTable:
    """Grows as far as forecasts ask, and forgets from where the catalog changes."""

    def __init__(
        self,
        equations: Equations,
        correct: Callable[[Inputs], Singles] | None,
        area: Area,
        mc: float,
    ) -> None:
        self._equations, self._correct, self._area = equations, correct, area
        self.reader = Reader(equations, mc, for_network=correct is not None)
        self._mc, self._coarse, settings = mc, None, equations.settings
        if correct and mc <= settings.coarse_up_to_mc:
            self._coarse = Reader(equations, mc + settings.coarse_excess)
        self._larger = Spliced[Ints](np.empty(0, np.int64))  # the rows that it reads
        columns, numbers = equations.columns.normal + 1, np.empty(0)
        self._columns = [
            Spliced[Any](column)
            for column in (
                np.empty(0, np.int64),
                *(numbers, numbers, numbers, numbers),
                np.empty((0, columns), np.float32),
                np.empty((0, 2), np.int64),
                np.empty((0, 2)),
            )
        ]
        self.blocks = Spliced[Floats](np.empty((0, 2, columns)))
        self._valid, self._lent = 0, WeakSet[Sources]()

    def forget(self, first: int) -> None:
        self._valid = min(self._valid, first)

    def first(self, rows: int, catalog: Catalog, cuts: Floats) -> Sources:
        """The first rows of the catalog. They stay as they are for as long as they are held."""
        columns = [*self._columns, self.reader.position_km]
        if self._valid < min(rows, max(map(len, self._lent), default=0)):
            for spliced in columns:
                spliced.detach()
            self._lent.clear()
        while self._valid < rows:
            self._extend(catalog[: min(self._valid + AT_ONCE, rows)], cuts)
        sources = Sources(*(spliced.values[:rows] for spliced in columns))
        self._lent.add(sources)
        return sources

    def _extend(self, catalog: Catalog, cuts: Floats) -> None:
        first, events = self._valid, catalog[self._valid :]
        marks, survival = self._marks(self.reader, catalog, cuts, first)
        if (cut := cuts[first : len(catalog)]).any():
            self._restore_small_events(marks.weights, cut, survival)
        if self._coarse:
            self._add_coarse_reading(self._coarse, marks.weights, catalog, cuts, survival)
        kernels = nearest_kernels(marks.width_km, marks.tail)
        inside = shares_inside(self._area, events.latitude, events.longitude, kernels)
        own = events.time_us, events.latitude, events.longitude, events.depth_km, events.magnitude
        for spliced, rows in zip(
            self._columns, (*own, marks.weights, kernels, inside), strict=True
        ):
            spliced.replace(Unchanged(first, 0), rows)
        whole, (time_us, *_, weights, _, _) = first // BLOCK, self._columns
        rest = slice(whole * BLOCK, None)
        self.blocks.replace(
            Unchanged(whole, 0), block_sums(time_us.values[rest], weights.values[rest])
        )
        self._valid = len(catalog)

    def _marks(
        self, reader: Reader, catalog: Catalog, cuts: Floats, first: int
    ) -> tuple[Marks, Floats]:
        traits, read, survival = reader.read(catalog, cuts, first)
        correction = np.zeros((1, self._equations.columns.corrections))
        if self._correct and read:
            correction = self._correct(read).astype(float)
        return self._equations.marks(traits, correction), survival

    def _add_coarse_reading(
        self, reader: Reader, weights: Floats, catalog: Catalog, cuts: Floats, survival: Floats
    ) -> None:
        """Mix in what the larger events alone say. Small ones go missing just after a mainshock."""
        settings, columns, first = self._equations.settings, self._equations.columns, self._valid
        step = settings.coarse_excess
        (new,) = np.nonzero(catalog.magnitude[first:] >= self._mc + step - MAGNITUDE_TOLERANCE)
        earlier = int(self._larger.values.searchsorted(first))
        self._larger.replace(Unchanged(earlier, 0), first + new)
        coarse = np.zeros_like(weights)
        if len(new):
            rows = self._larger.values
            cut = np.maximum(cuts[rows], step)
            found = self._marks(reader, catalog[rows], cut - step, earlier)[0].weights
            self._restore_small_events(found, cut[earlier:], survival[new])
            coarse[new] = np.maximum(found, weights[new])  # too low is the worse error
        is_young = np.array(settings.productivity_ages_hours) < settings.coarse_hours
        shares = np.zeros(weights.shape[1])
        shares[columns.productivity] = np.outer(is_young, settings.coarse_shares).ravel()
        shares[columns.variance] = is_young * settings.coarse_shares[1]
        weights += shares * (coarse - weights)

    def _restore_small_events(self, weights: Floats, cut: Floats, survival: Floats) -> None:
        """An event of a cut record was weighed as if Mc were the cut. Bring it to the region's."""
        columns, knots = self._equations.columns, self._equations.settings.detection_excess
        scale = 10 ** self.reader.frequencies.rarity(survival, cut)[:, None]
        # The last size also stands for all larger events, so it moves only half as far.
        places = knots - cut[:, None] * (1, 1, 0.5)
        shifted = hats(places, knots).transpose(0, 2, 1) * scale[..., None]
        for part in columns.productivity, columns.background:
            by_size = weights[:, part].reshape(len(cut), -1, SIZES)
            weights[:, part] = (by_size @ shifted).reshape(len(cut), -1)
        weights[:, columns.variance] *= scale**2
        weights[:, columns.normal] *= scale[:, 0]
