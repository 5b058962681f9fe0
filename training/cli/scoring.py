"""`quakecast-train backtest` and `quakecast-train evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app import terminal
from app.errors import InvalidInput
from app.formats.options import ReadOptions
from app.seismology.times import DAY_US, HOUR_US, YEAR_US, rounded_up, to_datetime, to_iso, to_us
from app.terminal import time_option
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone
from training.cli.options import Box, Json, Mc, require_writable

if TYPE_CHECKING:
    from app.models.forecaster import Forecaster

MAX_YEARS = 200

commands = typer.Typer()

BundleName = Annotated[
    str,
    typer.Argument(metavar="BUNDLE", help="A file, or one that is shipped: pretrained or italy."),
]
Start = Annotated[
    int | None,
    time_option("The first window's start. Default: the fit's end, or after a year of events."),
]
End = Annotated[int | None, time_option("Where the period ends. Default: at the last event.")]
Hours = Annotated[int, typer.Option(min=1, max=8760, help="The windows' length.")]


@commands.command(
    epilog="Example: quakecast-train backtest italy.bundle italy.csv "
    "--start 2013-01-01 --end 2019-01-01 --out forecasts.csv"
)
def backtest(
    bundle: BundleName,
    files: Files,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The file to write.")],
    start: Start = None,
    end: End = None,
    hours: Hours = 1,
    mc: Mc = None,
    area: Box = None,
    model: Annotated[
        Literal["lstm", "etas"] | None, typer.Option(help="Default: the bundle's choice.")
    ] = None,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Write the forecast that the service would have given on every hour of a period."""
    from training.evaluation.backtest import write_backtest

    require_writable(out, [Path(bundle), *files])
    options = ReadOptions.of(column, day_first, skip_bad_rows, timezone)
    forecaster, start = _forecaster(bundle, files, options, start, mc, area)
    start, end = _period(forecaster, start, end, 1)
    name = forecaster.bundle.model_name(model)
    rows = write_backtest(out, forecaster, start, end, hours, name)
    typer.echo(f"Wrote {rows:,} forecasts by {name} to {out}.")


@commands.command(
    epilog="Example: quakecast-train evaluate italy.bundle italy.csv --start 2013-01-01"
)
def evaluate(
    bundle: BundleName,
    files: Files,
    start: Start = None,
    end: End = None,
    hours: Hours = 1,
    mc: Mc = None,
    area: Box = None,
    card: Annotated[
        Path | None,
        typer.Option("--card", "--out", metavar="HTML", help="Also write a model card."),
    ] = None,
    sample: Annotated[
        int,
        typer.Option(
            min=10, max=5000, help="Events that score place, and windows that score ranges."
        ),
    ] = 300,
    cell_degrees: Annotated[
        float | None, typer.Option(help="The cells that score place.", show_default="the map's")
    ] = None,
    json: Json = False,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Score a bundle's magnitudes, counts and maps, beside a constant rate and plain ETAS."""
    from training.cli.summary import show_evaluation
    from training.evaluation import skill

    if card:
        require_writable(card, [Path(bundle), *files])
    options = ReadOptions.of(column, day_first, skip_bad_rows, timezone)
    forecaster, start = _forecaster(bundle, files, options, start, mc, area)
    period = _period(forecaster, start, end, hours)
    result = skill.evaluate(forecaster, *period, hours, sample=sample, cell_degrees=cell_degrees)
    if json:
        typer.echo(result.model_dump_json(indent=2))
    else:
        show_evaluation(result)
    if card:
        from training.card import write_card

        shown = forecaster.bundle, forecaster.counting, forecaster.catalog, result
        write_card(card, *shown, source=", ".join(file.name for file in files))
        typer.echo(f"Wrote the model card to {card}.", err=True)


def _forecaster(
    name: str,
    files: list[Path],
    options: ReadOptions,
    start_us: int | None,
    mc: float | None,
    box: str | None,
) -> tuple["Forecaster", int | None]:
    """Events reach the models as they do in the service, with their magnitudes converted.

    A pretrained bundle's region is found from the events before the start, which is given back.
    """
    from app.models.bundle import find_bundle
    from app.models.forecaster import Forecaster
    from app.models.intake import COLUMNS, Intake
    from training.counting import find_counting

    bundle, area = find_bundle(name), None if box is None else terminal.box(box)
    counting = bundle.manifest.counting
    if counting and (mc not in (None, counting.mc) or area not in (None, counting.area)):
        raise InvalidInput(
            f"--mc and --area are for a pretrained bundle; this one was fitted for its own area "
            f"and M{counting.mc:g}."
        )
    reading = terminal.read(files, options)
    if not counting:
        whole = reading.catalog()
        if start_us is None and len(whole):
            history_us = min(YEAR_US, int(whole.time_us[-1] - whole.time_us[0]) // 2)
            start_us = rounded_up(int(whole.time_us[0]) + history_us + 1, DAY_US)
        # Given both, a region needs no history: only the rounding of magnitudes is looked up.
        is_new = (
            area
            and mc is not None
            and not len(whole.between(None, start_us).inside(area).reaching(mc))
        )
        counting = find_counting(whole, None if is_new else start_us, mc=mc, area=area)
    catalog, _ = Intake(counting).revise(reading.earthquakes.select(COLUMNS).rows())
    forecaster = Forecaster(bundle, catalog, counting)
    if not len(forecaster.catalog):
        raise InvalidInput(
            f"no event of the catalog is in the bundle's area and reaches M{counting.mc:g}."
        )
    return forecaster, start_us


def _period(
    forecaster: "Forecaster", start_us: int | None, end_us: int | None, hours: int
) -> tuple[int, int]:
    """The period asked for, with a caution where a score on it would mislead."""
    manifest, time_us = forecaster.bundle.manifest, forecaster.catalog.time_us
    first_us, last_us = int(time_us[0]), int(time_us[-1])
    fitted_us = to_us(manifest.span.end) if manifest.span else first_us
    start_us = max(fitted_us, first_us // DAY_US * DAY_US) if start_us is None else start_us
    end_us = rounded_up(last_us + 1, HOUR_US) if end_us is None else end_us
    period = f"from {to_iso(start_us)} to {to_iso(end_us)}"
    if end_us - start_us < hours * HOUR_US:
        raise InvalidInput(f"no window of {hours} h fits {period}; check --start and --end.")
    if end_us - start_us > MAX_YEARS * YEAR_US:
        raise InvalidInput(f"the period {period} is longer than the limit of {MAX_YEARS} years.")
    if manifest.span and start_us < fitted_us:
        caution = f"the bundle was fitted up to {to_iso(fitted_us)}; earlier hours are not a test"
        typer.echo(f"Caution: {caution}.", err=True)
    elif seen := manifest.seen_in_pretraining(to_datetime(start_us)):
        typer.echo(f"Caution: {seen}", err=True)
    believable_us = forecaster.coverage.believable_silence_us(end_us)
    if max(end_us - last_us, first_us - start_us) > believable_us:
        caution = f"the catalog covers only {to_iso(first_us)} to {to_iso(last_us)}"
        typer.echo(f"Caution: {caution}; other hours were not observed.", err=True)
    return start_us, end_us
