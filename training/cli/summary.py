"""A bundle and its scores, for the terminal."""

from rich.table import Table

from app.models.bundle import Bundle
from app.models.manifest import Evaluation
from app.terminal.scores import counts_table, show, show_scores, table


def show_bundle(bundle: Bundle) -> None:
    manifest, span = bundle.manifest, bundle.manifest.span
    assert span, "it was fitted"
    west, south, east, north = manifest.area.bounds
    firing = sum(rule.qualifies for rule in bundle.rules)
    facts = Table.grid(padding=(0, 2))
    facts.add_row(
        "Area", f"latitude {south:.1f} to {north:.1f}, longitude {west:.1f} to {east:.1f}"
    )
    facts.add_row(
        "Magnitudes", f"Mc {manifest.mc:g}, in steps of {manifest.fitted_for.bin_width:g}"
    )
    facts.add_row("Span", f"{span.start:%Y-%m-%d} to {span.end:%Y-%m-%d}, {span.events:,} events")
    facts.add_row("", span.reason)
    for label, value in bundle.processes[manifest.default_model].parameters.described():
        facts.add_row(label, value)
    facts.add_row("Tree", f"leaves: {len(bundle.tree.leaves)}")
    facts.add_row("Rules", f"mined: {len(bundle.rules)}; qualified to fire: {firing}")
    facts.add_row("Default", manifest.default_model)
    show(facts)
    if manifest.held_out:
        show("Held out: the same recipe, fitted without the following period.")
        show_evaluation(manifest.held_out)


def show_evaluation(evaluation: Evaluation) -> None:
    scores = evaluation.scores
    show(
        f"{evaluation.start:%Y-%m-%d} to {evaluation.end:%Y-%m-%d}: {scores.windows:,} windows of "
        f"{evaluation.hours} h, {scores.active_windows:,} with an event."
    )
    if not scores.models:
        show("That is too few to score.")
        return
    errors = table("Error of the headline magnitude", "", "mean absolute", "root mean squared")
    for name, error in evaluation.headline_errors.items():
        errors.add_row(name, f"{error.mean_absolute:.3f}", f"{error.root_mean_squared:.3f}")
    show(errors)
    if urgent := evaluation.after_mainshock:
        show(counts_table("Windows within 3 hours of an event of Mc + 4", urgent))
    show_scores(scores.models)
