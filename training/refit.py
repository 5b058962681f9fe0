"""Fitting a challenger to a region's bundle, and activating it only if it proves better."""

from dataclasses import dataclass

from app.errors import InvalidInput
from app.models.bundle import Bundle
from app.models.counting import Counting
from app.models.forecaster import Forecaster
from app.models.scoring import MIN_ACTIVE_WINDOWS
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, to_datetime, to_us

MIN_NEW_DAYS = 30  # that a challenger must have learned from, beyond the active bundle's span


@dataclass(frozen=True)
class Verdict:
    winner: Bundle | None  # the challenger, if it won
    reason: str


def challenge(
    active: Bundle,
    catalog: Catalog,
    counting: Counting,
    *,
    trial_days: int,
    seed: int = 0,
) -> Verdict:
    """Fit on all but the last `trial_days` of `catalog`, and compare the two bundles on those.

    The challenger wins if the 95% interval of its gain lies above zero. It is then served as it
    was tried, without a further fit. `catalog` holds the events that `active` counts.
    """
    if not len(catalog):
        return Verdict(None, "the region has no events")
    manifest = active.manifest
    end_us = int(catalog.time_us[-1]) // HOUR_US * HOUR_US
    split_us = end_us - trial_days * DAY_US
    if not manifest.span and split_us < catalog.time_us[0] + MIN_NEW_DAYS * DAY_US:
        return Verdict(
            None,
            f"the events run from {_day(catalog.time_us[0])} to {_day(end_us)}. A challenger needs "
            f"{MIN_NEW_DAYS} days to learn from, and then {trial_days} to be tried on",
        )
    if manifest.span and split_us < to_us(manifest.span.end) + MIN_NEW_DAYS * DAY_US:
        return Verdict(
            None,
            f"it was fitted up to {manifest.span.end:%Y-%m-%d} and the events end on "
            f"{_day(end_us)}. A challenger needs {MIN_NEW_DAYS} newer days to learn from, and then "
            f"{trial_days} that neither was fitted on",
        )
    period = f"from {_day(split_us)} to {_day(end_us)}, which neither was fitted on"
    if len(catalog.between(split_us, end_us)) < MIN_ACTIVE_WINDOWS:
        return Verdict(None, f"too few hours had an event {period}")

    # torch is slow to import, and most runs end above.
    from training.evaluation.skill import hourly_gain
    from training.fitting import fit

    try:
        challenger = fit(
            catalog,
            mc=counting.mc,
            until_us=split_us,
            area=counting.area,
            bin_width=counting.bin_width,
            seed=seed,
            credit="" if active.is_pretrained else manifest.credit,
            magnitude_type=counting.magnitude_type,
            conversion=counting.conversion,
        )
    except InvalidInput as error:
        return Verdict(
            None, f"no challenger could be fitted: {str(error).partition('. ')[0].rstrip('.')}"
        )
    ours, theirs = (Forecaster(bundle, catalog, counting) for bundle in (challenger, active))
    margin = hourly_gain(ours, theirs, split_us, end_us)
    if margin is None:
        return Verdict(None, f"too few hours had an event {period}")
    won = margin.low > 0
    return Verdict(
        challenger if won else None,
        f"the challenger was {'' if won else 'not '}clearly better {period}. It gained "
        f"{margin.value:+z.3f} nats per hour with an event (95%: {margin.low:+z.3f} to "
        f"{margin.high:+z.3f})",
    )


def _day(time_us: int) -> str:
    return f"{to_datetime(time_us):%Y-%m-%d}"
