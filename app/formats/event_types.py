"""Which reports are earthquakes. Agencies go beyond every list, so the unknown types count."""

import re
from functools import lru_cache
from unicodedata import normalize

# fmt: off
# The EventType enumeration of QuakeML 1.2.
_EARTHQUAKES = {
    "earthquake", "not reported", "induced or triggered event", "rock burst", "reservoir loading",
    "fluid injection", "fluid extraction",
}
_OTHERS = {
    "not existing", "anthropogenic event", "collapse", "cavity collapse", "mine collapse",
    "building collapse", "explosion", "accidental explosion", "chemical explosion",
    "controlled explosion", "experimental explosion", "industrial explosion", "mining explosion",
    "quarry blast", "road cut", "blasting levee", "nuclear explosion", "crash", "plane crash",
    "train crash", "boat crash", "other event", "atmospheric event", "sonic boom", "sonic blast",
    "acoustic noise", "thunder", "avalanche", "snow avalanche", "debris avalanche",
    "hydroacoustic event", "ice quake", "slide", "landslide", "rockslide", "meteorite",
    "volcanic eruption",
}
STANDARD_TYPES = frozenset(_EARTHQUAKES | _OTHERS)
# What SeisComP's schema 0.14 adds, but for `induced earthquake` and `volcano-tectonic`.
_SEISCOMP_OTHERS = {
    "other", "meteor impact", "calving", "frost quake", "tremor pulse", "submarine landslide",
    "rocket launch", "rocket", "rocket impact", "artillery strike", "bomb detonation",
    "moving aircraft", "atmospheric meteor explosion", "volcanic long period",
    "volcanic very long period", "volcanic hybrid", "volcanic rockfall", "volcanic tremor",
    "pyroclastic flow", "lahar",
}
# These tell nothing about what happened at that time and place.
_VOID = {
    "not locatable", "outside of network interest", "duplicate", "test", "test event", "exercise",
    "drill",
}
# ISC and EMSC write a certainty (known, suspected, felt, damaging, unknown) and then a kind.
_ISC_KINDS = {
    "e": "earthquake", "i": "induced or triggered event", "r": "rock burst",
    "h": "chemical explosion", "m": "mining explosion", "n": "nuclear explosion",
    "x": "experimental explosion",
}
_RARER_ISC_KINDS = {
    "a": "anthropogenic event", "b": "avalanche", "c": "collapse", "d": "industrial explosion",
    "f": "accidental explosion", "g": "controlled explosion", "j": "experimental explosion",
    "l": "landslide", "o": "other event", "p": "crash", "s": "atmospheric event", "t": "meteorite",
    "v": "volcanic eruption", "y": "hydroacoustic event", "z": "ice quake",
}
_CODES = {
    **{sure + kind: name for sure in "ksfd" for kind, name in _ISC_KINDS.items()},
    **{sure + kind: name for sure in "ksu" for kind, name in _RARER_ISC_KINDS.items()},
    **{"u" + kind: _ISC_KINDS[kind] for kind in "hmnx"},
    "uk": "not reported", "ls": "landslide",
    # The Californian networks' codes.
    "eq": "earthquake", "qb": "quarry blast", "ex": "chemical explosion", "nt": "nuclear explosion",
    "bc": "building collapse", "rs": "rockslide", "mi": "meteorite", "th": "thunder",
    "ot": "other event", "lp": "volcanic long-period",
}
# fmt: on
# Words that give away the same kinds in other wordings and languages.
_NOT_AN_EARTHQUAKE = re.compile(
    r"blast|quarry|explosi|esplosi|\bcava\b|cantera|voladura|nuclear|road cut|collapse|crash"
    r"|anthropogenic|atmospheric|sonic|acoustic|thunder|avalanche|slide|rock ?fall|frana|lahar"
    r"|\b(ice|frost) ?quake|meteor|eruption|other event|not existing|duplicate|sprengung"
    r"|carri[eè]re|detonation|pyroclastic|long period|(volcanic|harmonic) tremor|patlatma|ledakan"
)


def standard_type(event_type: str) -> str:
    """`event_type` as QuakeML would spell it: `Quarry_Blast` and `qb` are `quarry blast`."""
    words = " ".join(normalize("NFKC", event_type).lower().replace("_", " ").split()).rstrip(".")
    return _CODES.get(words, words)


@lru_cache(maxsize=1024)
def is_earthquake(event_type: str | None) -> bool:
    """False only for a type known to be something else. Induced earthquakes are earthquakes."""
    name = _plain(event_type)
    return name not in _OTHERS | _SEISCOMP_OTHERS | _VOID and not _NOT_AN_EARTHQUAKE.search(name)


@lru_cache(maxsize=1024)
def is_void(event_type: str | None) -> bool:
    """Whether the report is a test or the like, which must not stand in for another agency's."""
    return _plain(event_type) in _VOID


def _plain(event_type: str | None) -> str:
    return standard_type(event_type or "").replace("-", " ")
