"""Fitting, simulating and backtesting, and `quakecast-train` on small and large input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from app.models.process import Parameters, Process
from app.seismology.area import Area
from app.seismology.times import DAY_US
from app.seismology.windows import Window
from benchmarks import sites
from benchmarks.harness import SMOKE, Row, measured, real_data, sized, timed
from benchmarks.scale import write_catalog
from training.process import Sample, fine_tune

# Timed earlier on a busy machine of the same kind, with that package's own catalog.
PEER = "lmizrahi/etas, not measured side by side"
PEER_EVENTS, PEER_FIT_S, PEER_100_CATALOGS_S = 3303, 51, 6.2
CALIFORNIA = Area.box(south=32, north=37, west=-121, east=-114)
ETAS_MC = 3.0


def etas() -> Iterator[Row]:
    catalog = sites.real_catalog("southern-california-long").reaching(ETAS_MC).inside(CALIFORNIA)
    catalog = catalog[-sized(PEER_EVENTS, 500) :]
    start_us, end_us = int(catalog.time_us[0]), int(catalog.time_us[-1]) + DAY_US
    sample = Sample("california", catalog, CALIFORNIA, ETAS_MC, 0.01, start_us, end_us)
    start = {"etas": Process(Parameters())}
    fine_tune(start, sample, steps=4)  # compiles the loops
    seconds, fitted = timed(lambda: fine_tune(start, sample, steps=4 if SMOKE else None), 1)
    yield Row(f"Space-time ETAS fit, {len(catalog):,} events", seconds, "s", PEER, PEER_FIT_S, 20)

    tracker = fitted.models["etas"].follow(CALIFORNIA, ETAS_MC, 0.01)
    tracker.update(catalog)
    seeds = iter(range(3))
    seconds, (ids, _) = timed(
        lambda: tracker.forecast(Window(end_us, 24)).simulate(100, next(seeds), ETAS_MC)
    )
    assert 0 < len(np.unique(ids)) <= 100
    yield Row("100 simulated catalogs of one day", seconds, "s", PEER, PEER_100_CATALOGS_S, 100)

    site = sites.italy("after Norcia", "SQLite")
    seconds, _ = timed(lambda: site.get("/v1/forecast/catalogs", hours=24, count=100))
    yield Row(f"The same over HTTP; {site.name}", seconds)


def backtest() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        period = f"--start 2013-01-01 --end {'2013-01-08' if SMOKE else '2019-01-01'}"
        words = f"backtest italy {_italy(Path(name))} {period} --out forecasts.csv"
        yield from _command(Path(name), f"backtest, hourly, Italy, {period}", words, guide=30)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _command(folder, "--help", "--help")
        for events in [2000] if SMOKE else [10_000, 100_000, 1_000_000]:
            write_catalog(folder / "simulated.csv", events)
            yield from _command(folder, f"fit, {events:,} events", "fit simulated.csv --out b")
        if SMOKE:
            return
        italy = _italy(folder)
        for job, words in {
            "fit, Italy": f"fit {italy} --mc 1.5 --until 2013-01-01 --out b",
            "evaluate, Italy, six years": f"evaluate b {italy} --start 2013-01-01 --end 2019-01-01",
            "reproduce lstm, Italy": f"reproduce lstm {italy}",
        }.items():
            yield from _command(folder, job, words)


def _italy(folder: Path) -> str:
    (folder / "italy.csv.gz").symlink_to(real_data() / "catalogs" / "italy.csv.gz")
    return "italy.csv.gz"


def _command(folder: Path, job: str, words: str, guide: float | None = None) -> Iterator[Row]:
    seconds, megabytes = measured(folder, "quakecast-train", *words.split())
    yield Row(f"quakecast-train {job}", seconds, guide=guide)
    yield Row("Its peak memory", megabytes, "MB")
