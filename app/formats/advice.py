"""Telling the user how a table's columns were taken, and which options would make it readable."""

import re
from collections.abc import Mapping, Sequence

from app.formats.column_names import RESEMBLANCES
from app.formats.options import CLOCK_FIELDS, MissingOptions

MAX_NAME_LENGTH = 1000  # a longer text is no name
_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}"
_CLOCK = r"\d\d?:\d\d(:[\d.,]+)?"
LOOKS = {"date": _DATE, "clock": _CLOCK, "time": f"{_DATE}[-T ]+{_CLOCK}.*"}
_WORDS = {"depth_km": "depth in km", "depth_m": "depth in metres", "updated_at": "update time"}
_ORDER = (
    "date",
    *CLOCK_FIELDS,
    "time",
    "latitude",
    "longitude",
    "depth_km",
    "depth_m",
    "magnitude",
)


def resembling(field: str, names: Sequence[str], free: Sequence[int]) -> list[int]:
    """The columns among `free` whose names hint at a field, the shortest name first."""
    found = (i for i in free if re.search(RESEMBLANCES[field], names[i].lower()))
    return sorted(found, key=lambda i: len(names[i]))


def refusal(
    names: Sequence[str], missing: Mapping[str, Sequence[int]], rivals: Mapping[str, Sequence[int]]
) -> MissingOptions:
    """For fields that no column is known to hold, with likely ones, and those that several may."""
    reasons = [
        f"the {_word(field)} could be any of the columns {listed([names[i] for i in found])}"
        for field, found in rivals.items()
    ]
    if missing:
        lacking = ", the ".join(map(_word, missing))
        reasons.append(f"none of the columns {listed(names)} is known as the {lacking}")

    def choice(found: Sequence[int]) -> str:
        name = names[found[0]] if found else "NAME"
        return name if name and names.count(name) < 2 else str(found[0] + 1)

    options = [("column", f"{f}={choice(found)}") for f, found in {**rivals, **missing}.items()]
    return MissingOptions("; ".join(reasons), options)


def account(names: Sequence[str], columns: Mapping[str, int]) -> list[str]:
    """Which column was taken for what, and what was not found."""
    order = sorted(columns, key=lambda field: (*_ORDER, field).index(field))
    taken = (f"{_word(field)} from {listed([names[columns[field]]])}" for field in order)
    notes = [f"Took the {', '.join(taken)}."]
    unused = [i for i, name in enumerate(names) if name and i not in columns.values()]
    if unused:
        notes.append(f"Not used: {listed([names[i] for i in unused])}.")
    if absent := [_word(f) for f in ("id", "magnitude_type", "event_type") if f not in columns]:
        notes.append(f"Found no column for the {', '.join(absent)}.")
    if columns.keys().isdisjoint(("depth_km", "depth_m")):
        cure = " If there is one, name it with --column depth_km=NAME." if unused else ""
        notes.append(f"Found no depth column, so every depth is unknown.{cure}")
    return notes


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:MAX_NAME_LENGTH]) for name in names if name)


def _word(field: str) -> str:
    return _WORDS.get(field, field.replace("_", " "))
