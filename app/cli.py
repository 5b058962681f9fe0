"""The `quakecast` command. Each subject's module imports what is heavy only when it runs."""

import typer

from app import terminal
from app.advisories import commands as advisory_commands
from app.demo import commands as demo_commands
from app.events import commands as event_commands
from app.events import file_commands
from app.feeds import commands as feed_commands
from app.forecasts import commands as forecast_commands
from app.operations import commands as operation_commands
from app.regions import commands as region_commands
from app.replay import commands as replay_commands
from app.track_record import commands as track_record_commands

commands = typer.Typer(
    help="Forecasts of the largest earthquake of the next hour.",
    epilog="Example: quakecast demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for subject in (
    demo_commands,
    operation_commands,
    event_commands,
    file_commands,
    region_commands,
    forecast_commands,
    advisory_commands,
    feed_commands,
    track_record_commands,
    replay_commands,
):
    commands.add_typer(subject.commands)


def main() -> None:
    terminal.run(commands)
