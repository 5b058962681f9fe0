"""Rules and indicators in plain words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from app.seismology.indicators import BY_NAME, IN_SEQUENCE

if TYPE_CHECKING:
    from app.models.rules import Condition, Rule

_CONSEQUENTS = {
    "next_hour": "{} in the next hour",
    "next_event": "the next mainshock is {}",
    "descriptive": "this mainshock was {}",
}
_OUTCOMES = {
    "next_hour": "{} followed in the next hour",
    "next_event": "the next mainshock was {}",
    "descriptive": "the mainshock was {}",
}


def statement(rule: "Rule") -> str:
    """The conditions, the class that follows, and how often it did."""
    phrases = [_phrase(condition) for condition in rule.conditions]
    match rule.conditions:
        case (count, largest) if count.indicator.replace("events", "largest") == largest.indicator:
            phrases[1] = f"the largest {_interval(largest)}"
    consequent = _CONSEQUENTS[rule.kind].format(_magnitude_class(rule))
    return f"{_joined(rule, phrases)}: {consequent}, {_record(rule)}"


def with_readings(rule: "Rule", values: Mapping[str, float]) -> str:
    """What was read, what the rule asks for, and what has followed such readings."""
    readings = [
        f"{_label(c)}: {amount(c.indicator, values[c.indicator])} (the rule needs {_interval(c)})"
        for c in rule.conditions
    ]
    outcome = _OUTCOMES[rule.kind].format(_magnitude_class(rule))
    read = _joined(rule, readings, "; ")
    return f"{read[0].upper()}{read[1:]}. In such cases {outcome} {_record(rule)}."


def amount(indicator: str, value: float) -> str:
    """A value in its indicator's unit."""
    unit = BY_NAME[indicator].unit
    if unit == "magnitude":
        return f"M{round(value, 2)}"
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if unit in ("events", ""):
        return number
    return f"{number} {unit.removesuffix('s') if number == '1' else unit}"


def _joined(rule: "Rule", phrases: list[str], separator: str = ", ") -> str:
    text = separator.join(phrases)
    if _is_of_sequence(rule):
        return f"{IN_SEQUENCE.strip()}, {text}"
    if rule.kind == "descriptive":
        return text.replace("at the last", "at this").replace("last", "previous")
    return text


def _is_of_sequence(rule: "Rule") -> bool:
    return any(BY_NAME[c.indicator].label.endswith(IN_SEQUENCE) for c in rule.conditions)


def _label(condition: "Condition") -> str:
    return BY_NAME[condition.indicator].label.removesuffix(IN_SEQUENCE)


def _magnitude_class(rule: "Rule") -> str:
    low, below = round(rule.magnitude_from, 2), rule.magnitude_below
    return f"M{low} or above" if below is None else f"M{low} to under M{round(below, 2)}"


def _record(rule: "Rule") -> str:
    hits, trials = rule.hits, rule.hits + rule.misses
    record = f"{hits:,} time{'s' * (hits != 1)} of {trials:,}" if trials else "not yet tried"
    if rule.record_from == "other_regions":
        record += " in other regions"
    if rule.base_rate is None:
        return record
    return f"{record} (normally {float(f'{100 * rule.base_rate:.2g}'):g}%)"


def _phrase(condition: "Condition") -> str:
    label, interval = _label(condition), _interval(condition)
    window = label.partition(" the ")[2]
    if label.startswith("events"):
        return f"{interval} events in the {window}"
    if label.startswith("largest"):
        return f"an event of {interval} in the {window}"
    if label.startswith("third largest"):
        return f"three events of {interval} in the {window}"
    return f"{label} {interval}"


def _interval(condition: "Condition") -> str:
    name = condition.indicator
    up, down = ("above", "below") if BY_NAME[name].unit in ("magnitude", "") else ("more", "less")
    match condition.low, condition.high:
        case float(low), float(high):
            return f"{amount(name, low)} to {amount(name, high)}"
        case float(low), None:
            return f"{amount(name, low)} or {up}"
        case None, float(high):
            return f"{amount(name, high)} or {down}"
    return "known"
