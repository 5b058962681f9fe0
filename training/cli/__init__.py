"""The `quakecast-train` command. Each command imports what is heavy only when it runs."""

from importlib.util import find_spec

import typer

from app import terminal
from app.errors import Unavailable
from training.cli import fit, pretrain, refit, reproduce, scoring

commands = typer.Typer(
    help="Fit Quakecast's models on a catalog, and score them.",
    epilog="Example: quakecast-train fit catalog.csv --out region.bundle",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.add_typer(fit.commands)
commands.add_typer(scoring.commands)
commands.add_typer(refit.commands)
commands.add_typer(pretrain.commands)
commands.add_typer(reproduce.commands, name="reproduce")


@commands.callback()
def _require_the_train_extra(context: typer.Context) -> None:
    if context.invoked_subcommand != "backtest" and not find_spec("torch"):
        raise Unavailable("training needs the `train` extra; the README shows how to install it.")


def main() -> None:
    terminal.run(commands)
