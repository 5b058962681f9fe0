"""The ETAS likelihood beside the all-pairs sum, and `quakecast-train` on small and large input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from app.models.bundle import find_bundle
from app.seismology.times import DAY_US, HOUR_US
from benchmarks.harness import Row, measured, real_data, timed
from benchmarks.peers import all_pairs
from benchmarks.scale import write_catalog
from tests.catalogs import START_US, simulated
from training.etas import Likelihood


def rows() -> Iterator[Row]:
    yield from _likelihood()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _command(folder, "--help", "--help")
        for events in 10_000, 100_000, 1_000_000:
            write_catalog(folder / "simulated.csv", find_bundle("italy"), events)
            yield from _command(folder, f"fit, {events:,} events", "fit simulated.csv --out b")
        (folder / "italy").symlink_to(real_data() / "catalogs" / "italy.csv.gz")
        period = "--start 2013-01-01 --end 2019-01-01"
        for job, words in {
            "fit, Italy": "fit italy --mc 1.5 --until 2013-01-01 --out b",
            "backtest, Italy, six years": f"backtest b italy {period} --out forecasts.csv",
            "evaluate, Italy, six years": f"evaluate b italy {period}",
            "reproduce lstm, Italy": "reproduce lstm italy",
        }.items():
            yield from _command(folder, job, words)


def _likelihood() -> Iterator[Row]:
    catalog = simulated(60, per_day=300)[:20_000]
    end_us = (int(catalog.time_us[-1]) // DAY_US + 1) * DAY_US
    hours, span = (catalog.time_us - START_US) / HOUR_US, (end_us - START_US) / HOUR_US
    parameters = np.array([*np.log([9, 0.03, 0.1]), 1.15, 1.5])
    peer = parameters, hours, catalog.magnitude - 1.5, span
    theirs, expected = timed(lambda: all_pairs.likelihood(*peer), 1)

    prepared, likelihood = timed(
        lambda: Likelihood(catalog, mc=1.5, start_us=START_US, end_us=end_us)
    )
    ours, answer = timed(lambda: likelihood(parameters))
    for figure, other in zip(answer, expected, strict=True):
        np.testing.assert_allclose(figure, other, rtol=0.01)  # ours has a taper of three years
    job = f"ETAS likelihood and gradient, {len(catalog):,} events"
    versus = {"peer": "all pairs in torch", "theirs": theirs, "target": 500}
    yield Row(job, ours, **versus)
    yield Row(f"{job}, with the set-up that a fit does once", prepared + ours, **versus)


def _command(folder: Path, job: str, words: str) -> Iterator[Row]:
    seconds, megabytes = measured(folder, "quakecast-train", *words.split())
    yield Row(f"quakecast-train {job}", seconds)
    yield Row(f"quakecast-train {job}: peak memory", megabytes, "MB")
