"""Declustering and the rolling b-value beside SeismoStats, and the indicators as history grows."""

import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from app.formats.reader import read_catalog
from app.seismology.area import Area
from app.seismology.declustering import gardner_knopoff
from app.seismology.indicators import Indicators
from app.seismology.magnitudes import rolling_b_value
from app.seismology.splicing import Unchanged
from app.seismology.times import DAY_US
from benchmarks.harness import Row, Skipped, real_data, timed
from tests.planted import Seismicity


def rows() -> Iterator[Row]:
    seismicity = Seismicity(Area.box(south=36, north=47, west=6, east=19), 1.5, 20)
    history = seismicity.simulate(0, 30_000 * DAY_US, np.random.default_rng(0))
    for count in (100_000, 1_000_000):
        catalog, indicators = history[:count], Indicators(mc=1.5, bin_width=0.1)
        assert len(catalog) == count
        last_is_new = Unchanged(count - 1, 0)
        jobs = {
            "Gardner-Knopoff": partial(gardner_knopoff, catalog),
            "Indicators built": partial(indicators.update, catalog),
            "Indicators after one more event": partial(indicators.update, catalog, last_is_new),
            "Indicators at one time": partial(indicators.at, catalog.time_us[-1:]),
        }
        for name, job in jobs.items():
            yield Row(f"{name}, {count:,} simulated events", timed(job)[0])
    yield from _beside_seismostats()


def _beside_seismostats() -> Iterator[Row]:
    if not find_spec("seismostats"):
        raise Skipped("SeismoStats is not installed")
    from benchmarks.peers import seismostats as peer

    catalog = read_catalog([real_data() / "catalogs" / "san-jacinto.csv.gz"])
    versus = partial(Row, peer="SeismoStats", target=100)

    ours, flags = timed(lambda: gardner_knopoff(catalog))
    theirs, expected = timed(lambda: peer.gardner_knopoff(catalog), 1)
    np.testing.assert_array_equal(flags, expected)
    yield versus(f"Gardner-Knopoff, {len(catalog):,} events", ours, theirs=theirs)

    arguments = catalog.magnitude, 50, 1.0, 0.01
    ours, slopes = timed(lambda: rolling_b_value(*arguments))
    with warnings.catch_warnings(action="ignore"):  # about windows with no event in the lowest bin
        theirs, expected = timed(lambda: peer.rolling_b_value(*arguments))
    np.testing.assert_allclose(slopes[49:], expected, rtol=1e-9)
    yield versus(f"Rolling b-value, {len(expected):,} windows of 50", ours, theirs=theirs)
