"""From a catalog to a bundle."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.errors import InvalidInput
from app.formats.event import Event
from app.models.bundle import Bundle, Models, read_bundle, write_bundle
from app.models.conversion import Conversion
from app.models.forecaster import Forecaster
from app.models.manifest import Evaluation, Manifest, Span
from app.models.profile import Profile
from app.models.tree import ModelTree
from app.seismology import magnitudes
from app.seismology.area import Area
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.features import Scales
from app.seismology.indicators import NAMES, Indicators
from app.seismology.times import DAY_US, HOUR_US, rounded_up, to_datetime, to_us
from app.seismology.windows import hourly_starts, largest_magnitudes
from training.conversion import measure_conversion
from training.dataset import build_dataset
from training.etas import fit_etas
from training.evaluation.skill import evaluate
from training.network import fit_network
from training.normal import longest_silence_hours, normal_hazard
from training.rules.fitting import fit_rules
from training.span import choose_span
from training.stretch import Stretch
from training.tree.fitting import fit_tree

MIN_EVENTS = 200
MIN_DAYS = 30
HELD_OUT_SHARE = 0.25
HISTORY_DAYS = 30
STAGES = 4  # how often `fit` reports its progress
TREE_MIN_ROWS = 50  # fewer are not split, so that the tree stays legible

Progress = Callable[[str], None]


def fit(
    catalog: Catalog,
    *,
    mc: float | None = None,
    until_us: int | None = None,
    area: Area | None = None,
    bin_width: float | None = None,
    seed: int = 0,
    credit: str = "",
    magnitude_type: str | None = None,
    convert_from: Iterable[Event] | None = None,
    conversion: Conversion | None = None,
    progress: Progress = lambda stage: None,
) -> Bundle:
    """Fit every model on the events before `until_us`. What is not given is found from them.

    The models are fitted twice. A rehearsal leaves out the end of the span and is scored there;
    then the whole span is used, because its latest part is the most like the future. A magnitude
    conversion is measured against `convert_from`, or else taken from `conversion`.
    """
    progress("Finding the area, Mc and span")
    catalog = catalog.between(None, until_us)
    if area:
        catalog = catalog.inside(area)
    _require_enough(catalog, mc, until_us)
    mc = _completeness(catalog) if mc is None else mc
    catalog = catalog.reaching(mc)
    _require_enough(catalog, mc, until_us)

    span = choose_span(catalog, end_us=_end_us(catalog, until_us))
    start_us, end_us = to_us(span.start), to_us(span.end)
    used = catalog.between(start_us, end_us)
    bin_width = bin_width or magnitudes.bin_width(used.magnitude)
    if convert_from is not None:
        conversion = measure_conversion(used, convert_from, mc=mc, bin_width=bin_width)
    recipe = Recipe(
        catalog=catalog,
        area=area or Area.around(catalog.latitude, catalog.longitude),
        mc=mc,
        bin_width=bin_width,
        span=span,
        profile=Profile.of(used, mc=mc, magnitude_type=magnitude_type, conversion=conversion),
        credit=credit,
        seed=seed,
    )

    split_us = _split_us(used, start_us, end_us)
    progress(f"Rehearsing on the events before {to_datetime(split_us):%Y-%m-%d}")
    rehearsal = recipe.bundle(split_us)
    progress("Scoring the rehearsal on the later events")
    held_out = evaluate(Forecaster(rehearsal, catalog), split_us, end_us)
    progress("Fitting ETAS, the LSTM, the tree and the rules on the whole span")
    return recipe.bundle(end_us, held_out)


@dataclass(frozen=True, eq=False)
class Recipe:
    """What the rehearsal and the final fit have in common."""

    catalog: Catalog
    area: Area
    mc: float
    bin_width: float
    span: Span
    profile: Profile
    credit: str
    seed: int

    def bundle(self, end_us: int, held_out: Evaluation | None = None) -> Bundle:
        """Fit on the span up to `end_us`. Rules need the held-out period for their records."""
        mc, start_us = self.mc, to_us(self.span.start)
        catalog = self.catalog.between(None, end_us)
        used, rng = catalog.between(start_us, None), np.random.default_rng(self.seed)
        period = {"start_us": start_us, "end_us": end_us}
        etas, scales = fit_etas(catalog, mc=mc, **period), Scales.of(used)
        draw = partial(build_dataset, catalog, etas, scales, mc, start_us, end_us, rng)
        network = fit_network(draw, rng)
        rules = []
        if held_out:
            split_us = to_us(held_out.start)
            rules = fit_rules(Stretch(catalog, mc, self.bin_width, start_us, split_us, end_us))
        manifest = Manifest(
            outline=self.area.outline,
            mc=mc,
            bin_width=self.bin_width,
            b_value=magnitudes.b_value(used.magnitude, mc, self.bin_width)[0],
            largest_magnitude=used.magnitude.max(),
            span=self.span.model_copy(update={"end": to_datetime(end_us), "events": len(used)}),
            profile=self.profile,
            credit=self.credit,
            seed=self.seed,
            default_model="etas" if held_out and _lost_to_etas(held_out) else "lstm",
            normal_hazard=normal_hazard(catalog, etas, mc=mc, **period),
            longest_silence_hours=longest_silence_hours(used),
            history_days=HISTORY_DAYS,
            correction_shares=network.shares,
            learning_curves=network.curves,
            held_out=held_out,
        )
        tree = self._tree(catalog, **period)
        models = Models(etas=etas, scales=scales, tree=tree, rules=tuple(rules))
        return read_bundle(write_bundle(manifest, models, network.onnx))

    def _tree(self, catalog: Catalog, start_us: int, end_us: int) -> ModelTree:
        """The next hour's largest magnitude, given that the hour has an event."""
        starts_us = hourly_starts(start_us, end_us)
        largest = largest_magnitudes(catalog, starts_us, 1)
        active = ~np.isnan(largest)
        indicators = Indicators(mc=self.mc, bin_width=self.bin_width)
        indicators.update(catalog)
        rows = indicators.at(starts_us[active])
        return fit_tree(rows, largest[active], NAMES, min_rows=TREE_MIN_ROWS, clip=True)


