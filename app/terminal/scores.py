"""Scores as tables, alike for a fit, an evaluation and the track record."""

from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.table import Table

from app.models.scoring import BASELINE, Count, Gain, ModelScore


def show_scores(models: Mapping[str, ModelScore]) -> None:
    """Counts, reliability and, last as they matter most, the gains over the baselines."""
    show(counts_table("Windows", {name: model.counts for name, model in models.items()}))

    reliability = table("Reliability, all magnitudes pooled", "", "forecast", "came true", "cases")
    for name, model in models.items():
        for row in model.reliability:
            shares = f"{row.forecast:.2%}", f"{row.observed:.2%}"
            reliability.add_row(name, *shares, f"{row.cases:,}")
    show(reliability)

    title = "Information gain, nats per window with an event (95% interval)"
    gains = table(title, "", "all magnitudes", "Mc + 1.5 and above")
    for name, model in models.items():
        over_constant = model.gain_over_constant, model.large_gain_over_constant
        gains.add_row(f"{name} over a constant rate", *map(gain, over_constant))
    for name, model in models.items():
        if name != BASELINE and model.gain_over_etas:
            over_etas = model.gain_over_etas, model.large_gain_over_etas
            gains.add_row(f"{name} over {BASELINE}", *map(gain, over_etas))
    show(gains)


def counts_table(title: str, counts: Mapping[str, Sequence[Count]]) -> Table:
    drawn = table(f"{title}: forecast and observed", "reaching", *counts, "observed")
    for row in zip(*counts.values(), strict=True):
        forecast = (f"{count.forecast:,.1f}" for count in row)
        drawn.add_row(f"M{row[0].magnitude}", *forecast, f"{row[0].observed:,}")
    return drawn


def table(title: str, label: str, *figures: str) -> Table:
    drawn = Table(label, title=title, box=None, pad_edge=False, min_width=len(title))
    drawn.title_justify, drawn.title_style = "left", "bold"
    for heading in figures:
        drawn.add_column(heading, justify="right")
    return drawn


def show(*parts: str | Table) -> None:
    """After an empty line, and with no text taken for markup."""
    Console(markup=False, highlight=False).print("", *parts, sep="\n")


def gain(found: Gain | None) -> str:
    return f"{found.value:+z.3f} ({found.low:+z.3f}, {found.high:+z.3f})" if found else "too few"
