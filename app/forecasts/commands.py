"""`quakecast forecast`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.terminal import time_option

if TYPE_CHECKING:
    from app.forecasts.answers import ForecastAnswer

commands = typer.Typer()


@commands.command(epilog="Example: quakecast forecast --region italy --at 2016-10-30T07:00Z")
def forecast(
    region: Annotated[str | None, typer.Option(help="Needed only if there are several.")] = None,
    at: Annotated[int | None, time_option("Forecast from this time (UTC), not from now.")] = None,
    hours: Annotated[int, typer.Option(help="From 1 to 8,760.")] = 1,
    model: Annotated[
        Literal["lstm", "etas"] | None, typer.Option(help="Default: the bundle's choice.")
    ] = None,
    known_at: Annotated[int | None, time_option("Use only what was received by then.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's answer.")] = False,
) -> None:
    """Show how large the largest earthquake of the next hour may be."""
    from app.forecasts import answers
    from app.service import open_service

    with open_service() as service:
        answer = answers.forecast(service, region, at, hours, model, known_at)
    if as_json:
        typer.echo(answer.model_dump_json(indent=2))
    else:
        _show(answer)


def _show(answer: "ForecastAnswer") -> None:
    from rich.console import Console
    from rich.table import Table

    from app.forecasts.wording import against_normal, chance

    chances = Table("Magnitude", "Chance", "Against normal", box=None, pad_edge=False)
    for row in answer.probabilities:
        level = f"{row.magnitude:.1f} or more"
        chances.add_row(level, chance(row.probability), against_normal(row.times_normal))

    size, data = answer.magnitude, answer.data
    models = ", ".join(f"{name} M{m:.1f}" for name, m in answer.models.items() if m is not None)
    last = f"; last event {data.last_event:%Y-%m-%d %H:%M} UTC" if data.last_event else ""
    facts = Table.grid(padding=(0, 2))
    facts.add_row("Largest", f"M{size.median:.1f} (90% range M{size.p05:.1f} to M{size.p95:.1f})")
    facts.add_row("Models", f"{models}; shown: {answer.model} of bundle {answer.bundle}")
    facts.add_row("Data", f"{data.status.replace('_', ' ')}{last}")
    for note in filter(None, [data.reason, *data.notes]):
        facts.add_row("", note)
    for rule in answer.rules:
        facts.add_row("Rule", rule.text)

    console = Console(markup=False, highlight=False)
    console.print(answer.summary, style="bold")
    console.print("", chances, "", facts)
