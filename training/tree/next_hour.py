"""The tree that is served: the next hour's largest magnitude, given that the hour has an event.

Most of that magnitude is chance, so a tree that is free to fit one region learns noise. It is
given few indicators, and a region's own hours move it only so far from the pretrained one.
"""

from collections.abc import Sequence

import numpy as np

from app.models.tree import ModelTree
from app.models.trials import Trials
from app.seismology.arrays import Floats
from training.stretch import Stretch, pooled
from training.tree.fitting import fit_tree

# Unknown only when the sequence is too quiet to have them, so they then count as Mc.
OF_SEQUENCE = ("sequence_largest_1h", "sequence_third_1h", "sequence_third_6h")
FEATURES = ("usual_magnitude", "recent_magnitude", "omori_index", *OF_SEQUENCE)
PRIOR_HOURS = 20_000  # the weight of the tree that a fit starts from, in hours with an event
MIN_HOURS = 200  # with fewer to learn from or to be judged on, that tree stays
# A node with under this share of the rows is not split, so that the tree stays legible.
PRETRAINED_SPLIT_SHARE, FITTED_SPLIT_SHARE = 1 / 40, 1 / 6


def pretrain_tree(stretches: Sequence[Stretch]) -> ModelTree:
    """A tree for any region, from all hours of these. Shift it by a region's Mc."""
    hours = pooled(_active(stretch.whole("next_hour", FEATURES)) for stretch in stretches)
    tree = _grown(hours, hours.magnitude, PRETRAINED_SPLIT_SHARE)
    return tree.model_copy(update={"fitted_on": "other_regions"})


def fit_region_tree(stretch: Stretch, start: ModelTree) -> tuple[ModelTree, ModelTree]:
    """The tree fitted without the held-out hours, and the one to serve.

    Both are `start`, unless the first does better than it on those hours.
    """
    names, prior = sorted({*FEATURES, *start.features}), start.shifted(-stretch.mc)
    earlier, later = (
        _active(part("next_hour", names)) for part in (stretch.earlier, stretch.held_out)
    )
    if min(len(earlier), len(later)) < MIN_HOURS:
        return start, start

    def squared_error(tree: ModelTree) -> float:
        return float(np.square(tree.read_columns(later.values) - later.magnitude).sum())

    validated = _drawn_toward(prior, earlier)
    if squared_error(validated) >= squared_error(prior):
        return start, start
    served = _drawn_toward(prior, pooled([earlier, later]))
    return validated.shifted(stretch.mc), served.shifted(stretch.mc)


def _active(hours: Trials) -> Trials:
    return hours[~np.isnan(hours.magnitude)]


def _drawn_toward(prior: ModelTree, hours: Trials) -> ModelTree:
    """Blending the targets with the prior's answers blends the equations' coefficients alike."""
    expected = prior.read_columns(hours.values)
    expected += (hours.magnitude - expected).mean()
    share = len(hours) / (len(hours) + PRIOR_HOURS)
    return _grown(hours, share * hours.magnitude + (1 - share) * expected, FITTED_SPLIT_SHARE)


def _grown(hours: Trials, targets: Floats, split_share: float) -> ModelTree:
    values = hours.values | {name: np.nan_to_num(hours.values[name]) for name in OF_SEQUENCE}
    rows = np.column_stack([values[name] for name in FEATURES])
    tree = fit_tree(rows, targets, FEATURES, max(int(split_share * len(hours)), 4), clip=True)
    means = (m * (name not in OF_SEQUENCE) for name, m in zip(FEATURES, tree.means, strict=True))
    return tree.model_copy(update={"means": tuple(means)})
