"""What the next hour's forecast loses when every report is 5, 20 or 60 minutes late.

Usage: python -m benchmarks.studies.late_reports BUNDLE CATALOG START END
"""

import sys
from datetime import datetime

from app.models.bundle import find_bundle
from app.models.forecaster import Forecaster
from app.models.scoring import gain
from app.seismology.times import MINUTE_US, to_us
from app.seismology.windows import hourly_starts, largest_magnitudes, thresholds
from benchmarks.sites import real_catalog

DELAYS_MINUTES = (5, 20, 60)


def main() -> None:
    bundle, name, *period = sys.argv[1:]
    forecaster = Forecaster(find_bundle(bundle), real_catalog(name))
    mc, tracker = forecaster.counting.mc, forecaster.tracker()
    starts_us = hourly_starts(*(to_us(datetime.fromisoformat(each)) for each in period))
    largest = largest_magnitudes(forecaster.catalog, starts_us, 1)
    prompt, *late = (
        tracker.series(starts_us, 1, thresholds(mc), delay_us=minutes * MINUTE_US).probability
        for minutes in (0, *DELAYS_MINUTES)
    )
    changes = (gain(starts_us, largest, each, prompt, mc=mc) for each in late)
    print(f"| {name} |", " | ".join(f"{change.value:+.3f}" for change in changes), "|")


if __name__ == "__main__":
    main()
