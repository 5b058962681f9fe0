"""The `quakecast` command. Each subject's module imports what is heavy only when it runs."""

import typer

from app import terminal
from app.cli import demo, events, feeds, files, forecast, operations, record, regions, replay

commands = typer.Typer(
    help="Forecasts of the largest earthquake of the next hour.",
    epilog="Example: quakecast demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for subject in demo, operations, events, files, regions, forecast, feeds, record, replay:
    commands.add_typer(subject.commands)


def main() -> None:
    terminal.run(commands)
