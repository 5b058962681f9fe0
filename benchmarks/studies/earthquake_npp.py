"""EarthquakeNPP's `SanJac_10`: mean log scores per event, in time and in place, of 2016 and 2017.

Usage: python -m benchmarks.studies.earthquake_npp BUNDLE, fitted on the years before.
"""

import sys
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.models.process import Tracker
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, to_us
from app.seismology.windows import Window
from benchmarks.sites import real_catalog

MC = 1.0
START_US, END_US = (to_us(datetime(year, 1, 1, tzinfo=UTC)) for year in (2016, 2018))
INSTANT_HOURS = 1e-7
NODES = 32
PUBLISHED = {
    "ETAS, as published": (1.1325, -5.3981),
    "Best neural, as published": (1.1367, -6.3888),
}


def rates_per_day(tracker: Tracker, moments_us: np.ndarray) -> np.ndarray:
    expected = tracker.series(moments_us.ravel(), INSTANT_HOURS, [MC]).expected
    return 24 * expected.reshape(moments_us.shape) / INSTANT_HOURS


def scores(tracker: Tracker, catalog: Catalog) -> tuple[float, float]:
    (rows,) = np.nonzero((catalog.time_us >= START_US) & (catalog.time_us < END_US))
    before_us, at_us = catalog.time_us[rows - 1], catalog.time_us[rows]
    # The rate falls as a power of time, so it is integrated over the logarithm of time.
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    offset_us = 1e6
    span = np.log1p((at_us - before_us) / offset_us)[:, None]
    elapsed_us = offset_us * np.expm1(span * (nodes + 1) / 2)
    rates = rates_per_day(tracker, before_us[:, None] + np.ceil(elapsed_us).astype(np.int64))
    integrals = (rates * (elapsed_us + offset_us) / DAY_US * span / 2) @ weights
    densities = [
        tracker.forecast(Window(int(catalog.time_us[row]), INSTANT_HOURS)).density(
            catalog.latitude[row], catalog.longitude[row]
        )
        for row in rows
    ]
    return (np.log(rates_per_day(tracker, at_us)) - integrals).mean(), np.log(densities).mean()


def main() -> None:
    catalog = real_catalog("san-jacinto")
    catalog = replace(catalog, magnitude=np.floor(10 * catalog.magnitude + 0.5) / 10)
    forecaster = Forecaster(find_bundle(sys.argv[1]), catalog)
    ours = {
        name: scores(forecaster.tracker(name), forecaster.catalog) for name in forecaster.models
    }
    print(f"{len(forecaster.catalog.between(START_US, END_US)):,} events\n")
    print("| Model | Time | Space |\n|---|---|---|")
    for name, (time, space) in (ours | PUBLISHED).items():
        print(f"| {name} | {time:.4f} | {space:.4f} |")


if __name__ == "__main__":
    main()
