"""From a catalog to a bundle."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from app.errors import InvalidInput
from app.formats.event import Event
from app.models.bundle import PRETRAINED, Bundle, read_bundle, shipped_bundle, write_bundle
from app.models.conversion import Conversion
from app.models.counting import Counting
from app.models.forecaster import Forecaster
from app.models.manifest import Evaluation, LearningCurve, Manifest, Span
from app.models.profile import Profile
from app.seismology import magnitudes
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.coverage import Coverage
from app.seismology.times import DAY_US, HOUR_US, rounded_up, to_datetime, to_us
from training.conversion import measure_conversion
from training.evaluation.skill import evaluate
from training.process import Sample, fine_tune
from training.rules.fitting import fit_rules
from training.span import choose_span
from training.stretch import Stretch
from training.tree.next_hour import fit_region_tree

MIN_EVENTS = 200
MIN_DAYS = 30
HELD_OUT_SHARE = 0.25
STAGES = 4  # how often `fit` reports its progress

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

    span = choose_span(catalog, end_us=_end_us(catalog, mc, until_us))
    start_us, end_us = to_us(span.start), to_us(span.end)
    used = catalog.between(start_us, end_us)
    bin_width = bin_width or magnitudes.bin_width(used.magnitude)
    if convert_from is not None:
        conversion = measure_conversion(used, convert_from, mc=mc, bin_width=bin_width)
    split_us = _split_us(used, start_us, end_us)
    recipe = Recipe(
        catalog=catalog,
        counting=Counting(
            outline=(area or Area.around(catalog.latitude, catalog.longitude)).outline,
            mc=mc,
            bin_width=bin_width,
            magnitude_type=magnitude_type,
            conversion=conversion,
        ),
        span=span,
        split_us=split_us,
        profile=Profile.of(used, mc=mc),
        credit=credit,
        seed=seed,
    )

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
    counting: Counting
    span: Span
    split_us: int
    profile: Profile
    credit: str
    seed: int

    def bundle(self, end_us: int, held_out: Evaluation | None = None) -> Bundle:
        """Fit on the span up to `end_us`. Rules need the held-out period for their records."""
        mc, bin_width, start_us = self.counting.mc, self.counting.bin_width, to_us(self.span.start)
        catalog = self.catalog.between(None, end_us)
        used = catalog.between(start_us, None)
        sample = Sample("region", catalog, self.counting.area, mc, bin_width, start_us, end_us)
        start = read_bundle(shipped_bundle(PRETRAINED))
        fitted = fine_tune(dict(start.processes), sample, seed=self.seed)
        stretch = Stretch(catalog, mc, bin_width, start_us, self.split_us, end_us)
        rules, tree = list(start.rules_at(mc)), start.tree_at(mc)
        if held_out:
            rules, tree = fit_rules(stretch, rules), fit_region_tree(stretch, tree)[1]
        tracker = fitted.models["etas"].follow(self.counting.area, mc, bin_width)
        tracker.update(catalog)
        manifest = Manifest(
            counting=self.counting,
            b_value=magnitudes.b_value(used.magnitude, mc, bin_width)[0],
            largest_magnitude=used.magnitude.max(),
            span=self.span.model_copy(update={"end": to_datetime(end_us), "events": len(used)}),
            profile=self.profile,
            normal_per_day=tracker.background_per_day(end_us),
            credit=self.credit,
            seed=self.seed,
            default_model="etas" if held_out and _lost_to_etas(held_out) else "lstm",
            learning_curves={
                name: LearningCurve(training=training, validation=validation)
                for name, (training, validation) in fitted.curves.items()
            },
            held_out=held_out,
        )
        return read_bundle(write_bundle(manifest, fitted.models, rules, tree))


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
    """Mc of the later half of the events, as the network is now."""
    return magnitudes.round_completeness(catalog.magnitude[len(catalog) // 2 :])


def _end_us(catalog: Catalog, mc: float, until_us: int | None) -> int:
    """`until_us`, unless the catalog ends well before it: that silence would be learned as real."""
    last_us = int(catalog.time_us[-1])
    if until_us is not None and until_us - last_us <= Coverage.of(
        catalog, mc
    ).believable_silence_us(until_us):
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
