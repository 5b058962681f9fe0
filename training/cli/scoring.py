"""`quakecast-train backtest` and `quakecast-train evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.errors import InvalidInput
from app.formats.options import ReadOptions
from app.seismology.times import DAY_US, HOUR_US, YEAR_US, rounded_up, to_iso, to_us
from app.terminal import read, time_option
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone
from training.cli.options import Json, require_writable

if TYPE_CHECKING:
    from app.models.forecaster import Forecaster

MAX_YEARS = 200

commands = typer.Typer()

BundleName = Annotated[
    str, typer.Argument(metavar="BUNDLE", help="A file from `fit`, or `italy`, which is shipped.")
]
Start = Annotated[int | None, time_option("The first window's start. Default: the fit's end.")]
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
    forecaster = _forecaster(
        bundle, files, ReadOptions.of(column, day_first, skip_bad_rows, timezone)
    )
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
    card: Annotated[
        Path | None,
        typer.Option("--card", "--out", metavar="HTML", help="Also write a model card."),
    ] = None,
    json: Json = False,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Score a bundle on a period, beside a constant rate, ETAS and repeating the last value."""
    from training.cli.summary import show_evaluation
    from training.evaluation import skill

    if card:
        require_writable(card, [Path(bundle), *files])
    forecaster = _forecaster(
        bundle, files, ReadOptions.of(column, day_first, skip_bad_rows, timezone)
    )
    result = skill.evaluate(forecaster, *_period(forecaster, start, end, hours), hours)
    if json:
        typer.echo(result.model_dump_json(indent=2))
    else:
        show_evaluation(result)
    if card:
        from training.card import write_card

        write_card(card, forecaster.bundle, forecaster.catalog, result)
        typer.echo(f"Wrote the model card to {card}.", err=True)


def _forecaster(name: str, files: list[Path], options: ReadOptions) -> "Forecaster":
    """Events reach the models as they do in the service, with their magnitudes converted."""
    from app.models.bundle import find_bundle
    from app.models.forecaster import Forecaster
    from app.models.intake import COLUMNS, Intake

    bundle = find_bundle(name)
    rows = read(files, options).earthquakes.select(COLUMNS).rows()
    catalog, _ = Intake(bundle.manifest.fitted_for).revise(rows)
    forecaster = Forecaster(bundle, catalog)
    if not len(forecaster.catalog):
        raise InvalidInput(
            f"no event of the catalog is in the bundle's area and reaches M{bundle.manifest.mc:g}."
        )
    return forecaster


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
    if start_us < fitted_us:
        caution = f"the bundle was fitted up to {to_iso(fitted_us)}; earlier hours are not a test"
        typer.echo(f"Caution: {caution}.", err=True)
    if max(end_us - last_us, first_us - start_us) > forecaster.coverage.believable_silence_us(
        end_us
    ):
        caution = f"the catalog covers only {to_iso(first_us)} to {to_iso(last_us)}"
        typer.echo(f"Caution: {caution}; other hours were not observed.", err=True)
    return start_us, end_us
