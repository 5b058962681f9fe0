"""A bundle and a region's events, ready to forecast from any moment.

The service, the backtest and every score go through this class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from app.models.bundle import Bundle
from app.models.counting import Counting
from app.models.live_catalog import LiveCatalog
from app.models.process import Forecast, Tracker
from app.models.rules import FiredRule, fired
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.coverage import Coverage
from app.seismology.indicators import Indicators, named
from app.seismology.splicing import ALL_NEW, Unchanged
from app.seismology.windows import Window, thresholds


class Follower(Protocol):
    def update(self, catalog: Catalog, unchanged: Unchanged) -> None: ...


State = TypeVar("State", bound=Follower)


@dataclass(frozen=True, eq=False)
class Reading:
    """What the rules and the tree make of a moment. Both are about the next hour."""

    indicators: dict[str, float]  # NaN is unknown
    fired: list[FiredRule]
    tree_magnitude: float


class Forecaster:
    """Keeps the events that count, and each model's state from when it is first asked for.

    A fitted bundle brings its own `counting`. Not safe across threads.
    """

    def __init__(self, bundle: Bundle, catalog: Catalog, counting: Counting | None = None) -> None:
        self.counting = counting or bundle.manifest.fitted_for
        self._events = LiveCatalog()
        self._indicators: Indicators | None = None
        self.use(bundle)
        self.revise(added=catalog, removed=Catalog.of())

    def use(self, bundle: Bundle) -> None:
        """Change the models, and keep the events."""
        self.bundle, mc = bundle, self.counting.mc
        self.models, self.default_model = tuple(bundle.processes), bundle.manifest.default_model
        self.rules, self.tree = bundle.rules_at(mc), bundle.tree_at(mc)
        self._trackers: dict[str, Tracker] = {}

    def revise(self, *, added: Catalog, removed: Catalog) -> None:
        """Add and remove events. Only what they bear on is worked out again."""
        for unchanged in self._events.revise(self._counted(added), self._counted(removed)):
            for state in (self._indicators, *self._trackers.values()):
                if state is not None:
                    state.update(self.catalog, unchanged)

    @property
    def catalog(self) -> Catalog:
        """The events that count. It is a view: the next `revise` changes it."""
        return self._events.catalog

    @property
    def coverage(self) -> Coverage:
        return self.tracker().coverage

    @property
    def indicators(self) -> Indicators:
        if self._indicators is None:
            mc, bin_width = self.counting.mc, self.counting.bin_width
            self._indicators = self._caught_up(Indicators(mc=mc, bin_width=bin_width))
        return self._indicators

    def tracker(self, model: str | None = None) -> Tracker:
        """The named model's view of the events; with no name, the default model's."""
        name, counting = self.bundle.model_name(model), self.counting
        if name not in self._trackers:
            tracker = self.bundle.processes[name].follow(
                counting.area, counting.mc, counting.bin_width, self.bundle.manifest.normal_per_day
            )
            self._trackers[name] = self._caught_up(tracker)
        return self._trackers[name]

    def forecast(
        self, window: Window, model: str | None = None, *, known_until_us: int | None = None
    ) -> Forecast:
        return self.tracker(model).forecast(window, known_until_us=known_until_us)

    def reading(self, start_us: int) -> Reading:
        values = named(self.indicators.at(np.array([start_us]))[0])
        return Reading(values, fired(self.rules, values), self.tree.read(values).prediction)

    def exceedance(
        self, starts_us: Ints, hours: int = 1, models: Sequence[str] | None = None
    ) -> dict[str, Floats]:
        """Each model's P(largest magnitude >= threshold), `(starts, thresholds)`."""
        levels = thresholds(self.counting.mc)
        return {
            name: self.tracker(name).series(starts_us, hours, levels).probability
            for name in models or self.models
        }

    def _caught_up(self, state: State) -> State:
        state.update(self.catalog, ALL_NEW)
        return state

    def _counted(self, catalog: Catalog) -> Catalog:
        if not len(catalog):
            return catalog
        return catalog.reaching(self.counting.mc).inside(self.counting.area)
