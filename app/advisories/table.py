"""An advisory's table in words, for the terminal and the printed sheet."""

import io
import shlex
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table

from app.advisories.schemas import Advisory
from app.advisories.sentences import felt_magnitude
from app.forecasts import wording
from app.forecasts.languages import Language
from app.forecasts.schemas import Chance
from app.seismology.times import MINUTE_US, to_us

TEXT_WIDTH = 100


@dataclass(frozen=True)
class Line:
    heading: str
    observed: str
    cells: list[tuple[str, str]]  # the chance and the range of the number, for each horizon


def headings(language: Language) -> list[str]:
    _ = language.say
    horizons = [_("1 hour"), _("1 day"), _("1 week"), _("1 month"), _("1 year")]
    return [_("Magnitude"), _("So far"), *horizons]


def lines(advisory: Advisory, language: Language) -> list[Line]:
    _ = language.say

    def cells(rows: list[Chance]) -> list[tuple[str, str]]:
        return [
            (wording.chance(row.probability, language), wording.count(row.range, language))
            for row in rows
        ]

    whole = [
        Line(
            _("{magnitude} or more", magnitude=language.number(observed.magnitude)),
            language.number(observed.count),
            cells([window.row(observed.magnitude) for window in advisory.windows]),
        )
        for observed in advisory.observed
        if observed.magnitude >= felt_magnitude(advisory)
    ]
    larger = [window.larger for window in advisory.windows]
    own = _("As large or larger ({own})", own=language.magnitude(larger[0].magnitude))
    return [*whole, Line(own, "", cells(larger))]


def issued(advisory: Advisory, language: Language) -> str:
    _ = language.say
    issued_us, start_us = to_us(advisory.issued_at), to_us(advisory.start)
    said = _("Issued at {time}.", time=language.time(issued_us))
    if issued_us - start_us < MINUTE_US:
        return said
    return said + " " + _("It shows how things stood at {time}.", time=language.time(start_us))


def caption(advisory: Advisory, language: Language) -> str:
    _ = language.say
    return _(
        "From {start}: the chance of at least one earthquake in the zone, and below it their "
        "likely number (right 19 times in 20).",
        start=language.time(to_us(advisory.start)),
    )


def as_text(advisory: Advisory, language: Language) -> str:
    table = Table(*headings(language), box=None, pad_edge=False, leading=1)
    for line in lines(advisory, language):
        table.add_row(line.heading, line.observed, *map("\n".join, line.cells))
    text = io.StringIO()
    console = Console(file=text, width=TEXT_WIDTH, markup=False, highlight=False, emoji=False)
    console.print(*advisory.sentences, issued(advisory, language), sep="\n")
    console.print("", caption(advisory, language), "", sep="\n")
    console.print(table)
    if other := advisory.taken_over_by or advisory.aftershock_of:
        console.print(f"\nquakecast advisory {shlex.quote(other.id)} --region {advisory.region}")
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())
