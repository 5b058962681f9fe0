"""From one region's catalog to a bundle."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from app.errors import InvalidInput
from app.formats.event import Event
from app.models.bundle import PRETRAINED, Bundle, read_bundle, shipped_bundle, write_bundle
from app.models.conversion import Conversion
from app.models.counting import Counting
from app.models.evaluation import Evaluation
from app.models.forecaster import Forecaster
from app.models.manifest import LearningCurve, Manifest, Pretraining, Span
from app.models.profile import Profile
from app.models.rules import Rule
from app.models.tree import ModelTree
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.coverage import Coverage
from app.seismology.magnitudes import b_value
from app.seismology.times import DAY_US, HOUR_US, rounded_up, to_datetime, to_us
from training.conversion import measure_conversion
from training.counting import find_counting
from training.evaluation.skill import evaluate, hourly_gain
from training.process import Fitted, Progress, Sample, fine_tune
from training.rules.fitting import fit_rules
from training.span import choose_span
from training.stretch import Stretch
from training.tree.next_hour import fit_region_tree

# With less, nothing can be held out to show that a change helps, and so nothing is changed.
MIN_EVENTS = 200
MIN_DAYS = 30
HELD_OUT_SHARE = 0.25


def fit(
    catalog: Catalog,
    *,
    start: Bundle | None = None,
    mc: float | None = None,
    until_us: int | None = None,
    area: Area | None = None,
    bin_width: float | None = None,
    seed: int = 0,
    steps: int | None = None,
    credit: str = "",
    magnitude_type: str | None = None,
    convert_from: Iterable[Event] | None = None,
    conversion: Conversion | None = None,
    progress: Progress = lambda stage: None,
) -> Bundle:
    """Adapt `start`, or the pretrained bundle, to the events before `until_us`.

    What is not given is found from them. A validation fit leaves out the end of the span and is
    scored there; then the whole span is used, because its latest part is the most like the future.
    A magnitude conversion is measured against `convert_from`, or else taken from `conversion`.
    """
    progress("Finding the area, Mc and span")
    start = start or read_bundle(shipped_bundle(PRETRAINED))
    counting = find_counting(catalog, until_us, mc=mc, area=area)
    mc = counting.mc
    catalog = catalog.between(None, until_us).reaching(mc).inside(counting.area)
    if len(catalog) >= MIN_EVENTS and not np.ptp(catalog.magnitude):
        raise InvalidInput(
            f"every event has magnitude {catalog.magnitude[0]:g}; check the magnitude column."
        )
    span = choose_span(catalog, end_us=_end_us(catalog, mc, until_us))
    start_us, end_us = to_us(span.start), to_us(span.end)
    used, bin_width = catalog.between(start_us, end_us), bin_width or counting.bin_width
    if convert_from is not None:
        conversion = measure_conversion(used, convert_from, mc=mc, bin_width=bin_width)
    scale = {"bin_width": bin_width, "magnitude_type": magnitude_type, "conversion": conversion}
    counting = counting.model_copy(update=scale)

    unfitted = _Draft(catalog, counting, span, start, credit, seed, *_inherited(start, counting))
    split_us = _split_us(used, start_us, end_us)
    if split_us is None:
        return unfitted.bundle()

    progress("Mining the rules and growing the tree")
    stretch = Stretch(catalog, mc, bin_width, start_us, split_us, end_us)
    rules = fit_rules(stretch, unfitted.rules)
    validated_tree, tree = fit_region_tree(stretch, unfitted.tree)

    progress(f"Making a validation fit, on the events before {to_datetime(split_us):%Y-%m-%d}")
    validation = replace(unfitted, tree=validated_tree).adapted(split_us, steps)
    progress("Scoring it on the later events")
    forecaster = Forecaster(validation.bundle(), catalog)
    margin = hourly_gain(forecaster, Forecaster(unfitted.bundle(), catalog), split_us, end_us)
    if did_harm := margin is not None and margin.high < 0:
        progress("It did worse than no fit, so the process stays as it was")
        forecaster.use(replace(unfitted, tree=validated_tree).bundle())
    held_out = evaluate(forecaster, split_us, end_us)

    final = replace(unfitted, rules=rules, tree=tree, held_out=held_out)
    if did_harm:
        return final.bundle()
    progress("Fitting on the whole span")
    return final.adapted(end_us, steps).bundle()


@dataclass(frozen=True, eq=False)
class _Draft:
    """A bundle in the making. Until it is `adapted`, its process forecasts as `start`'s does."""

    catalog: Catalog
    counting: Counting
    span: Span
    start: Bundle
    credit: str
    seed: int
    rules: list[Rule]
    tree: ModelTree
    held_out: Evaluation | None = None
    fitted: Fitted | None = None
    normal_per_day: float | None = None

    def adapted(self, end_us: int, steps: int | None) -> "_Draft":
        """With the process fitted on the span up to `end_us`."""
        catalog, start_us = self.catalog.between(None, end_us), to_us(self.span.start)
        region = self.counting.area, self.counting.mc, self.counting.bin_width
        sample = Sample("region", catalog, *region, start_us, end_us)
        fitted = fine_tune(self.start.processes, sample, seed=self.seed, steps=steps)
        tracker = fitted.models[self.start.manifest.default_model].follow(*region)
        tracker.update(catalog)
        return replace(self, fitted=fitted, normal_per_day=tracker.background_per_day(end_us))

    def bundle(self) -> Bundle:
        mc, fitted = self.counting.mc, self.fitted or Fitted(dict(self.start.processes), {})
        used = self.catalog.between(to_us(self.span.start), None)
        slope = b_value(used.magnitude, mc, self.counting.bin_width)[0]
        manifest = Manifest(
            counting=self.counting,
            span=self.span,
            b_value=slope if np.isfinite(slope) else None,
            largest_magnitude=used.magnitude.max(),
            profile=Profile.of(used, mc=mc) if self.held_out else None,
            normal_per_day=self.normal_per_day,
            credit=self.credit,
            seed=self.seed,
            pretraining=_pretraining(self.start.manifest),
            default_model=self._default_model(),
            learning_curves={
                name: LearningCurve(training=training, validation=validation)
                for name, (training, validation) in fitted.curves.items()
            },
            held_out=self.held_out,
        )
        return read_bundle(write_bundle(manifest, fitted.models, self.rules, self.tree))

    def _default_model(self) -> str:
        """That of `start`, unless it did clearly worse than ETAS on the held-out period."""
        name = self.start.manifest.default_model
        scored = self.held_out.scores.models.get(name) if self.held_out else None
        has_lost = scored and scored.gain_over_etas and scored.gain_over_etas.high < 0
        return "etas" if has_lost else name


