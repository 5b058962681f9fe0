"""The forecasts of a past period, as a table that others can score."""

from pathlib import Path

import polars as pl

from app.formats.writers import iso_time
from app.models.forecaster import Forecaster
from app.seismology.windows import hourly_starts, thresholds


def write_backtest(
    path: Path, forecaster: Forecaster, start_us: int, end_us: int, hours: int, model: str
) -> int:
    """A row per hour: `start`, then `p_ge_M` for each threshold. Gives the number of rows."""
    starts_us = hourly_starts(start_us, end_us)
    names = [f"p_ge_{magnitude}" for magnitude in thresholds(forecaster.counting.mc)]
    table = pl.DataFrame(
        forecaster.exceedance(starts_us, hours, [model])[model], schema=names, orient="row"
    )
    table.insert_column(0, pl.Series("start", starts_us))
    table.with_columns(iso_time("start")).write_csv(path)
    return len(table)
