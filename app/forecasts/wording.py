"""Chances, periods and earthquakes in words that can be read out over the phone."""

import textwrap
from functools import lru_cache

from app.forecasts.languages import ENGLISH, Language
from app.forecasts.schemas import Quake
from app.geography import nearest_town
from app.seismology.times import to_us

SMALLEST_CHANCE = 1e-6
LONGEST_PLACE = 70  # characters
_PERIODS = {1: "hour", 168: "week", 8760: "year"}


def chance(probability: float, language: Language = ENGLISH) -> str:
    """Such as "71%" or "1 in 2,000"; never 0% or 100%."""
    _ = language.say
    if probability > 0.99:
        return _("over {percentage}", percentage="99%")
    if probability >= 0.02:
        return f"{probability:.0%}"
    if probability < SMALLEST_CHANCE:
        return _("under 1 in {number}", number=rough(1 / SMALLEST_CHANCE, language))
    return _("1 in {number}", number=rough(1 / probability, language))


def against_normal(ratio: float) -> str:
    if ratio >= 1.5:
        return f"{rough(ratio)} times normal"
    return "about normal" if ratio > 1 / 1.5 else "below normal"


def period(hours: int) -> str:
    days, rest = divmod(hours, 24)
    return _PERIODS.get(hours, f"{hours:,} hours" if rest or days < 3 else f"{days} days")


def rough(number: float, language: Language = ENGLISH) -> str:
    """To two figures."""
    return language.number(float(f"{number:.2g}"), "#,##0.######")


def count(bounds: tuple[int, int], language: Language = ENGLISH) -> str:
    """The range of a number of earthquakes, such as "2 to 14"."""
    _ = language.say
    low, high = (rough(bound, language) for bound in bounds)
    return low if low == high else _("{low} to {high}", low=low, high=high)


@lru_cache(maxsize=256)  # a sequence's forecasts name the same few places for weeks
def place(latitude: float, longitude: float, language: Language = ENGLISH) -> str:
    """Such as "9 km NE of Norcia", or far from any town "12.30° S, 14.71° W"."""
    _ = language.say
    compass = dict(zip("NSEW", _("N S E W").split(), strict=True))
    if town := nearest_town(latitude, longitude):
        return _(
            "{distance} km {direction} of {town}",
            distance=max(round(town.distance_km), 1),
            direction="".join(compass[letter] for letter in town.direction),
            town=town.name,
        )
    north, east = (language.number(abs(degrees), "0.00") for degrees in (latitude, longitude))
    return f"{north}° {compass['NS'[latitude < 0]]}, {east}° {compass['EW'[longitude < 0]]}"


def earthquake(quake: Quake, language: Language = ENGLISH) -> str:
    _ = language.say
    return _(
        "the magnitude {magnitude} earthquake at {time} ({place})",
        magnitude=language.magnitude(quake.magnitude),
        time=language.time(to_us(quake.time)),
        place=textwrap.shorten(quake.place, LONGEST_PLACE),
    )
