"""`quakecast forecast`, `map` and `catalogs`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.terminal import time_option

if TYPE_CHECKING:
    from app.forecasts.exports import Export
    from app.forecasts.outlook import Outlook
    from app.forecasts.schemas import ForecastAnswer

commands = typer.Typer()

Region = Annotated[str | None, typer.Option(help="Needed only if there are several.")]
At = Annotated[int | None, time_option("Forecast from this time (UTC), not from now.")]
Hours = Annotated[int, typer.Option(help="The length of the window, from 1 to 8760.")]
Model = Annotated[str | None, typer.Option(help="lstm or etas. Default: the bundle's choice.")]
KnownAt = Annotated[int | None, time_option("Use only what was received by then.")]
Magnitude = Annotated[float | None, typer.Option(help="Count from this one up. Default: Mc.")]
Centre = Annotated[float | None, typer.Option(help="Of the centre of a circle.")]
Out = Annotated[Path | None, typer.Option(help="Write this file. Default: standard output.")]


@commands.command(epilog="Example: quakecast forecast --region italy --at 2016-10-30T07:00Z")
def forecast(
    region: Region = None,
    at: At = None,
    hours: Hours = 1,
    model: Model = None,
    known_at: KnownAt = None,
    latitude: Centre = None,
    longitude: Centre = None,
    radius_km: Annotated[float | None, typer.Option(help="Of that circle.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's answer.")] = False,
) -> None:
    """Show how large the coming earthquakes may be, and how many."""
    from app.forecasts import answers
    from app.forecasts.outlook import circle_of
    from app.service import open_service

    circle = circle_of(latitude, longitude, radius_km)
    with open_service() as service:
        answer = answers.forecast(service, region, at, hours, model, known_at, circle)
    if as_json:
        typer.echo(answer.model_dump_json(indent=2))
    else:
        _show(answer)


@commands.command("map", epilog="Example: quakecast map --hours 24 --format geojson --out day.json")
def forecast_map(
    region: Region = None,
    at: At = None,
    hours: Hours = 1,
    model: Model = None,
    known_at: KnownAt = None,
    magnitude: Magnitude = None,
    cell_degrees: Annotated[float | None, typer.Option(help="Default: to suit the region.")] = None,
    format: Annotated[
        Literal["json", "geojson", "csep"], typer.Option(help="csep is a gridded forecast.")
    ] = "json",
    out: Out = None,
) -> None:
    """Write the mean number of coming earthquakes in each cell of a map."""
    from app.forecasts import exports

    seen = _outlook(region, at, known_at)
    write(exports.forecast_map(seen, hours, model, magnitude, cell_degrees, format), out)


@commands.command(epilog="Example: quakecast catalogs --hours 24 --count 1000 --out day.csv")
def catalogs(
    region: Region = None,
    at: At = None,
    hours: Hours = 1,
    model: Model = None,
    known_at: KnownAt = None,
    magnitude: Magnitude = None,
    count: Annotated[int, typer.Option(help="How many catalogs.")] = 100,
    seed: Annotated[int, typer.Option(help="The same seed gives the same catalogs.")] = 0,
    out: Out = None,
) -> None:
    """Write catalogs that are simulated from the forecast, in CSEP's layout."""
    from app.forecasts import exports

    seen = _outlook(region, at, known_at)
    write(exports.catalogs(seen, hours, model, magnitude, count, seed), out)


def write(export: "Export", out: Path | None) -> None:
    with out.open("wb") if out else nullcontext(sys.stdout.buffer) as file:
        file.writelines([export.content] if isinstance(export.content, bytes) else export.content)


def _outlook(region: str | None, at_us: int | None, known_us: int | None) -> "Outlook":
    """What limits it goes to standard error, since CSEP's layouts have no room for it."""
    from app.forecasts import summary
    from app.forecasts.outlook import outlook
    from app.service import open_service

    with open_service() as service:
        seen = outlook(service, region, at_us, known_us)
    for sentence in summary.origin(seen) + summary.doubts(seen, seen.forecast()):
        typer.echo(sentence, err=True)
    return seen


def _show(answer: "ForecastAnswer") -> None:
    import shlex

    from rich.console import Console
    from rich.table import Table

    from app.forecasts import wording

    headings = "Magnitude", "Chance", "Mean number", "95% range", "Against normal"
    chances = Table(*headings, box=None, pad_edge=False)
    for row in answer.probabilities:
        chances.add_row(
            f"{row.magnitude:.1f} or more",
            wording.chance(row.probability),
            wording.rough(row.expected) if row.expected >= 0.001 else "under 0.001",
            wording.count(row.range),
            wording.against_normal(row.times_normal),
        )

    size, data = answer.magnitude, answer.data
    models = ", ".join(f"{name} M{m:.1f}" for name, m in answer.models.items() if m is not None)
    last = f"; last event {data.last_event:%Y-%m-%d %H:%M} UTC" if data.last_event else ""
    facts = Table.grid(padding=(0, 2))
    facts.add_row("Largest", f"M{size.p05:.1f} to M{size.p95:.1f} (90% range)")
    facts.add_row("Medians", f"{models}; shown: {answer.model} of bundle {answer.bundle}")
    facts.add_row("Data", f"{data.status.replace('_', ' ')}{last}")
    for note in filter(None, [data.reason, *data.notes]):
        facts.add_row("", note)
    if lines := [rule.line for rule in answer.rules if rule.strongest]:
        facts.add_row("Rules", "These are about the next hour, in the whole region.")
        for line in lines:
            facts.add_row("", f"- {line}")
    if driver := answer.driver:
        command = f"quakecast advisory {shlex.quote(driver.id)} --region {answer.region}"
        facts.add_row("Advisory", command)

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(answer.summary, style="bold")
    console.print("", chances, "", facts)
