"""Rules in plain words."""

from app.models.rules import Condition, Kind, Tally
from app.seismology.indicators import INDICATORS

_BY_NAME = {indicator.name: indicator for indicator in INDICATORS}
_CONSEQUENTS: dict[Kind, str] = {
    "next_hour": "{} in the next hour",
    "next_event": "the next mainshock is {}",
    "descriptive": "this mainshock was {}",
}


def rule_text(
    kind: Kind,
    conditions: tuple[Condition, ...],
    magnitudes: tuple[float, float | None],
    tally: Tally,
) -> str:
    """The conditions, the class `[from, below)` that follows, and how often it did."""
    phrases = [_phrase(condition) for condition in conditions]
    match conditions:
        case (count, largest) if count.indicator.replace("events", "largest") == largest.indicator:
            phrases[1] = f"the largest {_interval(largest)}"
    antecedent = ", ".join(phrases)
    if kind == "descriptive":
        antecedent = antecedent.replace("at the last", "at this").replace("last", "previous")
    low, below = magnitudes
    size = f"M{_magnitude(low)} " + (
        "or above" if below is None else f"to under M{_magnitude(below)}"
    )
    return f"{antecedent}: {_CONSEQUENTS[kind].format(size)}, {_record(tally)}"


def _record(tally: Tally) -> str:
    hits, trials = tally.hits, tally.hits + tally.misses
    record = f"{hits:,} time{'s' * (hits != 1)} of {trials:,}" if trials else "not yet tried"
    if tally.base_rate is None:
        return record
    return f"{record} (normally {float(f'{100 * tally.base_rate:.2g}'):g}%)"


def _phrase(condition: Condition) -> str:
    label = _BY_NAME[condition.indicator].label
    if condition.indicator.startswith("events"):
        return f"{_interval(condition)} {label}"
    if condition.indicator.startswith("largest"):
        return f"an event of {_interval(condition)} in {label.partition(' of ')[2]}"
    return f"{label} {_interval(condition)}"


def _interval(condition: Condition) -> str:
    unit = _BY_NAME[condition.indicator].unit
    up, down = ("above", "below") if unit in ("magnitude", "") else ("more", "less")

    def amount(value: float) -> str:
        if unit == "magnitude":
            return f"M{_magnitude(value)}"
        if unit in ("events", ""):
            return f"{value:,g}"
        return f"{value:g} {unit.removesuffix('s') if value == 1 else unit}"

    match condition.low, condition.high:
        case float(low), float(high):
            return f"{amount(low)} to {amount(high)}"
        case float(low), None:
            return f"{amount(low)} or {up}"
        case None, float(high):
            return f"{amount(high)} or {down}"
    return "known"


def _magnitude(value: float) -> str:
    return str(round(value, 2))
