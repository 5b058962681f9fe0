"""SeismoStats' answers, behind our own signatures."""

import pandas as pd
from seismostats import analysis

from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import Catalog


def b_value(magnitudes: Floats, mc: float, bin_width: float) -> tuple[float, float]:
    return analysis.estimate_b(magnitudes, mc, bin_width, return_std=True)


def b_positive(magnitudes: Floats, mc: float, bin_width: float) -> tuple[float, float]:
    method = analysis.BPositiveBValueEstimator
    return analysis.estimate_b(magnitudes, mc, bin_width, return_std=True, method=method)


def rolling_b_value(magnitudes: Floats, window: int, mc: float, bin_width: float) -> list[float]:
    """One value for each full window."""
    estimator = analysis.ClassicBValueEstimator()
    starts = range(len(magnitudes) - window + 1)
    return [estimator.calculate(magnitudes[i : i + window], mc, bin_width) for i in starts]


def maximum_curvature(magnitudes: Floats) -> float:
    return analysis.estimate_mc_maxc(magnitudes, fmd_bin=0.1)[0]


def gardner_knopoff(catalog: Catalog) -> Flags:
    table = pd.DataFrame(
        {
            "time": pd.to_datetime(catalog.time_us, unit="us").as_unit("ns"),
            "latitude": catalog.latitude,
            "longitude": catalog.longitude,
            "magnitude": catalog.magnitude,
        }
    )
    return analysis.GardnerKnopoffType1(analysis.GardnerKnopoffWindow())(table)
