"""An advisory in a few plain sentences."""

import math

from app.advisories.schemas import Figures
from app.forecasts import wording
from app.forecasts.languages import Language
from app.forecasts.schemas import Chance

FELT, DAMAGING = 3, 5


def felt_magnitude(figures: Figures) -> float:
    """The smallest magnitude worth counting aloud."""
    wanted = min(FELT, math.floor(figures.event.magnitude))
    return next(row.magnitude for row in figures.observed if row.magnitude >= wanted)


def relatives(figures: Figures, language: Language) -> list[str]:
    """Which other earthquake's advisory to read instead."""
    _ = language.say
    if figures.taken_over_by:
        other = wording.earthquake(figures.taken_over_by, language)
        return [_("This sequence has been taken over by {other}. Use its advisory.", other=other)]
    if figures.aftershock_of:
        other = wording.earthquake(figures.aftershock_of, language)
        return [_("This aftershock follows {other}, whose advisory covers more.", other=other)]
    return []


def sentences(figures: Figures, language: Language) -> list[str]:
    _ = language.say
    felt, (_hour, day, week, month, _year) = felt_magnitude(figures), figures.windows
    damaging = max(DAMAGING, felt)

    def chances(*rows: Chance) -> str:
        day, week, month = (wording.chance(row.probability, language) for row in rows)
        return _(
            "{day} within a day, {week} within a week and {month} within a month",
            day=day,
            week=week,
            month=month,
        )

    return [
        _(
            "This advisory follows {earthquake}, and is for a zone of {radius} km radius.",
            earthquake=wording.earthquake(figures.event, language),
            radius=language.number(figures.zone.radius_km),
        ),
        _observed(figures, felt, language),
        _(
            "The chance of an earthquake of magnitude {magnitude} or more, which can cause "
            "damage, is {chances}.",
            magnitude=language.number(damaging),
            chances=chances(*(window.row(damaging) for window in (day, week, month))),
        ),
        _(
            "The chance of another as large as this one, or larger, is {chances}.",
            chances=chances(day.larger, week.larger, month.larger),
        ),
        _(
            "The likely number of earthquakes of magnitude {magnitude} or more is {day} within a "
            "day and {week} within a week.",
            magnitude=language.number(felt),
            day=wording.count(day.row(felt).range, language),
            week=wording.count(week.row(felt).range, language),
        ),
        _decay(figures, language),
        _("These are chances. Nobody can say when or where the next earthquake will strike."),
    ]


def _observed(figures: Figures, felt: float, language: Language) -> str:
    _ = language.say
    if figures.largest_aftershock is None:
        return _("No later earthquake is on record in the zone so far.")
    return _(
        "So far, the number of later earthquakes of magnitude {magnitude} or more in the zone is "
        "{count}, and the largest had magnitude {largest}.",
        magnitude=language.number(felt),
        count=language.number(next(o.count for o in figures.observed if o.magnitude == felt)),
        largest=language.magnitude(figures.largest_aftershock.magnitude),
    )


def _decay(figures: Figures, language: Language) -> str:
    _ = language.say
    chances = {each.day: wording.chance(each.probability, language) for each in figures.decay.days}
    return _(
        "The daily chance of magnitude {magnitude} or more is {now} now, and is expected to be "
        "{week} in a week and {month} in a month; on a normal day it is {normal}. Every large "
        "aftershock raises it again.",
        magnitude=language.number(figures.decay.magnitude),
        now=chances[0],
        week=chances[7],
        month=chances[30],
        normal=wording.chance(figures.decay.normal, language),
    )
