"""The card's figures of the models. Each is None if there is nothing to draw."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.models.forecaster import Forecaster
from app.models.manifest import LearningCurve
from app.models.scoring import Scores
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, to_datetime, to_us
from app.seismology.windows import largest_magnitudes
from training.card.catalog_figures import HALF_WIDTH
from training.evaluation.skill import largest_quantile
from training.plots import BLUE, GREY, INK, RED

LABELS = {"lstm": "LSTM", "etas": "ETAS", "tree": "Tree", "last value": "Repeat the last value"}
SEQUENCES = 4
HOURS_BEFORE, HOURS_AFTER = 6, 36


def learning_curves(curves: Sequence[LearningCurve]) -> Figure | None:
    if not any(curve.training for curve in curves):
        return None
    figure = Figure(HALF_WIDTH)
    axes = figure.subplots()
    for curve in curves:
        for gains, colour, style in (curve.training, GREY, "--"), (curve.validation, BLUE, ".-"):
            axes.plot(range(1, len(gains) + 1), gains, style, color=colour)
    axes.legend(["training", "validation"])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Round", title="Loss")
    return figure


def reliability(scores: Scores) -> Figure | None:
    if not scores.models:
        return None
    figure = Figure(HALF_WIDTH)
    axes = figure.subplots()
    bins = [group for score in scores.models.values() for group in score.reliability]
    floor = min(share for group in bins for share in (group.forecast, group.observed) if share) / 2
    for (name, score), marker in zip(scores.models.items(), "ox", strict=True):
        forecast, observed, cases = np.array(
            [(b.forecast, b.observed, b.cases) for b in score.reliability]
        ).T
        areas = 6 + 4 * np.log10(cases) ** 2
        axes.scatter(
            forecast, observed.clip(floor), areas, marker=marker, label=LABELS[name], clip_on=False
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
    manifest, origin_us = forecaster.bundle.manifest, int(event.time_us[0])
    hours = np.arange(-HOURS_BEFORE, min(HOURS_AFTER, (end_us - origin_us - SECOND_US) // HOUR_US))
    starts_us = origin_us + SECOND_US + hours * HOUR_US
    chances = forecaster.exceedance(starts_us)[manifest.default_model]
    low, median, high = (largest_quantile(chances, manifest.mc, q) for q in (0.05, 0.5, 0.95))
    assert manifest.span, "it was fitted"
    edges = np.append(hours, hours[-1] + 1)
    axes.stairs(high, edges, baseline=low, fill=True, color=BLUE, alpha=0.18, label="5% to 95%")
    axes.stairs(median, edges, baseline=None, color=BLUE, linewidth=1.4, label="forecast median")
    largest = largest_magnitudes(forecaster.catalog, starts_us, 1)
    axes.plot(hours + 0.5, largest, "o", ms=4, color=INK, label="largest of the hour")
    axes.axvline(0, color=RED, linewidth=0.8)
    seen = (
        " (fitted on)" if to_us(manifest.span.start) <= origin_us < to_us(manifest.span.end) else ""
    )
    axes.set_title(f"M{event.magnitude[0]:.1f}, {to_datetime(origin_us):%Y-%m-%d %H:%M} UTC{seen}")
    axes.set(xlabel="Hours since the event", ylabel="Magnitude", ylim=(manifest.mc - 0.1, None))
