"""`quakecast forecasts` and `quakecast scores`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.terminal import time_option

if TYPE_CHECKING:
    from app.track_record.scoreboard import Horizon, Scoreboard, Scoreboards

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
        Literal["hourly", "event", "daily", "advisory", "correction", "all"] | None,
        typer.Option(help="With neither this nor --hours: the records for the next hour."),
    ] = None,
    hours: Annotated[int | None, typer.Option(min=1, help="The length of the window.")] = None,
    model: Annotated[
        str | None, typer.Option(help="Such as etas. Default: the one that was served.")
    ] = None,
) -> None:
    """Write the forecasts on record to standard output as CSV."""
    from app.service import open_service
    from app.track_record import forecast_log

    with open_service() as service:
        selection = forecast_log.select(service, region, start, end, trigger, hours)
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
    at: Annotated[int | None, time_option("Use no later event. Default: --end, or now.")] = None,
    superseded: Annotated[
        bool, typer.Option("--superseded", help="Also score the records whose event proved wrong.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show how the forecasts on record have turned out."""
    from app.service import open_service
    from app.track_record.scoreboard import Query, scoreboards

    with open_service() as service:
        query = Query(start, end, trigger, at, with_superseded=superseded)
        show(scoreboards(service, region, query), as_json)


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
    scores.show(
        board.region + period,
        board.summary,
        f"{_left_out(board)} Missing hours: {board.missing_hours:,}.",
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
    for horizon in board.horizons[1:]:
        _show_longer(horizon)


def _show_longer(horizon: "Horizon") -> None:
    from app.terminal import scores

    kind = "Advisories" if horizon.trigger == "advisory" else "Daily forecasts"
    lines = [f"{kind} for {horizon.hours:,} h. {horizon.summary} {_left_out(horizon)}"]
    if own := horizon.models.get(horizon.model or ""):
        lines.append(f"  Largest magnitude, gain over ETAS: {scores.gain(own.gain_over_etas)}.")
    if place := horizon.place:
        gains = map(scores.gain, (place.gain_over_background, place.gain_over_etas))
        told = "  Place of {:,} events, gain over the long-term map: {}; over ETAS: {}."
        lines.append(told.format(place.events, *gains))
    lines += [
        f"  M{row.magnitude}+: {row.expected:,.1f} expected, {row.observed:,} came; "
        f"the range held in {row.range_held:.0%} of windows."
        for row in horizon.events.get(horizon.model or "", [])[::3]
    ]
    scores.show(*lines)


def _left_out(horizon: "Horizon") -> str:
    counts = [f"{count:,} {why.replace('_', ' ')}" for why, count in horizon.left_out if count]
    return f"Left out: {', '.join(counts) or 'none'}."
