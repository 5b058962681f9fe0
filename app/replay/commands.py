"""`quakecast replay`."""

import re
import signal
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app import terminal
from app.errors import InvalidInput
from app.formats.options import ReadOptions
from app.http.server import Host, Port, run_server
from app.seismology.times import DAY_US, SECOND_US, to_datetime
from app.terminal.options import Column, DayFirst, Files, SkipBadRows, Timezone
from app.track_record.commands import Json, show

if TYPE_CHECKING:
    from app.service import Service

commands = typer.Typer()


@commands.command(
    epilog="Example: quakecast replay italy.csv --start 2016-10-26 --end 2016-11-01 --speed 3600"
)
def replay(
    files: Files,
    start: Annotated[int, terminal.time_option("Earlier events are loaded first, as history.")],
    end: Annotated[int, terminal.time_option("Where the replay ends.")],
    speed: Annotated[
        float, typer.Option(min=0, help="Times real time; 0 is as fast as it can go.")
    ] = 0,
    bundle: Annotated[
        str | None,
        typer.Option(help="A bundle's file.", show_default="italy, or pretrained with --area"),
    ] = None,
    area: Annotated[
        str | None, typer.Option(help="SOUTH,NORTH,WEST,EAST or world, for the pretrained model.")
    ] = None,
    mc: Annotated[float | None, typer.Option(help="The magnitude of completeness there.")] = None,
    region: Annotated[
        str | None, typer.Option(help="What to call the region.", show_default="as a fitted bundle")
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Keep the replay in this new or empty folder."),
    ] = None,
    stay: Annotated[bool, typer.Option("--stay", help="Keep serving after the end.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8001,
    as_json: Json = False,
    column: Column = None,
    day_first: DayFirst = None,
    skip_bad_rows: SkipBadRows = False,
    timezone: Timezone = None,
) -> None:
    """Play a past sequence through the service, apart from your own data, and show its scores."""
    from pydantic import SecretStr

    from app import logs
    from app.jobs import Job
    from app.main import create_app
    from app.models.bundle import PRETRAINED, find_bundle
    from app.replay.playback import open_replay
    from app.settings import Settings
    from app.track_record.scoreboard import scoreboards

    if data_dir and data_dir.is_dir() and any(data_dir.iterdir()):
        raise InvalidInput(f"--data-dir: {data_dir} is not empty; a replay needs its own folder")
    if (area is None) != (mc is None):
        raise InvalidInput("give --area and --mc together")
    place = None if area is None or mc is None else (terminal.box(area), mc)
    bundle = bundle or (PRETRAINED if place else "italy")
    checked = find_bundle(bundle)
    reading = terminal.read(files, ReadOptions.of(column, day_first, skip_bad_rows, timezone))
    words = [] if place else re.findall("[A-Za-z0-9]+", Path(bundle).stem)
    name = region or "-".join(words)[:64] or "replay"

    with ExitStack() as stack:
        folder = data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # The keys stay the usual ones, so that `quakecast key` serves for a replay too.
        settings = Settings(database_url=SecretStr(f"sqlite:///{folder / 'quakecast.db'}"))
        settings.log_level = "warning"
        logs.configure(settings)
        progress = stack.enter_context(terminal.progress())
        task = progress.add_task("Loading the earlier events", total=end - start)
        opening = open_replay(settings, name, checked, reading, (start, end), place)
        playback = stack.enter_context(opening)
        if port:
            progress.print(f"Replaying at http://{host}:{port}/")
        began = cache(time.monotonic)  # fixed by its first call, once the server is up

        def play(service: "Service") -> None:
            if service.clock() < end:
                elapsed_us = (time.monotonic() - began()) * SECOND_US
                due_us = start + max(elapsed_us, 0) * speed if speed else end
                playback.advance(int(min(service.clock() + DAY_US, due_us)))
                moment = f"{to_datetime(service.clock()):%Y-%m-%d %H:%M}"
                progress.update(task, completed=service.clock() - start, description=moment)
                if service.clock() == end:
                    progress.stop()
                    show(scoreboards(service), as_json)
                    if not stay:
                        signal.raise_signal(signal.SIGINT)

        pause_s = 0.1 if 0 < speed < DAY_US / SECOND_US else 0.001
        run_server(create_app(playback.service, [Job(play, pause_s)]), host, port)
