from dataclasses import replace

import numpy as np
import pytest

from app.seismology.times import DAY_US
from tests.catalogs import START_US, simulated
from training.stretch import Stretch
from training.tree.next_hour import FEATURES, fit_region_tree, pretrain_tree

SPLIT_US, END_US = START_US + 600 * DAY_US, START_US + 800 * DAY_US


def stretch(catalog, mc):
    return Stretch(catalog, mc, 0.1, START_US, SPLIT_US, END_US)


def squared_errors(tree, catalog, mc):
    """The tree's after END_US, and that of the mean before it."""
    whole = replace(stretch(catalog, mc), split_us=END_US, end_us=int(catalog.time_us[-1]))
    earlier, later = (part("next_hour", FEATURES) for part in (whole.earlier, whole.held_out))
    later = later[~np.isnan(later.magnitude)]
    guesses = tree.shifted(-mc).read_columns(later.values), np.nanmean(earlier.magnitude)
    return [np.square(guess - later.magnitude).mean() for guess in guesses]


@pytest.fixture(scope="module")
def pretrained():
    regions = [(1.0, 0.8), (3.0, 1.0), (4.5, 1.3)]
    return pretrain_tree(
        [stretch(simulated(800, mc=mc, b_value=b, alpha=1.5 * b), mc) for mc, b in regions]
    )


def test_the_pretrained_tree_beats_a_constant_in_a_region_with_another_mc(pretrained):
    ours, constant = squared_errors(pretrained.shifted(2.2), simulated(3000, mc=2.2, seed=4), 2.2)
    assert ours < constant
    assert pretrained.fitted_on == "other_regions"


def test_a_region_with_few_events_keeps_the_tree_that_it_started_from(pretrained):
    start = pretrained.shifted(1.5)
    assert fit_region_tree(stretch(simulated(800, per_day=0.1), 1.5), start) == (start, start)


def test_a_region_that_the_starting_tree_misjudges_gets_its_own(pretrained):
    catalog, start = simulated(1600, seed=5), pretrained.shifted(2.5)
    _, served = fit_region_tree(stretch(catalog, 1.5), start)
    assert served.fitted_on == "region"
    assert squared_errors(served, catalog, 1.5)[0] < squared_errors(start, catalog, 1.5)[0]
