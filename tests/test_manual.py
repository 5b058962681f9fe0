"""The README and docs/: their commands run as written, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer.main

from app import cli
from app.seismology.area import Area
from app.seismology.times import DAY_US
from tests.catalogs import simulated
from tests.planted import Seismicity
from tests.processes import free_port, started, wait_until_serving
from training import cli as training_cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = Path(sys.executable).parent
PARSERS = {"quakecast": cli.commands, "quakecast-train": training_cli.commands}

NOT_RUN = {
    "needs Docker": r"^docker |>> \.env$",
    "calls an agency": r"quakecast (fetch|feed add) |QUAKECAST_FEED",
    "needs what an agency sent": r"\bnz\.(csv|bundle)",
    "names an outside webhook": r"https://example\.org/",
    "installs, builds, tests or times": r"\bmake |\bpip |-m venv |^git |pytest |-m benchmarks\b",
}
DEMO_URL = "http://127.0.0.1:8000/"
RUN = rf"(\w+=\S+ )*(quakecast |quakecast-train |curl .*{re.escape(DEMO_URL)})"
SERVES = r"quakecast (serve|demo|replay .*--stay)"

pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    """Those of the page's shell blocks, without comments."""
    command = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)).splitlines():
        command += re.sub(r"(^|\s+)# .*", "", line)
        if command.endswith(("\\", "|")) or command.count("'") % 2:
            command = command.removesuffix("\\")
        elif command:
            yield command
            command = ""


def is_run(command):
    return not any(re.search(pattern, command) for pattern in NOT_RUN.values())


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A folder with simulated catalogs under the names that the docs use, and the demo's URL."""
    folder, port = tmp_path_factory.mktemp("manual"), free_port()
    alboran = Seismicity(Area.box(south=33, north=37, west=-10, east=-2), 3.0, 0.1)
    for name, catalog in {
        "catalog.csv": simulated(40, per_day=6),
        "italy.csv": simulated(60, start_us=17_060 * DAY_US),  # from 2016-09-16
        "italy.csv.gz": simulated(120, per_day=5, start_us=15_666 * DAY_US),  # from 2012-11-22
        "older.csv.gz": alboran.simulate(0, 100 * DAY_US, np.random.default_rng(1)),
        "iberia.csv.gz": alboran.simulate(0, 2000 * DAY_US, np.random.default_rng(0)),
    }.items():
        table = pl.DataFrame(catalog.columns, ["time", "lat", "lon", "depth", "magnitude"])
        table = table.cast({"time": pl.Datetime("us", "UTC")})
        table.write_csv(folder / name, compression="gzip" if ".gz" in name else "uncompressed")
    with (folder / "events.xml").open("wb") as quakeml:
        convert = [SCRIPTS / "quakecast", "convert", "iberia.csv.gz", "--format", "quakeml"]
        subprocess.run(convert, cwd=folder, stdout=quakeml, check=True)
    (folder / ".venv").symlink_to(SCRIPTS.parent)
    (folder / ".curlrc").write_text('noproxy = "*"\nfail-with-body\nno-progress-meter\n')
    command = [SCRIPTS / "quakecast", "demo", "--port", port]
    with started(command, env={"QUAKECAST_DATA_DIR": folder / "data"}) as process:
        url = f"http://127.0.0.1:{port}/"
        wait_until_serving(process, url + "v1/forecast")
        yield folder, url


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != "quickstart.md"], ids=lambda page: page.name
)  # that one has a test of its own
def test_the_commands_run_as_written(page, demo, tmp_path):
    folder, url = demo
    # A copy of the keys, since one page changes them.
    shutil.copytree(folder / "data", tmp_path / "data", ignore=shutil.ignore_patterns("demo"))
    env = {
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        "CURL_HOME": str(folder),
        "QUAKECAST_DATA_DIR": str(tmp_path / "data"),
    }
    if page.name not in ("README.md", "regions.md", "feeds.md"):  # they add regions of their own
        env["QUAKECAST_DATABASE_URL"] = f"sqlite:///{folder}/data/demo/quakecast.db"

    for command in filter(is_run, commands(page)):
        is_local = re.match(RUN, command) and not re.search(r"://\w", command.replace(DEMO_URL, ""))
        assert is_local, f"this may reach another host, so list it in NOT_RUN: {command}"
        command, port = command.replace(DEMO_URL, url), free_port()
        if serves := re.search(SERVES, command):
            command += f" --port {port}"
        elif re.match(r"quakecast-train (fit|pretrain) [^|]*$", command):
            command += " --steps 2"
        shell = ["bash", "-o", "pipefail", "-c", command]
        with started(shell, env=env, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            if serves:
                wait_until_serving(process, f"http://127.0.0.1:{port}/readyz")
            elif "/v1/stream" in command:
                assert "event: ready\n" in process.stdout, command
            else:
                output, _ = process.communicate(timeout=600)
                assert process.returncode == 0, f"{command}\n{output}"


@pages
def test_the_commands_that_are_not_run_or_stand_in_the_text_have_real_options(page):
    in_text = re.findall(r"`(quakecast(?:-train)? [^`]+)`", page.read_text())
    not_run = [command for command in commands(page) if not is_run(command)]
    for command in in_text + not_run:
        if call := re.search(r"(?:^|exec api )(quakecast|quakecast-train) (.*)", command, re.S):
            parser, words = typer.main.get_command(PARSERS[call[1]]), shlex.split(call[2])
            while hasattr(parser, "commands") and words and words[0] != "--help":
                parser = parser.commands[words.pop(0)]
            known = {name for each in parser.params for name in each.opts + each.secondary_opts}
            used = {word.split("=")[0] for word in words if word.startswith("--")}
            assert used <= known | {"--help"}, command


@pages
def test_the_links_and_their_anchors_resolve(page):
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{path}#{anchor}"
