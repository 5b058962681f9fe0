"""The rules paper's tables and tree, from our results."""

from collections.abc import Iterator
from itertools import count

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from app.models.tree import Leaf, ModelTree, Node, Split, walk
from training.papers.report import Report, Table, cell
from training.papers.rules import ATTRIBUTES, CLASSES, Run, figures
from training.plots import BLUE, FAINT, GREY, INK, ORANGE, RED

DRAWN_DEPTH = 5
TITLES = {
    "ours": "As published",
    "shuffled": "Magnitudes shuffled",
    "in_advance": "db known in advance",
}
MEASURES = {
    "rows": ("Mainshocks", "d"),
    "correlation": ("Tree: correlation", ".2f"),
    "mae": ("Tree: MAE", ".2f"),
    "rmse": ("Tree: RMSE", ".2f"),
    "rmse_of_mean": ("Always the mean: RMSE", ".2f"),
    **{
        f"{name}_{measure}": (f"{name.title()}: {label}", style)
        for name in reversed(CLASSES)
        for measure, label, style in [
            ("confidence", "mean confidence", ".1%"),
            ("support", "summed support", ".1%"),
            ("lift", "mean lift", ".1f"),
            ("confidence_ten_fold", "ten-fold confidence", ".1%"),
        ]
    },
}


def report(runs: dict[str, Run], limits: tuple[float, float, float]) -> Report:
    ours, found = runs["ours"], figures(runs)
    small, medium, large = limits
    ranges = {
        "large": f"M >= {large:g}",
        "medium": f"{medium:g} <= M < {large:g}",
        "small": f"{small:g} <= M < {medium:g}",
    }
    tables = {f"rules_{name}": _rules(ours, name, text) for name, text in ranges.items()}
    tables["tree"] = Table(
        "M5P tree",
        ["Branch", "Leaf equation", "Rows"],
        list(_outline(ours.tree.root, "all mainshocks", "", count(1))),
        "dt: years since the previous mainshock. db: change of b. Mp: previous magnitude.",
        text_columns=2,
    )
    tables["comparison"] = Table(
        "The paper's figures, ours, and two controls",
        ["Figure", "Published", "Ours", "Shuffled", "In advance"],
        [
            [label, *(cell(column.get(key), style) for column in found.values())]
            for key, (label, style) in MEASURES.items()
        ],
        "The tree's figures are ten-fold. As in the paper, the rules' are taken on the rows they "
        "were mined from, unless marked. db is computed from the magnitude being predicted, so "
        "whatever survives shuffling the magnitudes is arithmetic. Only the ten-fold figures in "
        "the last column, which use the db known before the event, bear on forecasting.",
    )
    drawings = {
        "figure_1_tree": lambda: _draw_tree(ours.tree),
        "rules": lambda: _draw_rules(ours),
        "controls": lambda: _draw_controls(runs),
    }
    return Report(found, tables, drawings, {"tree.json": ours.tree.model_dump_json().encode()})


def _rules(run: Run, name: str, magnitudes: str) -> Table:
    rows = [
        [
            *(
                f"[{low:z.{digits}f}, {high:z.{digits}f}]"
                for (low, high), digits in zip(rule.box.intervals.values(), (3, 3, 2), strict=True)
            ),
            f"{rule.hits}/{rule.covered}",
            *(f"{rule.confidence:.1%}", f"{rule.support:.1%}", f"{rule.lift:.1f}"),
        ]
        for rule in run.rules[name]
    ]
    return Table(
        f"Rules for {name} earthquakes ({magnitudes}; {run.members[name].sum()} mainshocks)",
        [*ATTRIBUTES, "Hits", "Conf.", "Sup.", "Lift"],
        rows,
        "" if rows else "No rule was found.",
        text_columns=3,
    )


def _outline(node: Node, label: str, indent: str, numbers: Iterator[int]) -> Iterator[list[str]]:
    if isinstance(node, Leaf):
        yield [label, f"LM{next(numbers)}: M = {node.equation()}", str(node.rows)]
        return
    if indent:
        yield [label, "", ""]
    for sign, child in (("<=", node.left), (">", node.right)):
        branch = f"{indent}{node.feature} {sign} {node.threshold:.3g}"
        yield from _outline(child, branch, indent + "| ", numbers)


def _draw_tree(tree: ModelTree) -> Figure:
    figure = Figure(constrained_layout=False)
    axes = figure.add_axes((0, 0, 1, 1))
    slots, numbers = count(), count(1)

    def place(node: Node, depth: int) -> float:
        if isinstance(node, Split) and depth < DRAWN_DEPTH:
            left, right = place(node.left, depth + 1), place(node.right, depth + 1)
            x, text, box = (left + right) / 2, node.feature, "circle,pad=0.5"
            for end, sign in ((left, "≤"), (right, ">")):
                axes.plot([x, end], [-depth, -depth - 1], color=GREY)
                label = f"{sign} {node.threshold:.3g}"
                where = (x + 2 * end) / 3, -depth - 0.6
                axes.text(*where, label, ha="center", size=9, backgroundcolor="white")
        else:
            first, *others = (next(numbers) for part in walk(node) if isinstance(part, Leaf))
            text = f"LM{first}" + (f" to {others[-1]}" if others else "")
            x, box = next(slots), "round,pad=0.5"
        axes.text(x, -depth, text, ha="center", va="center", bbox={"boxstyle": box, "fc": FAINT})
        axes.update_datalim([(x - 0.5, -depth - 0.3), (x + 0.5, -depth + 0.3)])
        return x

    place(tree.root, 0)
    axes.autoscale()
    axes.set_axis_off()
    figure.set_size_inches(1 + 1.5 * axes.dataLim.width, 0.5 + axes.dataLim.height)
    return figure


def _draw_rules(run: Run) -> Figure:
    figure = Figure((8, 5))
    axes = figure.subplots()
    for name, colour, marker in zip(CLASSES, (BLUE, ORANGE, RED), ".x^", strict=True):
        _, db, previous = run.rows[run.members[name]].T
        axes.scatter(db, previous, 18, colour, marker=marker, alpha=0.6, label=name)
        for rule in run.rules[name]:
            _, (left, right), (low, high) = rule.box.intervals.values()
            size = right - left, high - low + 0.06
            axes.add_patch(Rectangle((left, low - 0.03), *size, fill=False, color=colour))
    axes.set(xlabel="db", ylabel="Mp", title="Mainshocks by class, and the rules (dt not shown)")
    axes.legend()
    return figure


def _draw_controls(runs: dict[str, Run]) -> Figure:
    figure = Figure((11, 4))
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, (name, run) in zip(panels, runs.items(), strict=True):
        axes.scatter(run.magnitudes, run.predicted, 10, BLUE, alpha=0.4, linewidths=0)
        ends = run.magnitudes.min(), run.magnitudes.max()
        axes.plot(ends, ends, color=INK, linewidth=0.8)
        title = f"{TITLES[name]}: correlation {run.figures()['correlation']:.2f}"
        axes.set(title=title, xlabel="Magnitude")
    panels[0].set_ylabel("The tree's ten-fold estimate")
    return figure
