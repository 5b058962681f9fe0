"""Rule mining beside pysubgroup, both maximising weighted relative accuracy."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from app.seismology.arrays import Flags, Floats
from benchmarks.harness import Row, Skipped, timed
from training.rules.miner import mine_box


def planted(count: int) -> tuple[Floats, Flags]:
    """A box in which the class is 70% of the rows, against 5% outside."""
    rng = np.random.default_rng(0)
    table = rng.random((count, 3))
    inside = ((table > [0.21, 0.43, 0.08]) & (table < [0.57, 0.92, 0.66])).all(axis=1)
    return table, rng.random(count) < np.where(inside, 0.7, 0.05)


def sloping(count: int) -> tuple[Floats, Flags]:
    """No box: the class grows smoothly commoner toward one corner."""
    rng = np.random.default_rng(0)
    a, b, c = (table := rng.random((count, 3))).T
    return table, rng.logistic(size=count) < 3 * a + 4 * b * c - 6


def rows() -> Iterator[Row]:
    table, in_class = planted(1_000_000)
    seconds, _ = timed(partial(mine_box, table, in_class, break_even=in_class.mean()), 2)
    yield Row("Rule mining, planted, 1,000,000 rows by 3", seconds)

    if not find_spec("pysubgroup"):
        raise Skipped("pysubgroup is not installed")
    for make in (planted, sloping):
        table, in_class = make(100_000)
        ours, box = timed(partial(mine_box, table, in_class, break_even=in_class.mean()))
        theirs, covered = timed(partial(_pysubgroup, table, in_class), 2)
        job = f"Rule mining, {make.__name__}, 100,000 rows by 3"
        yield Row(job, ours, peer="pysubgroup", theirs=theirs, target=2)

        assert box
        weights = in_class - in_class.mean()
        best = weights[in_class].sum()  # that of a rule with no miss and no omission
        ours, theirs = (1 - weights[rule].sum() / best for rule in (box.covers(table), covered))
        yield Row(f"{job}: short of a perfect rule", ours, "share", "pysubgroup", theirs, target=1)


def _pysubgroup(table: Floats, in_class: Flags) -> Flags:
    """The rows of its best rule, by beam search over the ends of 20 bins.

    Its exhaustive searches are slower. Single bins are quicker, but give far worse rules.
    """
    import pandas as pd
    import pysubgroup as ps

    frame = pd.DataFrame(table, columns=list("abc")).assign(in_class=in_class)
    selectors = ps.create_selectors(frame, nbins=20, intervals_only=False, ignore=["in_class"])
    target = ps.BinaryTarget("in_class", True)
    task = ps.SubgroupDiscoveryTask(frame, target, selectors, ps.WRAccQF(), 1, depth=6)
    with np.errstate(invalid="ignore"):
        return ps.BeamSearch().execute(task).results[0][1].covers(frame)
