"""The card's figures of the models. Each is None if there is nothing to draw."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.models.evaluation import PLAIN_ETAS
from app.models.forecaster import Forecaster
from app.models.manifest import LearningCurve
from app.models.scoring import Scores
from app.seismology.catalog import Catalog
from app.seismology.grid import Grid
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, YEAR_US, to_datetime, to_us
from app.seismology.windows import Window, largest_magnitudes
from training.card.catalog_figures import HALF_WIDTH, base_map
from training.plots import BLUE, INK, RED

LABELS = {
    "lstm": "LSTM",
    "etas": "ETAS",
    PLAIN_ETAS: "Plain ETAS",
    "last value": "Repeat the last value",
}
SEQUENCES = 4
HOURS_BEFORE, HOURS_AFTER = 6, 36


def background(forecaster: Forecaster, at_us: int) -> Figure | None:
    if not len(forecaster.catalog):
        return None
    grid = Grid.over(forecaster.counting.area)
    in_an_hour = forecaster.forecast(Window(at_us, 1)).background_map(grid)
    km2 = np.ma.masked_equal(grid.covered, 0) * grid.row_km2[:, None]
    density = 1000 * YEAR_US / HOUR_US * in_an_hour / km2
    figure, axes = base_map(grid.area, land_colour="none")
    shades = LogNorm(max(density.min(), density.max() / 1e4), density.max())
    latitude, longitude = grid.edges
    cells = axes.pcolormesh(
        longitude, latitude, density, norm=shades, cmap="YlOrRd", zorder=0.6, rasterized=True
    )
    figure.colorbar(cells, format="{x:g}", shrink=0.8).ax.yaxis.set_minor_formatter("")
    axes.set_title(f"Events of M{forecaster.counting.mc:g}+ a year per 1,000 km²")
    return figure


def learning_curves(curves: Mapping[str, LearningCurve]) -> Figure | None:
    if not any(curve.training for curve in curves.values()):
        return None
    figure = Figure(HALF_WIDTH)
    axes = figure.subplots()
    for (name, curve), colour in zip(curves.items(), cycle((BLUE, RED))):
        label = LABELS.get(name, name)
        axes.plot(curve.training, "--", color=colour, label=f"{label}, training")
        axes.plot(curve.validation, ".-", color=colour, label=f"{label}, later events")
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.legend()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Round", title="Loss, less that of the start; lower is better")
    return figure


def reliability(scores: Scores) -> Figure | None:
    if not scores.models:
        return None
    figure = Figure(HALF_WIDTH)
    axes = figure.subplots()
    bins = [group for score in scores.models.values() for group in score.reliability]
    floor = min(share for group in bins for share in (group.forecast, group.observed) if share) / 2
    for (name, score), marker in zip(scores.models.items(), cycle("ox+")):
        forecast, observed, cases = np.array(
            [(b.forecast, b.observed, b.cases) for b in score.reliability]
        ).T
        areas = 6 + 4 * np.log10(cases) ** 2
        axes.scatter(
            forecast,
            observed.clip(floor),
            areas,
            marker=marker,
            label=LABELS.get(name, name),
            clip_on=False,
        )
    axes.plot([floor, 1], [floor, 1], color=INK, linewidth=0.8, label="perfect")
    axes.set(xscale="log", yscale="log", xlim=(floor, 1), ylim=(floor, 1))
    axes.set(xlabel="Forecast chance", title="How often it came true")
    for axis in axes.xaxis, axes.yaxis:
        axis.set(major_formatter=lambda share, _: f"{100 * share:g}%", minor_formatter="")
    axes.legend(loc="upper left")
    return figure


def sequences(forecaster: Forecaster, start_us: int, end_us: int) -> Figure | None:
    """Forecasts around the largest events of a period that lie a week or more apart."""
    events = forecaster.catalog.between(start_us, end_us)
    chosen: list[Catalog] = []
    while len(events) and len(chosen) < SEQUENCES:
        chosen.append(events[events.magnitude.argmax(axis=0, keepdims=True)])
        events = events[np.abs(events.time_us - chosen[-1].time_us) >= 7 * DAY_US]
    if not chosen:
        return None
    rows = (len(chosen) + 1) // 2
    figure = Figure((10.6, 0.4 + 2.7 * rows))
    for number, event in enumerate(chosen, 1):
        _sequence(figure.add_subplot(rows, 2, number), forecaster, event, end_us)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), ncols=4, loc="outside upper center")
    return figure


def _sequence(axes: Axes, forecaster: Forecaster, event: Catalog, end_us: int) -> None:
    span, origin_us = forecaster.bundle.manifest.span, int(event.time_us[0])
    hours = np.arange(-HOURS_BEFORE, min(HOURS_AFTER, (end_us - origin_us - SECOND_US) // HOUR_US))
    starts_us = origin_us + SECOND_US + hours * HOUR_US
    forecasts = (forecaster.forecast(Window(start_us, 1)) for start_us in starts_us.tolist())
    low, median, high = np.transpose([each.largest([0.05, 0.5, 0.95]) for each in forecasts])
    edges = np.append(hours, hours[-1] + 1)
    axes.stairs(high, edges, baseline=low, fill=True, color=BLUE, alpha=0.18, label="5% to 95%")
    axes.stairs(median, edges, baseline=None, color=BLUE, linewidth=1.4, label="forecast median")
    largest = largest_magnitudes(forecaster.catalog, starts_us, 1)
    axes.plot(hours + 0.5, largest, "o", ms=4, color=INK, label="largest of the hour")
    axes.axvline(0, color=RED, linewidth=0.8)
    seen = " (fitted on)" if span and to_us(span.start) <= origin_us < to_us(span.end) else ""
    axes.set_title(f"M{event.magnitude[0]:.1f}, {to_datetime(origin_us):%Y-%m-%d %H:%M} UTC{seen}")
    axes.set(
        xlabel="Hours since the event",
        ylabel="Magnitude",
        ylim=(forecaster.counting.mc - 0.1, None),
    )