def _inherited(start: Bundle, counting: Counting) -> tuple[list[Rule], ModelTree]:
    """`start`'s rules and tree in the region's magnitudes, marked if they come from elsewhere."""
    theirs = start.manifest.counting
    by = counting.mc - (theirs.mc if theirs else 0)
    rules, tree = start.rules, start.tree
    if not theirs or theirs.outline != counting.outline:
        rules = tuple(rule.model_copy(update={"record_from": "other_regions"}) for rule in rules)
        tree = tree.model_copy(update={"fitted_on": "other_regions"})
    return [rule.shifted(by) for rule in rules], tree.shifted(by)


def _pretraining(start: Manifest) -> Pretraining | None:
    """All that the bundle which a fit starts from has read."""
    if not start.span:
        return start.pretraining
    earlier = start.pretraining or Pretraining(until=start.span.end, catalogs=(), credit="")
    return Pretraining(
        until=max(earlier.until, start.span.end),
        catalogs=(*earlier.catalogs, "that of an earlier fit"),
        credit="; ".join(filter(None, (earlier.credit, start.credit))),
    )


def _end_us(catalog: Catalog, mc: float, until_us: int | None) -> int:
    """`until_us`, unless the catalog ends well before it: that silence would be learned as real."""
    last_us, coverage = int(catalog.time_us[-1]), Coverage.of(catalog, mc)
    if until_us is not None and until_us - last_us <= coverage.believable_silence_us(until_us):
        return until_us
    return rounded_up(last_us + 1, HOUR_US)


def _split_us(used: Catalog, start_us: int, end_us: int) -> int | None:
    """Where the held-out part begins: late in time, but with enough events before it."""
    if len(used) < MIN_EVENTS or end_us - start_us < MIN_DAYS * DAY_US:
        return None
    by_time = (end_us - int(HELD_OUT_SHARE * (end_us - start_us))) // HOUR_US * HOUR_US
    split_us = rounded_up(max(by_time, int(used.time_us[MIN_EVENTS // 2])), HOUR_US)
    return split_us if end_us - split_us >= DAY_US else None
