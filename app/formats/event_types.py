"""Which reports are earthquakes. Agencies go beyond QuakeML's list, so the unknown ones count."""

import re
from functools import lru_cache

# fmt: off
# The EventType enumeration of QuakeML 1.2.
STANDARD_TYPES = frozenset({
    "not existing", "not reported", "earthquake", "anthropogenic event", "collapse",
    "cavity collapse", "mine collapse", "building collapse", "explosion", "accidental explosion",
    "chemical explosion", "controlled explosion", "experimental explosion", "industrial explosion",
    "mining explosion", "quarry blast", "road cut", "blasting levee", "nuclear explosion",
    "induced or triggered event", "rock burst", "reservoir loading", "fluid injection",
    "fluid extraction", "crash", "plane crash", "train crash", "boat crash", "other event",
    "atmospheric event", "sonic boom", "sonic blast", "acoustic noise", "thunder", "avalanche",
    "snow avalanche", "debris avalanche", "hydroacoustic event", "ice quake", "slide", "landslide",
    "rockslide", "meteorite", "volcanic eruption",
})
# ISC and EMSC write a certainty (known, suspected, felt, damaging) and then a kind.
_ISC_KINDS = {
    "e": "earthquake", "h": "chemical explosion", "i": "induced or triggered event",
    "m": "mining explosion", "n": "nuclear explosion", "r": "rock burst",
    "x": "experimental explosion",
}
_CODES = {
    **{sure + kind: name for sure in "ksfd" for kind, name in _ISC_KINDS.items()},
    "uk": "not reported", "ls": "landslide",
    # The Californian networks' codes.
    "eq": "earthquake", "qb": "quarry blast", "ex": "chemical explosion", "nt": "nuclear explosion",
    "bc": "building collapse", "rs": "rockslide", "mi": "meteorite", "th": "thunder",
}
# fmt: on
_NOT_AN_EARTHQUAKE = re.compile(
    r"blast|quarry|explosi|esplosi|\bcava\b|cantera|voladura|nuclear|road cut|collapse|crash"
    r"|anthropogenic|atmospheric|sonic|acoustic|thunder|avalanche|slide|rock ?fall|frana|lahar"
    r"|\bice ?quake|meteor|eruption|other event|not existing|duplicate|sprengung|carri[eè]re"
)


def standard_type(event_type: str) -> str:
    """`event_type` as QuakeML would spell it: `Quarry_Blast` and `qb` are `quarry blast`."""
    words = " ".join(event_type.lower().replace("_", " ").split())
    return _CODES.get(words, words)


@lru_cache(maxsize=1024)
def is_earthquake(event_type: str | None) -> bool:
    """False only for a type known to be something else. Induced earthquakes are earthquakes."""
    return not (event_type and _NOT_AN_EARTHQUAKE.search(standard_type(event_type)))
