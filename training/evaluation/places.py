"""How well the maps foretold where the events of a period fell."""

import numpy as np

from app.models.evaluation import PLAIN_ETAS, PlaceScore
from app.models.forecaster import Forecaster
from app.models.scoring import MIN_ACTIVE_WINDOWS, STEPS_TO_LARGE, Gain, mean_gain
from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.grid import Grid
from app.seismology.times import HOUR_US
from app.seismology.windows import STEP, Window
from training.evaluation.period import Period
from training.evaluation.plain_map import Pasts

FITTED_EVENTS = 1000  # by plain ETAS, for each magnitude


def place_scores(
    forecaster: Forecaster, period: Period, grid: Grid, sample: int
) -> list[PlaceScore]:
    """For a sample of all events, and one of those from Mc + 1.5 up."""
    mc = forecaster.counting.mc
    found = (
        _score(forecaster, period, grid, m, sample)
        for m in (mc, round(mc + STEPS_TO_LARGE * STEP, 6))
    )
    return [score for score in found if score]


def _score(
    forecaster: Forecaster, period: Period, grid: Grid, magnitude: float, sample: int
) -> PlaceScore | None:
    catalog, hours = forecaster.catalog, period.hours

    def drawn(start_us: int, end_us: int, count: int) -> tuple[Ints, Ints]:
        """Rows of events, and the start of the window that holds each."""
        rows = np.arange(*catalog.time_us.searchsorted([start_us, end_us]))
        rows = rows[catalog.magnitude[rows] >= magnitude - MAGNITUDE_TOLERANCE]
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:count])
        time_us = catalog.time_us[rows]
        return rows, time_us - (time_us - period.start_us) % (hours * HOUR_US)

    def pasts(rows: Ints, starts_us: Ints) -> Pasts:
        return Pasts(catalog, rows, starts_us, grid, mc=forecaster.counting.mc, hours=hours)

    rows, starts_us = drawn(period.start_us, period.end_us, sample)
    if len(rows) < MIN_ACTIVE_WINDOWS:
        return None
    north, east = grid.cells(catalog.latitude[rows], catalog.longitude[rows])
    logs = {name: np.empty(len(rows)) for name in forecaster.models}
    for start_us in np.unique(starts_us).tolist():
        held = starts_us == start_us
        for name, own in logs.items():
            (cells,) = forecaster.forecast(Window(start_us, hours), name).map(grid, [magnitude])
            own[held] = np.log(np.maximum(cells[north[held], east[held]] / cells.sum(), 1e-12))
    plain = None
    if period.fitted_from_us is not None:
        parameters = pasts(*drawn(period.fitted_from_us, period.start_us, FITTED_EVENTS)).fitted()
        plain = pasts(rows, starts_us).log_shares(parameters)

    def over(baseline: Floats, models: dict[str, Floats]) -> dict[str, Gain]:
        gains = {name: mean_gain(starts_us, own - baseline, hours) for name, own in models.items()}
        return {name: gain for name, gain in gains.items() if gain}

    room = grid.covered * grid.row_km2[:, None]
    even = np.log(np.maximum(room[north, east] / room.sum(), 1e-12))
    over_even = over(even, logs if plain is None else logs | {PLAIN_ETAS: plain})
    if not over_even:
        return None
    return PlaceScore(
        magnitude=magnitude,
        events=len(rows),
        cell_degrees=grid.cell_degrees,
        over_even_map=over_even,
        over_plain_etas={} if plain is None else over(plain, logs),
    )
