"""A forecast in words that can be read out over the phone."""

import math
from collections.abc import Mapping

from app.seismology.times import to_datetime

SMALLEST_CHANCE = 1e-6
_PERIODS = {1: "hour", 168: "week"}
_CAVEATS = {
    "simulated": "these are simulated data, not real earthquakes",
    "replay": "this is a replay of past earthquakes",
    "stale": "the data are stale, so the real chances may be much higher",
    "short_history": "too little history is on record to rely on this forecast",
}


def chance(probability: float) -> str:
    """Such as "71%" or "1 in 2,000"; never 0% or 100%."""
    if probability > 0.99:
        return "over 99%"
    if probability >= 0.02:
        return f"{probability:.0%}"
    if probability < SMALLEST_CHANCE:
        return "under 1 in 1,000,000"
    return f"1 in {_rough(1 / probability)}"


def against_normal(ratio: float) -> str:
    if ratio >= 1.5:
        return f"{_rough(ratio)} times normal"
    return "about normal" if ratio > 1 / 1.5 else "below normal"


def period(hours: int) -> str:
    return _PERIODS.get(hours, f"{hours} hours")


def summary(
    region: str,
    start_us: int,
    hours: int,
    chances: Mapping[float, tuple[float, float]],
    median: float,
    caveats: list[str | None],
) -> str:
    """Leads with what limits the forecast, then gives the chance of an event that would matter.

    `chances` holds the probability and its ratio to normal, by magnitude from Mc up.
    """
    mc = min(chances)
    notable = math.floor(mc + 2.5)
    (probability, ratio), (any_event, _) = chances[notable], chances[mc]
    start = to_datetime(start_us)
    largest = f"the largest is forecast near magnitude {median:.1f}"
    if any_event < 0.9:
        largest = f"if any reaches magnitude {mc:g} ({chance(any_event)}), {largest}"
    sentence = (
        f"for {region}, in the {period(hours)} from "
        f"{start:%H:%M} UTC on {start.day} {start:%B %Y}, the chance of an earthquake of "
        f"magnitude {notable} or more is {chance(probability)}, "
        f"{against_normal(ratio)}; {largest}."
    )
    if said := [_CAVEATS[caveat] for caveat in caveats if caveat in _CAVEATS]:
        sentence = f"{', and '.join(said)}: {sentence}"
    return sentence[0].upper() + sentence[1:]


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"
