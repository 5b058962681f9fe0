"""`quakecast advisory`."""

from typing import Annotated, Literal

import typer

from app.forecasts.commands import At, KnownAt, Model, Out, write

commands = typer.Typer()


@commands.command(epilog="Example: quakecast advisory us7000abcd --format html --out sheet.html")
def advisory(
    event_id: Annotated[str, typer.Argument(help="Its id or an alias.")],
    region: Annotated[str | None, typer.Option(help="Default: the smallest around it.")] = None,
    at: At = None,
    known_at: KnownAt = None,
    radius_km: Annotated[
        float | None, typer.Option(help="Make the zone this circle around the epicentre.")
    ] = None,
    model: Model = None,
    format: Annotated[
        Literal["text", "json", "usgs", "html"], typer.Option(help="usgs is USGS's forecast.json.")
    ] = "text",
    language: Annotated[Literal["en", "it", "es"], typer.Option(help="Of the sentences.")] = "en",
    out: Out = None,
) -> None:
    """Show what to expect in an earthquake's aftershock zone, from an hour to a year ahead."""
    from app.advisories import advising, layouts
    from app.forecasts.languages import language_of
    from app.service import open_service

    words = language_of(language)
    with open_service() as service:
        advice = advising.advise(service, event_id, region, at, known_at, radius_km, model, words)
    write(layouts.laid_out(advice, format, words), out)
