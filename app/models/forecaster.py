"""A bundle and a region's events, ready to forecast from any moment.

The service, the backtest and every score go through this class.
"""

from dataclasses import dataclass

import numpy as np

from app.models.bundle import Bundle
from app.models.distribution import Distribution, probability_of
from app.models.recalibration import RecalibratedEtas
from app.models.rules import FiredRule, fired
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog
from app.seismology.features import CONTEXT, Features
from app.seismology.indicators import Indicators, named
from app.seismology.live_catalog import LiveCatalog
from app.seismology.windows import batches, horizon_index


@dataclass(frozen=True, eq=False)
class Forecast:
    """Everything said about `[start, start + hours)`, from the events before it."""

    start_us: int
    hours: int
    distributions: dict[str, Distribution]
    tree_magnitude: float  # of the next hour, whatever `hours` is
    indicators: dict[str, float]  # NaN is unknown
    inputs: dict[str, float]  # the network's summaries of the past
    etas_factors: Floats  # on the rate of each magnitude bin
    fired: list[FiredRule]


class Forecaster:
    """Keeps the events inside the bundle's area that reach its Mc. Not safe across threads."""

    def __init__(self, bundle: Bundle, catalog: Catalog) -> None:
        self.bundle, manifest = bundle, bundle.manifest
        self.indicators = Indicators(mc=manifest.mc, bin_width=manifest.bin_width)
        self._etas = RecalibratedEtas(
            bundle.models.etas, mc=manifest.mc, silence_hours=manifest.longest_silence_hours
        )
        self._features = Features(bundle.models.scales)
        self._events = LiveCatalog()
        self.revise(added=catalog, removed=Catalog.of())

    @property
    def catalog(self) -> Catalog:
        """The events that count. It is a view: the next `revise` changes it."""
        return self._events.catalog

    def revise(self, *, added: Catalog, removed: Catalog) -> None:
        """Add and remove events. Only what they bear on is worked out again."""
        for unchanged in self._events.revise(self._counted(added), self._counted(removed)):
            for state in (self.indicators, self._etas, self._features):
                state.update(self.catalog, unchanged)

    def forecast(self, start_us: int, hours: int = 1) -> Forecast:
        starts_us = np.array([start_us])
        context, hazards = self._hazards(starts_us, hours)
        values = self.indicators.at(starts_us)
        indicators = named(values[0])
        mc = self.bundle.manifest.mc
        return Forecast(
            start_us=start_us,
            hours=hours,
            distributions={name: Distribution(mc, hazard[0]) for name, hazard in hazards.items()},
            tree_magnitude=self.bundle.tree.read(indicators).prediction,
            indicators=indicators,
            inputs=dict(zip(CONTEXT, context[0].tolist(), strict=True)),
            etas_factors=self._etas.factors(starts_us)[0],
            fired=fired(self.bundle.rules, indicators),
        )

    def hazard(self, starts_us: Ints, hours: int = 1) -> dict[str, Floats]:
        """Each model's `-log P(no event reaches the threshold)`, `(starts, thresholds)`."""
        parts = [self._hazards(batch, hours)[1] for batch in batches(starts_us)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def exceedance(self, starts_us: Ints, hours: int = 1) -> dict[str, Floats]:
        """Each model's P(largest magnitude >= threshold), `(starts, thresholds)`."""
        hazards = self.hazard(starts_us, hours)
        return {name: probability_of(hazard) for name, hazard in hazards.items()}

    def _hazards(self, starts_us: Ints, hours: int) -> tuple[Floats, dict[str, Floats]]:
        context, recent = self._features.at(starts_us)
        etas = self._etas.at(starts_us)
        hazards = {"lstm": self.bundle.network.hazard(context, recent, etas), "etas": etas}
        # A window holds every shorter one, so its hazard is at least theirs.
        within = horizon_index(hours) + 1
        return context, {name: hazard[:, :within].max(axis=1) for name, hazard in hazards.items()}

    def _counted(self, catalog: Catalog) -> Catalog:
        if not len(catalog):
            return catalog
        return catalog.reaching(self.bundle.manifest.mc).inside(self.bundle.manifest.area)