def _require_enough(catalog: Catalog, mc: float | None, until_us: int | None) -> None:
    if len(catalog) < MIN_EVENTS:
        which = "have a magnitude" if mc is None else f"reach M{mc:g}"
        when = "" if until_us is None else f" before {to_datetime(until_us):%Y-%m-%d}"
        count = len(catalog if mc is None else catalog.reaching(mc))
        raise InvalidInput(
            f"only {count} events {which}{when}; a fit needs {MIN_EVENTS}. "
            "Lower --mc or give a longer catalog."
        )
    if (days := np.ptp(catalog.time_us) / DAY_US) < MIN_DAYS:
        raise InvalidInput(
            f"the events cover only {days:.1f} days; a fit needs {MIN_DAYS}. Give a longer catalog."
        )
    if not np.ptp(catalog.magnitude):
        raise InvalidInput(
            f"every event has magnitude {catalog.magnitude[0]:g}; check the magnitude column."
        )


def _completeness(catalog: Catalog) -> float:
    """Mc of the later half of the events, as the network is now, raised to a whole tenth."""
    found = magnitudes.completeness(catalog.magnitude[len(catalog) // 2 :])
    return math.ceil(10 * (found - MAGNITUDE_TOLERANCE)) / 10


def _end_us(catalog: Catalog, until_us: int | None) -> int:
    """`until_us`, unless the catalog ends well before it: that silence would be learned as real."""
    last_us = int(catalog.time_us[-1])
    if until_us is not None and until_us - last_us <= longest_silence_hours(catalog) * HOUR_US:
        return until_us
    return rounded_up(last_us + 1, HOUR_US)


def _split_us(used: Catalog, start_us: int, end_us: int) -> int:
    """Where the held-out part begins: late in time, but with enough events before it."""
    by_time = (end_us - int(HELD_OUT_SHARE * (end_us - start_us))) // HOUR_US * HOUR_US
    split_us = rounded_up(max(by_time, int(used.time_us[MIN_EVENTS // 2])), HOUR_US)
    if end_us - split_us < DAY_US:
        raise InvalidInput(
            f"fewer than {MIN_EVENTS // 2} events precede the catalog's last day, so nothing can "
            "be held out. Give a longer catalog."
        )
    return split_us


def _lost_to_etas(held_out: Evaluation) -> bool:
    """Whether the rehearsal's LSTM did clearly worse, or could not be judged at all."""
    scored = held_out.scores.models.get("lstm")
    return scored is None or scored.gain_over_etas is None or scored.gain_over_etas.high < 0
