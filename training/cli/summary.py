"""A bundle and its scores, for the terminal."""

from rich.console import Console
from rich.table import Table

from app.predictors.bundle import Bundle
from app.predictors.manifest import Evaluation
from app.predictors.scoring import Count, Gain


def show_bundle(bundle: Bundle) -> None:
    manifest, span = bundle.manifest, bundle.manifest.span
    west, south, east, north = manifest.area.bounds
    firing = sum(rule.qualifies for rule in bundle.rules)
    facts = Table.grid(padding=(0, 2))
    facts.add_row(
        "Area", f"latitude {south:.1f} to {north:.1f}, longitude {west:.1f} to {east:.1f}"
    )
    facts.add_row("Magnitudes", f"Mc {manifest.mc:g}, in steps of {manifest.bin_width:g}")
    facts.add_row("Span", f"{span.start:%Y-%m-%d} to {span.end:%Y-%m-%d}, {span.events:,} events")
    facts.add_row("", span.reason)
    facts.add_row("LSTM", f"keeps {manifest.correction_shares[0]:.0%} of its correction to ETAS")
    facts.add_row("Tree", f"leaves: {len(bundle.tree.leaves)}")
    facts.add_row("Rules", f"mined: {len(bundle.rules)}; qualified to fire: {firing}")
    facts.add_row("Default", manifest.default_model)
    _print(facts)
    if manifest.held_out:
        _print("Held out: the same recipe, fitted without the following period.")
        show_evaluation(manifest.held_out)


def show_evaluation(evaluation: Evaluation) -> None:
    scores = evaluation.scores
    _print(
        f"{evaluation.start:%Y-%m-%d} to {evaluation.end:%Y-%m-%d}: {scores.windows:,} windows of "
        f"{evaluation.hours} h, {scores.active_windows:,} with an event."
    )
    if not scores.models:
        _print("That is too few to score.")
        return
    if evaluation.after_mainshock:
        _print(_counts("Windows within 3 hours of an event of Mc + 4", evaluation.after_mainshock))
    _print(_counts("Windows", {name: model.counts for name, model in scores.models.items()}))

    reliability = _table("Reliability, all magnitudes pooled", "", "forecast", "came true", "cases")
    for name, model in scores.models.items():
        for row in model.reliability:
            reliability.add_row(
                name, f"{row.forecast:.2%}", f"{row.observed:.2%}", f"{row.cases:,}"
            )
    _print(reliability)

    errors = _table("Error of the headline magnitude", "", "mean absolute", "root mean squared")
    for name, error in evaluation.headline_errors.items():
        errors.add_row(name, f"{error.mean_absolute:.3f}", f"{error.root_mean_squared:.3f}")
    _print(errors)

    title = "Information gain, nats per window with an event (95% interval)"
    gains = _table(title, "", "all magnitudes", "Mc + 1.5 and above")
    for name, model in scores.models.items():
        over_constant = model.gain_over_constant, model.large_gain_over_constant
        gains.add_row(f"{name} over a constant rate", *map(_gain, over_constant))
    lstm = scores.models["lstm"]
    gains.add_row("lstm over etas", _gain(lstm.gain_over_etas), _gain(lstm.large_gain_over_etas))
    _print(gains)


def _counts(title: str, counts: dict[str, list[Count]]) -> Table:
    table = _table(f"{title}: forecast and observed", "reaching", *counts, "observed")
    for row in zip(*counts.values(), strict=True):
        forecast = (f"{count.forecast:,.1f}" for count in row)
        table.add_row(f"M{row[0].magnitude}", *forecast, f"{row[0].observed:,}")
    return table


def _gain(gain: Gain | None) -> str:
    return f"{gain.value:+.3f} ({gain.low:+.3f}, {gain.high:+.3f})" if gain else "too few"


def _table(title: str, label: str, *figures: str) -> Table:
    table = Table(label, title=title, box=None, pad_edge=False, min_width=len(title))
    table.title_justify, table.title_style = "left", "bold"
    for heading in figures:
        table.add_column(heading, justify="right")
    return table


def _print(part: str | Table) -> None:
    Console(markup=False, highlight=False).print("", part, sep="\n")
