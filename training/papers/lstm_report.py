"""The LSTM paper's errors and figures, from our results."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from training.papers.lstm import VARIANTS, Run, figures
from training.papers.report import Report, Table, cell
from training.plots import BLUE, RED

SHOWN = 100  # windows in a panel, as in the paper

# Each figure's panels: a variant, and the view of it.
PANELS = {
    "figure_3_hourly_maxima": [("1h_unheld", "series"), ("1h_unheld", "training")],
    "figure_4_zero_order_hold": [("1h", "series")],
    "figure_5_one_hour": [("1h", "training"), ("1h", "test")],
    "figure_6_zeros_restored": [("1h", "test"), ("1h", "restored")],
    "figure_7_further_ahead": [(n, view) for n in ("3h", "5h") for view in ("training", "test")],
    "daily": [("1d", "training"), ("1d", "test")],
}


def report(runs: dict[str, Run]) -> Report:
    found = figures(runs)
    rows = [
        [
            variant.label,
            label,
            *(cell(column.get(key.format(name)), ".4f") for column in found.values()),
        ]
        for name, variant in VARIANTS.items()
        if name in runs
        for key, label in [
            ("training_error_{}", "training"),
            ("error_{}", "test, all"),
            ("error_{}_non_empty", "test, non-empty"),
        ]
    ]
    empty = 1 - runs["1h"].occupied.mean()
    table = Table(
        "Mean squared error of magnitudes divided by the largest",
        ["Forecast", "Windows", "Published", "Ours", "Repeat last"],
        rows,
        f"The first 10% of the windows train the network and the rest test it. {empty:.0%} of the "
        "hours are empty. There the held series repeats itself, so compare every error with "
        "repeating the last value."
        + ("" if "1d" in runs else " The catalog has too few days for the daily variant."),
        text_columns=2,
    )
    drawings = {
        stem: partial(_draw, runs, panels)
        for stem, panels in PANELS.items()
        if panels[0][0] in runs
    }
    models = {f"lstm_{name}.onnx": run.model for name, run in runs.items()}
    return Report(found, {"comparison": table}, drawings, models)


def _draw(runs: dict[str, Run], panels: list[tuple[str, str]]) -> Figure:
    figure = Figure((9, 0.3 + 2.4 * len(panels)))
    for row, (name, view) in enumerate(panels, 1):
        _draw_panel(figure.add_subplot(len(panels), 1, row), runs[name], name, view)
    return figure


def _draw_panel(axes: Axes, run: Run, name: str, view: str) -> None:
    training, test = np.split(np.arange(len(run.observed)), [run.split])
    windows = (test if view in ("test", "restored") else training)[:SHOWN]
    kept = run.occupied[windows] if view == "restored" else 1
    axes.plot(windows, run.observed[windows] * kept, color=BLUE, label="observed")
    variant = VARIANTS[name]
    title = {
        "series": f"Hourly maxima, empty hours {'held' if variant.hold else 'at zero'}",
        "restored": f"{variant.label}: zeros restored, which needs to know the empty hours",
    }.get(view, f"{variant.label}: {view}")
    if view != "series":
        axes.plot(windows, run.predicted[windows] * kept, "--", color=RED, label="LSTM")
        axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    axes.set(title=title, ylabel="Magnitude", xlabel="Day" if name == "1d" else "Hour")
