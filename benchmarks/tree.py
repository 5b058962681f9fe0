"""Fitting an M5P tree, beside Weka 3.9, which is several times faster than Debian's 3.6."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import numpy as np

from app.seismology.arrays import Floats
from benchmarks.harness import Row, Skipped, timed
from benchmarks.peers.weka import weka_m5p
from training.tree.fitting import fit_tree

NAMES = tuple("abcdefghij")


def friedman(count: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Friedman's first test function: ten features, of which five matter, and unit noise."""
    rng = np.random.default_rng(seed)
    table = rng.random((count, len(NAMES))).round(5)  # no gap that only some versions call a tie
    a, b, c, d, e = table.T[:5]
    return table, rng.normal(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def rows() -> Iterator[Row]:
    wrapper = find_spec("weka")
    if not (wrapper and wrapper.origin and which("java")):
        raise Skipped("Weka needs java and the python-weka-wrapper3 package")
    table, targets = friedman(100_000)
    queries, _ = friedman(5_000, seed=1)
    ours, tree = timed(lambda: fit_tree(table, targets, NAMES))
    expected, theirs = weka_m5p(table, targets, queries, jars=Path(wrapper.origin).parent / "lib/*")
    np.testing.assert_allclose(tree.predict(queries), expected, rtol=0, atol=1e-6)
    yield Row("M5P fit, 100,000 rows by 10", ours, peer="Weka 3.9", theirs=theirs, target=3)

    table, targets = friedman(1_000_000)
    yield Row("M5P fit, 1,000,000 rows by 10", timed(lambda: fit_tree(table, targets, NAMES), 1)[0])
