"""`quakecast forecasts` and `quakecast scores`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.terminal import time_option

if TYPE_CHECKING:
    from app.predictors.scoring import Gain
    from app.services.scoreboard import Scoreboard, Scoreboards

commands = typer.Typer()

Region = Annotated[str | None, typer.Option(help="Default: every region.")]
Start = Annotated[int | None, time_option("Windows that start at or after this time (UTC).")]
End = Annotated[int | None, time_option("Windows that start before this time.")]
Json = Annotated[bool, typer.Option("--json", help="Print the scores as the API gives them.")]


@commands.command(epilog="Example: quakecast forecasts --start 2026-01-01 > forecasts.csv")
def forecasts(
    region: Region = None,
    start: Start = None,
    end: End = None,
    trigger: Annotated[
        Literal["hourly", "event"] | None, typer.Option(help="Default: both.")
    ] = None,
    model: Annotated[
        Literal["lstm", "etas"] | None, typer.Option(help="Default: each bundle's choice.")
    ] = None,
) -> None:
    """Write the forecasts on record to standard output as CSV."""
    from app.services import forecast_log
    from app.services.service import open_service
    from app.storage.forecasts import Selection

    with open_service() as service:
        name = None if region is None else forecast_log.region_name(service, region)
        selection = Selection(name, start, end, trigger)
        sys.stdout.buffer.writelines(forecast_log.csv(service, selection, model))


@commands.command(epilog="Example: quakecast scores --region italy --start 2026-01-01")
def scores(
    region: Region = None,
    start: Start = None,
    end: End = None,
    trigger: Annotated[
        Literal["hourly", "event"],
        typer.Option(help="Score the records issued on the hour, or those after large events."),
    ] = "hourly",
    as_json: Json = False,
) -> None:
    """Show how the forecasts on record have turned out."""
    from app.services.scoreboard import scoreboards
    from app.services.service import open_service

    with open_service() as service:
        show(scoreboards(service, region, start, end, trigger), as_json)


def show(boards: "Scoreboards", as_json: bool) -> None:
    from app.services.cache import HOW_TO_ACTIVATE

    if as_json:
        typer.echo(boards.model_dump_json(indent=2))
        return
    if not boards.scores:
        typer.echo(f"There is no region yet: {HOW_TO_ACTIVATE}.")
    for board in boards.scores:
        _show(board)


def _show(board: "Scoreboard") -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False)

    def table(headers: list[str], rows: list[list[str]]) -> None:
        drawn = Table(*headers, box=None, pad_edge=False)
        for row in rows:
            drawn.add_row(*row)
        console.print("", drawn)

    period = (
        f", {board.start:%Y-%m-%d %H:%M} to {board.end:%Y-%m-%d %H:%M} UTC" if board.end else ""
    )
    left_out = [
        f"{count:,} {reason.replace('_', ' ')}" for reason, count in board.left_out if count
    ]
    console.print(board.region + period, style="bold")
    console.print(board.summary)
    console.print(
        f"Left out: {', '.join(left_out) or 'none'}. Missing hours: {board.missing_hours:,}."
    )

    if models := board.models:
        table(
            ["Gain in nats (95%)", "Over a constant rate", "Over ETAS"],
            [
                [name + events, _gain(constant), "" if name == "etas" else _gain(etas)]
                for name, model in models.items()
                for events, constant, etas in (
                    ("", model.gain_over_constant, model.gain_over_etas),
                    (", large events", model.large_gain_over_constant, model.large_gain_over_etas),
                )
            ],
        )
        table(
            ["Windows reaching", "Observed", *models],
            [
                [
                    f"M{row[0].magnitude:.1f}",
                    f"{row[0].observed:,}",
                    *(f"{c.forecast:,.1f}" for c in row),
                ]
                for row in zip(*(model.counts for model in models.values()), strict=True)
            ],
        )
        table(
            ["Reliability", "Forecast", "Came true", "Cases"],
            [
                [name * (not k), f"{row.forecast:.2%}", f"{row.observed:.2%}", f"{row.cases:,}"]
                for name, model in models.items()
                for k, row in enumerate(model.reliability)
            ],
        )
    if rules := [rule for rule in board.rules if rule.hits + rule.misses + rule.pending]:
        table(
            ["Rule", "Bundle", "Hits", "Misses", "Pending", "Hits expected"],
            [
                [
                    *(rule.id, rule.bundle),
                    *(f"{count:,}" for count in (rule.hits, rule.misses, rule.pending)),
                    f"{(rule.confidence or 0) * (rule.hits + rule.misses):,.1f}",
                ]
                for rule in rules
            ],
        )
    console.print()


def _gain(gain: "Gain | None") -> str:
    return f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})" if gain else "too few"
