"""How often a year's daily forecasts pass pyCSEP's N, S and M tests.

    python -m benchmarks.studies.csep BUNDLE CATALOG YEAR [--magnitude M]

Each forecast starts at 00:00 UTC, and holds what the exports would. The baseline never changes: it
has the mean rate and the b-value of the ten years before, and the model's background map.
"""

import argparse
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from csep.core import poisson_evaluations
from csep.core.catalogs import CSEPCatalog
from csep.core.forecasts import GriddedForecast
from csep.core.regions import CartesianGrid2D
from csep.utils.stats import get_quantiles

from app.formats.reader import read_catalog
from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.seismology.grid import Grid
from app.seismology.times import DAY_US, YEAR_US, to_us
from app.seismology.windows import Window

LEVEL = 0.05
CATALOGS, SIMULATIONS = 500, 200
BINS = 0.1 * np.arange(46)


def observed(events, region) -> CSEPCatalog:
    columns = events.time_us // 1000, events.latitude, events.longitude, events.magnitude
    rows = [("", ms, north, east, 0, m) for ms, north, east, m in zip(*columns, strict=True)]
    return CSEPCatalog(data=rows, region=region).filter_spatial(region)


def passes(forecast: GriddedForecast, events: CSEPCatalog) -> dict[str, bool]:
    """The N test is two-sided. The others are one-sided, and need an event."""
    number = poisson_evaluations.number_test(forecast, events).quantile
    found = {"N, Poisson": min(number) >= LEVEL / 2}
    if events.event_count:
        tests = {"S": poisson_evaluations.spatial_test, "M": poisson_evaluations.magnitude_test}
        for name, test in tests.items():
            found[name] = test(forecast, events, SIMULATIONS, seed=1).quantile >= LEVEL
    return found


def pass_rates(forecaster: Forecaster, start_us: int, days: int, lowest: float) -> dict:
    """By test and forecast, whether each day passed."""
    grid, bins = Grid.over(forecaster.counting.area), (lowest + BINS).round(6)
    (rows, columns), (north, east) = np.nonzero(grid.covered > 0), grid.edges
    corners = np.column_stack([east[columns], north[rows]])
    region = CartesianGrid2D.from_origins(corners, grid.cell_degrees, magnitudes=bins)

    def gridded(exceeding) -> GriddedForecast:
        rates = np.abs(np.diff(exceeding[:, rows, columns].T, append=0))
        return GriddedForecast(data=rates, region=region, magnitudes=bins)

    counted = forecaster.catalog.reaching(lowest)
    past = counted.between(start_us - 10 * YEAR_US, start_us)
    per_day = len(past) * DAY_US / (start_us - past.time_us[0])
    shares = np.exp(-BINS / (past.magnitude.mean() - lowest + forecaster.counting.bin_width / 2))
    background = forecaster.forecast(Window(start_us, 24)).background_map(grid)
    constant = gridded(per_day * shares[:, None, None] * background / background.sum())

    results = defaultdict(lambda: defaultdict(list))
    for day in range(days):
        window = Window(start_us + day * DAY_US, 24)
        forecast = forecaster.forecast(window)
        events = observed(counted.between(window.start_us, window.end_us), region)
        counts = np.bincount(forecast.simulate(CATALOGS, day, lowest)[0], minlength=CATALOGS)
        is_likely = min(get_quantiles(counts, events.event_count)) >= LEVEL / 2
        results["N, simulated catalogs"]["Quakecast"].append(is_likely)
        for name, each in ("Quakecast", gridded(forecast.map(grid, bins))), ("Constant", constant):
            for test, passed in passes(each, events).items():
                results[test][name].append(passed)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", help="a fitted bundle's file, or `italy`")
    parser.add_argument("catalog", type=Path)
    parser.add_argument("year", type=int, help="one that the bundle was not fitted on")
    parser.add_argument("--magnitude", type=float, help="default: Mc + 1.5")
    given = parser.parse_args()
    forecaster = Forecaster(find_bundle(given.bundle), read_catalog([given.catalog]))
    lowest = forecaster.counting.mc + 1.5 if given.magnitude is None else given.magnitude
    start_us, end_us = (to_us(datetime(given.year + n, 1, 1, tzinfo=UTC)) for n in (0, 1))
    results = pass_rates(forecaster, start_us, (end_us - start_us) // DAY_US, lowest)
    print(f"Bundle {forecaster.bundle.id}, {given.year}, from M{lowest:g} up.\n")
    print(
        "| Test | Days tested | Quakecast passed | A constant forecast passed |\n|---|---|---|---|"
    )
    for test, days in results.items():
        ours, constant = (
            f"{np.mean(d):.0%}" if d else "" for d in (days["Quakecast"], days["Constant"])
        )
        print(f"| {test} | {len(days['Quakecast'])} | {ours} | {constant} |")


if __name__ == "__main__":
    main()
