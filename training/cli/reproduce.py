"""`quakecast-train reproduce`: each paper's result, beside what it is worth."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.errors import InvalidInput
from app.formats.options import ReadOptions
from app.terminal import box, numbers, read
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone
from training.cli.options import Json, Seed

if TYPE_CHECKING:
    from training.papers.report import Report

commands = typer.Typer(
    help="Reproduce a paper's result, beside controls that show what it is worth.",
    epilog="Example: quakecast-train reproduce lstm italy.csv",
    no_args_is_help=True,
)

Threshold = Annotated[
    float, typer.Option("--threshold", "--mc", help="Leave out events below this magnitude.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Save the tables, figures and models in this folder."),
]


@commands.command(epilog="Example: quakecast-train reproduce rules iberia.csv --out rules-paper")
def rules(
    files: Files,
    area: Annotated[
        str, typer.Option(help="SOUTH,NORTH,WEST,EAST in degrees, or all.")
    ] = "-90,37.5,-180,-1",
    threshold: Threshold = 3.0,
    classes: Annotated[
        str | None,
        typer.Option(
            metavar="MEDIUM,LARGE",
            help="The magnitudes at which the medium and large classes begin.",
            show_default="0.5 and 1.4 above the threshold: 3.5,4.4",
        ),
    ] = None,
    seed: Seed = 0,
    json: Json = False,
    out: Out = None,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Association rules and an M5P tree on mainshocks (Martínez-Álvarez and others)."""
    from training.papers.rules import reproduce
    from training.papers.rules_report import report
    from training.rules.fitting import MAINSHOCK_CLASSES

    medium, large = (threshold + above for above in MAINSHOCK_CLASSES[1:])
    if classes is not None:
        medium, large = numbers(classes, 2, "--classes takes MEDIUM,LARGE, such as 3.5,4.4")
    if not threshold < medium < large:
        raise InvalidInput(
            f"--threshold and --classes must rise, but they are {threshold:g} and "
            f"{medium:g},{large:g}."
        )
    limits, outline = (threshold, medium, large), box(area)
    catalog = read(files, ReadOptions.of(column, day_first, skip_bad_rows, timezone)).catalog()
    _present(report(reproduce(catalog, outline, limits, seed), limits), json, out)


@commands.command(epilog="Example: quakecast-train reproduce lstm italy.csv --out lstm-paper")
def lstm(
    files: Files,
    threshold: Threshold = 1.5,
    daily_threshold: Annotated[
        float, typer.Option(help="The threshold for the series of daily maxima.")
    ] = 2.0,
    seed: Seed = 0,
    json: Json = False,
    out: Out = None,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """An LSTM on each hour's largest magnitude (González, Yu and Telesca)."""
    catalog = read(files, ReadOptions.of(column, day_first, skip_bad_rows, timezone)).catalog()

    from training.papers.lstm import reproduce
    from training.papers.lstm_report import report

    _present(report(reproduce(catalog, threshold, daily_threshold, seed)), json, out)


def _present(report: "Report", json: bool, out: Path | None) -> None:
    if json:
        typer.echo(report.json())
    else:
        report.show()
    if out:
        try:
            report.save(out)
        except OSError as error:
            raise InvalidInput(f"cannot save in {out}: {error.strerror}.") from error
        typer.echo(f"Saved the tables and figures in {out}", err=True)
