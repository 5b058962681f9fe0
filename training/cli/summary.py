"""A bundle and its scores, for the terminal."""

from rich.table import Table

from app.models.bundle import Bundle
from app.models.evaluation import PLAIN_ETAS, Evaluation, PlaceScore
from app.terminal.scores import counts_table, gain, show, show_scores, table


def show_bundle(bundle: Bundle) -> None:
    manifest, facts = bundle.manifest, Table.grid(padding=(0, 2))
    if (counting := manifest.counting) and (span := manifest.span):
        west, south, east, north = counting.area.bounds
        area = f"latitude {south:.1f} to {north:.1f}, longitude {west:.1f} to {east:.1f}"
        facts.add_row("Area", area)
        facts.add_row("Magnitudes", f"Mc {counting.mc:g}, in steps of {counting.bin_width:g}")
        facts.add_row("b-value", f"{manifest.b_value:.2f}" if manifest.b_value else "unknown")
        period = f"{span.start:%Y-%m-%d} to {span.end:%Y-%m-%d}"
        facts.add_row("Span", f"{period}, {span.events:,} events")
        facts.add_row("", span.reason)
    elif manifest.pretraining:
        facts.add_row("Catalogs", ", ".join(manifest.pretraining.catalogs))
    tree, firing = bundle.tree, [rule for rule in bundle.rules if rule.qualifies]
    own = sum(rule.record_from == "region" for rule in firing)
    fitted_on = "this region" if tree.fitted_on == "region" else "other regions"
    facts.add_row("Tree", f"leaves: {len(tree.leaves)}; fitted on {fitted_on}")
    facts.add_row("Rules", f"{len(firing)} may fire; {own} of them have a record in this region")
    facts.add_row("Default", manifest.default_model)
    show(facts)

    parameters = table("The process", "", *bundle.processes)
    for rows in zip(
        *(each.parameters.described() for each in bundle.processes.values()), strict=True
    ):
        parameters.add_row(rows[0][0], *(value for _, value in rows))
    show(parameters)
    if manifest.held_out:
        show("Held out: a validation fit, which was made without the following period.")
        if caution := manifest.seen_in_pretraining(manifest.held_out.start):
            show(caution)
        show_evaluation(manifest.held_out)
    elif manifest.span:
        show("There are too few events to hold any out, so the models stay as they were.")


def show_evaluation(evaluation: Evaluation) -> None:
    scores, unobserved = evaluation.scores, evaluation.unobserved_windows
    show(
        f"{evaluation.start:%Y-%m-%d} to {evaluation.end:%Y-%m-%d}: {scores.windows:,} windows of "
        f"{evaluation.hours} h, {scores.active_windows:,} with an event."
        + (f" Another {unobserved:,} fell in gaps of the record." if unobserved else "")
    )
    if not scores.models:
        show("That is too few to score.")
        return
    errors = table("Error of the headline magnitude", "", "mean absolute", "root mean squared")
    for name, error in evaluation.headline_errors.items():
        errors.add_row(name, f"{error.mean_absolute:.3f}", f"{error.root_mean_squared:.3f}")
    show(errors, "", _event_counts(evaluation))
    if urgent := evaluation.after_mainshock:
        show(counts_table("Windows within 3 hours of an event of Mc + 4", urgent))
    show_scores(scores.models)
    if evaluation.over_plain_etas:
        show(_margins(evaluation))
    else:
        show("Too few events precede the period to fit plain ETAS as a baseline.")
    for place in evaluation.places:
        show(_place(place))


def _event_counts(evaluation: Evaluation) -> Table:
    figures = "expected", "observed", "95% range held", "interval score"
    drawn = table("Numbers of events", "", *figures)
    for row in zip(*evaluation.event_counts.values(), strict=True):
        for name, count in zip(evaluation.event_counts, row, strict=True):
            totals = f"{count.expected:,.1f}", f"{count.observed:,}"
            ranges = f"{count.range_held:.2%}", f"{count.interval_score:.3f}"
            drawn.add_row(f"M{count.magnitude}+ {name}", *totals, *ranges)
    return drawn


def _margins(evaluation: Evaluation) -> Table:
    figures = "times its gain", "all magnitudes", "Mc + 1.5 and above"
    drawn = table("Beside plain ETAS, fitted before the period", "", *figures)
    for name, margin in evaluation.over_plain_etas.items():
        ratio = "unclear" if margin.ratio is None else f"{margin.ratio:.2f}"
        drawn.add_row(name, ratio, gain(margin.gain), gain(margin.large_gain))
    return drawn


def _place(place: PlaceScore) -> Table:
    title = (
        f"Place, nats per event: {place.events:,} of M{place.magnitude}+, "
        f"in cells of {place.cell_degrees:g} degrees"
    )
    drawn = table(title, "", "over an even map", "over plain ETAS")
    for name, over_even in place.over_even_map.items():
        over_plain = "" if name == PLAIN_ETAS else gain(place.over_plain_etas.get(name))
        drawn.add_row(name, gain(over_even), over_plain)
    return drawn
