"""Which of an event's several magnitudes to take, when its source prefers none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Body-wave and local magnitudes stop growing at about this size (Kanamori 1983).
SATURATION = 6.5
# Moment magnitudes, then estimates of them, then the scale that is the last to saturate.
_UNSATURATED = (r"mw[a-oq-z]?", r"mw.+|mi", r"ms.*")
_ESTIMATES, _OTHERS = 1, len(_UNSATURATED)


class Magnitude(NamedTuple):
    text: str | None
    scale: str | None
    is_own: bool = True  # measured for the event's preferred origin


def best(magnitudes: Sequence[Magnitude]) -> int:
    """The position of the preferred origin's moment magnitude, or else of its first one.

    A large earthquake is not left with a saturated magnitude if any origin has a better one.
    """
    ranks, sizes = [_rank(m.scale) for m in magnitudes], [_size(m.text) for m in magnitudes]
    positions = [i for i, size in enumerate(sizes) if size is not None] or [0]
    first = min(positions, key=lambda i: (not magnitudes[i].is_own, min(ranks[i], _ESTIMATES + 1)))
    least = max(sizes[first] or 0, SATURATION)
    larger = (i for i in positions if ranks[i] < ranks[first] and (sizes[i] or 0) >= least)
    return min(larger, key=ranks.__getitem__, default=first)


def _rank(scale: str | None) -> int:
    name = (scale or "").strip().lower()
    return next((i for i, names in enumerate(_UNSATURATED) if re.fullmatch(names, name)), _OTHERS)


def _size(text: str | None) -> float | None:
    """None for a mark such as 9.99, too."""
    size = float(text) if text and re.fullmatch(r"\s*-?\d+(\.\d*)?\s*", text) else None
    return size if size is not None and abs(size) < 9.9 else None
