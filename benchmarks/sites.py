"""Running services to measure. Each is set up when first asked for, and kept until the run ends.

Real catalogs are moved in time, so that the chosen moment of their history is the present.
"""

import atexit
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from app.formats.event import events_of
from app.formats.reader import read_catalog
from app.models.bundle import find_bundle
from app.regions import activation
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, MINUTE_US, YEAR_US, to_us
from app.service import open_service, system_clock
from app.settings import Settings
from benchmarks.harness import SECONDS, Skipped, real_data, sized, timed
from benchmarks.peers import conventional
from tests.planted import Seismicity
from tests.postgres import fresh_database
from tests.processes import free_port, started, wait_until_serving
from tests.service import environment, serving, store

QUIET_US = to_us(datetime.fromisoformat("2015-06-15T12:00:00Z"))
NORCIA_US = to_us(datetime.fromisoformat("2016-10-30T06:40:18Z"))  # just after the Mw 6.6
SCENES = {"quiet": QUIET_US, "after Norcia": NORCIA_US + 20 * MINUTE_US}
SIMULATED_YEARS = 20
PEER = "conventional"

_kept = ExitStack()
atexit.register(_kept.close)
_numbers = itertools.count()


class Load(NamedTuple):
    requests: int
    per_s: float
    p99_ms: float


@dataclass(eq=False)
class Site:
    """A database that holds `catalog`, whose events have the ids e0, e1 and so on."""

    name: str
    catalog: Catalog
    now_us: int  # the catalog's present
    kind: str = "SQLite"
    region: str = "italy"

    def __post_init__(self) -> None:
        self.folder = Path(_kept.enter_context(tempfile.TemporaryDirectory()))
        self._running = _kept.enter_context(ExitStack())
        self.settings = Settings(data_dir=self.folder, database_url=self._new_database("ours"))
        with open_service(self.settings) as service:
            for first in range(0, len(self.catalog), 100_000):
                events = events_of(self.catalog[first : first + 100_000])
                store(service, [e._replace(id=f"e{n}") for n, e in enumerate(events, first)])
            if self.region == "italy":
                activation.activate(service, "italy", find_bundle("italy"))

    @cached_property
    def ours(self) -> httpx.Client:
        return self._running.enter_context(self.serving())

    @cached_property
    def theirs(self) -> httpx.Client:
        url, port = self._new_database("theirs"), free_port()
        conventional.fill(url, self.catalog)
        app = f"{conventional.__name__}:create_app"
        command = [sys.executable, "-m", "uvicorn", "--factory", app, "--log-level", "warning"]
        process = _kept.enter_context(started([*command, "--port", port], env={"DATABASE": url}))
        wait_until_serving(process, f"http://127.0.0.1:{port}/v1/forecast")
        return _kept.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120))

    def stop(self) -> None:
        self._running.close()
        vars(self).pop("ours", None)

    def serving(self, **env: str):
        return serving(self.settings, env=env, stderr=(self.folder / "log").open("a"))

    def get(self, path: str, client: httpx.Client | None = None, **query: object) -> httpx.Response:
        """An answer that was worked out for this request alone."""
        query = {"region": self.region, "_": next(_numbers), **query}
        return (client or self.ours).get(path, params=query).raise_for_status()

    def command(self, *words: str) -> float:
        """The seconds that a command takes, with its start-up."""
        line, env = [sys.executable, "-m", "app", *words], os.environ | environment(self.settings)
        return timed(lambda: subprocess.check_output(line, env=env), 1)[0]

    @property
    def largest_of_late(self) -> int:
        """The number of the largest event of the last 30 days."""
        first = int(self.catalog.time_us.searchsorted(self.now_us - 30 * DAY_US))
        return first + int(self.catalog.magnitude[first:].argmax())

    def _new_database(self, name: str) -> str:
        if self.kind == "SQLite":
            return f"sqlite:///{self.folder / name}.db"
        return _kept.enter_context(fresh_database(os.environ["QUAKECAST_TEST_POSTGRES"]))


@cache
def real_catalog(name: str) -> Catalog:
    return read_catalog([real_data() / "catalogs" / f"{name}.csv.gz"])


def until_now(catalog: Catalog, moment_us: int) -> tuple[Catalog, int]:
    now_us, earlier = system_clock(), catalog.between(None, moment_us)[-sized(10**9, 5000) :]
    return replace(earlier, time_us=earlier.time_us + (now_us - moment_us)), now_us


@cache
def italy(scene: str, kind: str = "SQLite") -> Site:
    return Site(f"{scene}, {kind}", *until_now(real_catalog("italy"), SCENES[scene]), kind)


@cache
def world() -> Site:
    catalog = real_catalog("world")
    site = Site("the world", *until_now(catalog, int(catalog.time_us[-1]) + 1), region="world")
    site.command("region", "add", "world", "--area", "world")
    return site


def simulated(events: int) -> Catalog:
    """About twenty years of Italy up to now, as densely as it takes."""
    end_us, manifest = system_clock(), find_bundle("italy").manifest
    process = Seismicity(manifest.area, manifest.mc, events / (2 * 365 * SIMULATED_YEARS))
    start_us = end_us - 2 * SIMULATED_YEARS * YEAR_US
    catalog = process.simulate(start_us, end_us, np.random.default_rng(0))[-events:]
    assert len(catalog) == events
    return catalog


@cache
def tenfold() -> Site:
    catalog = simulated(sized(1_000_000, 10_000))
    return Site(f"{len(catalog):,} simulated events, SQLite", catalog, system_clock())


def with_peers() -> Iterator[Site]:
    yield from (italy(scene, "SQLite") for scene in SCENES)
    if os.environ.get("QUAKECAST_TEST_POSTGRES"):
        yield italy("after Norcia", "PostgreSQL")
    else:
        print("| PostgreSQL is left out: QUAKECAST_TEST_POSTGRES names no server | | | | |")


def everywhere() -> Iterator[Site]:
    yield from with_peers()
    yield tenfold()


def load(client: httpx.Client, path: str, *arguments: object) -> Load:
    """Under wrk with 16 connections. `peers/load.lua` says what the arguments are."""
    if not shutil.which("wrk"):
        raise Skipped("the load generator wrk is not installed")
    script = Path(conventional.__file__).with_name("load.lua")
    options = ["-t1", "-c16", f"-d{SECONDS}", "--timeout", "30", "-s", script]
    command = ["wrk", *options, f"{client.base_url}{path}", *map(str, arguments)]
    result = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert result["requests"] > 0
    assert not result["failed"], f"{result['failed']} requests to {path} failed"
    return Load(result["requests"], result["requests"] / result["seconds"], result["p99_ms"])
