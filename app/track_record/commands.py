"""`quakecast forecasts` and `quakecast scores`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.terminal import time_option

if TYPE_CHECKING:
    from app.track_record.scoreboard import Scoreboard, Scoreboards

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
    from app.service import open_service
    from app.track_record import forecast_log
    from app.track_record.store import Selection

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
    from app.service import open_service
    from app.track_record.scoreboard import scoreboards

    with open_service() as service:
        show(scoreboards(service, region, start, end, trigger), as_json)


def show(boards: "Scoreboards", as_json: bool) -> None:
    from app.regions.registry import HOW_TO_ACTIVATE

    if as_json:
        typer.echo(boards.model_dump_json(indent=2))
        return
    if not boards.scores:
        typer.echo(f"There is no region yet: {HOW_TO_ACTIVATE}.")
    for board in boards.scores:
        _show(board)


def _show(board: "Scoreboard") -> None:
    from app.terminal import scores

    period = (
        f", {board.start:%Y-%m-%d %H:%M} to {board.end:%Y-%m-%d %H:%M} UTC" if board.end else ""
    )
    left_out = [f"{count:,} {why.replace('_', ' ')}" for why, count in board.left_out if count]
    scores.show(
        board.region + period,
        board.summary,
        f"Left out: {', '.join(left_out) or 'none'}. Missing hours: {board.missing_hours:,}.",
    )
    if board.models:
        scores.show_scores(board.models)
    if rules := [rule for rule in board.rules if rule.hits + rule.misses + rule.pending]:
        table = scores.table("Rules", "", "bundle", "hits", "misses", "pending", "hits expected")
        for rule in rules:
            counts = (f"{count:,}" for count in (rule.hits, rule.misses, rule.pending))
            expected = (rule.confidence or 0) * (rule.hits + rule.misses)
            table.add_row(rule.id, rule.bundle, *counts, f"{expected:,.1f}")
        scores.show(table)
