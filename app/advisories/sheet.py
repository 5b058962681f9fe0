"""An advisory as one self-contained page, which prints on one sheet."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from app.advisories import drawing, table
from app.advisories.schemas import Advisory
from app.advisories.sequences import Sequence
from app.forecasts.languages import Language
from app.models.process import Forecast


def page(
    advisory: Advisory, sequence: Sequence, forecast: Forecast, language: Language, link: str | None
) -> str:
    """`forecast` is the one for the zone, and `link` leads to the larger event's page."""
    chart = drawing.Map(sequence.zone)
    return _template().render(
        _=language.say,
        language=language,
        advisory=advisory,
        link=link,
        issued=table.issued(advisory, language),
        headings=table.headings(language),
        lines=table.lines(advisory, language),
        caption=table.caption(advisory, language),
        map=chart,
        shades=chart.shades(forecast.over(168)),
        markers=chart.markers(sequence.aftershocks),
        plot=drawing.plot(advisory.decay),
        drawing=drawing,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("app.advisories", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("sheet.html")
