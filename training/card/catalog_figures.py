"""The card's figures of a catalog. Each is None if there are no events to draw."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike, NDArray

from app.geography import borders, land, surroundings
from app.models.evaluation import Evaluation
from app.models.manifest import Span
from app.seismology.area import Area
from app.seismology.arrays import Floats
from app.seismology.catalog import MAGNITUDE_TOLERANCE, Catalog
from app.seismology.magnitudes import HISTOGRAM_STEP, completeness
from app.seismology.times import DAY_US, to_us
from training.plots import BLUE, FAINT, GREEN, GREY, INK, ORANGE, RED

HALF_WIDTH = (5.2, 3.6)
TALL = (5.2, 4.6)
MARKED_EVENTS = 30
PERIODS = 120
EVENTS_PER_ESTIMATE = 200  # of completeness, at least


def base_map(area: Area, *, land_colour: str = FAINT) -> tuple[Figure, Axes]:
    """Shores, and the area's outline. Past the date line, longitudes run over 180."""
    _, south, _, north = area.bounds
    figure = Figure(TALL)
    axes = figure.subplots()
    box = surroundings(area.bounds)
    shores = PolyCollection(
        land(box),
        facecolors=land_colour,
        edgecolors=GREY,
        linewidths=0.4,
        zorder=0.8,
        rasterized=True,
    )
    axes.add_collection(shores, autolim=False)
    lines = LineCollection(borders(box), colors=GREY, linewidths=0.4, rasterized=True)
    axes.add_collection(lines, autolim=False)
    axes.add_patch(Polygon(area.outline, fill=False, edgecolor=INK, linestyle="--", linewidth=0.8))
    axes.set_aspect(1 / math.cos(math.radians((south + north) / 2)), "datalim")
    axes.xaxis.set_major_formatter(lambda x, _: f"{(x + 180) % 360 - 180:g}°")
    axes.yaxis.set_major_formatter("{x:g}°")
    return figure, axes


def epicentres(catalog: Catalog, area: Area) -> Figure | None:
    if not len(catalog):
        return None
    figure, axes = base_map(area)
    west = area.bounds[0]
    longitude = (catalog.longitude - west) % 360 + west
    size = float(np.clip(200 / math.sqrt(len(catalog)), 2, 5))
    axes.plot(longitude, catalog.latitude, ".", ms=size, mew=0, alpha=size / 8, rasterized=True)
    largest = np.argsort(catalog.magnitude)[-MARKED_EVENTS:]
    sizes = catalog.magnitude[largest]
    areas = 200 * 0.1 ** ((sizes[-1] - sizes) / max(np.ptp(sizes), 1))
    axes.scatter(
        longitude[largest], catalog.latitude[largest], areas, "none", edgecolors=RED, zorder=3
    )
    title = f"{len(catalog):,} events; circles are M{sizes[0]:.1f} to M{sizes[-1]:.1f}"
    axes.set_title(title if len(catalog) > 1 else "One event")
    return figure


def rate(
    catalog: Catalog, mc: float, span: Span | None, evaluation: Evaluation | None
) -> Figure | None:
    if not len(catalog):
        return None
    figure = Figure(TALL)
    axes = figure.subplots()
    end_us = max(to_us(period.end) for period in (span, evaluation) if period)
    periods = min(PERIODS, len(catalog) // 10 + 1)
    counts, edges = np.histogram(catalog.time_us, periods, (catalog.time_us[0], end_us))
    per_day = counts * DAY_US / np.diff(edges)
    axes.stairs(per_day, dates(edges), baseline=None, color=INK)
    for label, period, colour, low in (
        ("fitted", span, GREEN, 0),
        ("scored", evaluation, ORANGE, 0.03),
    ):
        if period:
            first, last = dates([to_us(period.start), to_us(period.end)])
            axes.axvspan(first, last, low, low + 0.03, color=colour, linewidth=0, label=label)
    axes.set(yscale="log", ylim=(per_day[counts > 0].min() / 2, 2 * per_day.max()))
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.set_title(f"Events a day at M{mc:g} and above")
    axes.legend(ncols=2, loc="upper left")
    return figure


def magnitudes(catalog: Catalog, mc: float, b_value: float, span: Span | None) -> Figure | None:
    """Those of the fitted span, or all if the catalog has none there, against the bundle's b."""
    fitted = catalog.between(to_us(span.start), to_us(span.end)) if span else Catalog.of()
    events = fitted if len(fitted) else catalog
    if not len(events):
        return None
    figure = Figure(HALF_WIDTH)
    axes = figure.subplots()
    counts, edges = np.histogram(events.magnitude, _magnitude_edges(events))
    levels, reaching = edges[:-1][counts > 0], counts[::-1].cumsum()[::-1][counts > 0]
    axes.plot(levels, reaching, "o", ms=4, color=BLUE, label="at or above")
    axes.plot(levels, counts[counts > 0], "^", ms=4, color=GREY, label="in each step of 0.1")
    ends = np.array([mc, levels[-1]])
    law = len(events.reaching(mc)) * 10 ** (-b_value * (ends - mc))
    axes.plot(ends, law, color=RED, label=f"b = {b_value:.2f}")
    axes.axvline(mc, color=INK, linestyle="--", linewidth=0.8, label=f"Mc = {mc:g}")
    title = "Events of the fitted span" if len(fitted) else "Events given, against the model's b"
    axes.set(yscale="log", ylim=(0.7, None), xlabel="Magnitude", title=title)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="upper right")
    return figure


def completeness_over_time(catalog: Catalog, mc: float) -> Figure | None:
    if not len(catalog):
        return None
    figure = Figure(HALF_WIDTH)
    axes = figure.subplots()
    bins = PERIODS, _magnitude_edges(catalog)
    counts, times, levels = np.histogram2d(catalog.time_us, catalog.magnitude, bins)
    shades = LogNorm(0.2, 3 * counts.max())
    axes.pcolormesh(dates(times), levels, counts.T, norm=shades, cmap="Blues", rasterized=True)
    count = np.clip(len(catalog) // EVENTS_PER_ESTIMATE, 1, PERIODS // 3)
    parts = np.array_split(np.arange(len(catalog)), count)
    estimates = [completeness(catalog.magnitude[part]) for part in parts]
    edges = dates(catalog.time_us[[*(part[0] for part in parts), -1]])
    axes.stairs(estimates, edges, baseline=None, color=RED, linewidth=1.8, label="estimated")
    axes.axhline(mc, color=INK, linestyle="--", linewidth=0.8, label=f"Mc = {mc:g}")
    axes.set(title="Completeness over time", ylabel="Magnitude")
    axes.set_ylim(min(levels[0], mc) - 0.2, levels[-1] + 0.6)
    axes.grid(False)
    axes.legend(ncols=2, loc="upper left")
    return figure


def dates(times_us: ArrayLike) -> NDArray[np.datetime64]:
    return np.asarray(times_us, np.int64).astype("datetime64[us]")


def _magnitude_edges(catalog: Catalog) -> Floats:
    steps = np.floor((catalog.magnitude + MAGNITUDE_TOLERANCE) / HISTOGRAM_STEP)
    return np.arange(steps.min(), steps.max() + 2) * HISTOGRAM_STEP - MAGNITUDE_TOLERANCE
