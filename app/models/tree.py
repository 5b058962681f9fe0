"""A model tree: yes-or-no questions that lead to a linear equation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

from app.models.rules import Provenance
from app.seismology.arrays import Floats
from app.seismology.indicators import MAGNITUDES


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Leaf(_Part):
    """An equation, and the number of training rows that reached it."""

    intercept: float
    coefficients: dict[str, float]
    rows: PositiveInt

    def value(self, values: Mapping[str, float]) -> float:
        return self.intercept + sum(c * values[name] for name, c in self.coefficients.items())

    def equation(self) -> str:
        """The right-hand side to four significant figures, such as `2.377 - 11.28 * db`."""
        terms = (
            f" {'-' if c < 0 else '+'} {abs(c):.4g} * {name}"
            for name, c in self.coefficients.items()
        )
        return f"{self.intercept:.4g}{''.join(terms)}"


class Split(_Part):
    """Rows whose `feature` is at most `threshold` go left."""

    feature: str
    threshold: float
    left: "Split | Leaf"
    right: "Split | Leaf"


Node = Split | Leaf


def walk(node: Node) -> Iterator[Node]:
    """A node and all below it, each before its children, left before right."""
    yield node
    if isinstance(node, Split):
        yield from walk(node.left)
        yield from walk(node.right)


@dataclass(frozen=True)
class Explanation:
    """How one row was answered. `values` are the features as used: filled in, and in range."""

    path: list[Split]
    leaf: Leaf
    values: dict[str, float]
    missing: list[str]
    prediction: float


class ModelTree(_Part):
    """A fitted tree. A missing (not finite) value counts as its feature's entry in `means`.

    Leaves are unbounded lines. With `ranges`, a `(low, high)` for each feature and last for the
    target, inputs and prediction are kept within them.
    """

    features: tuple[str, ...]
    means: tuple[float, ...]
    ranges: tuple[tuple[float, float], ...] = ()
    root: Node
    fitted_on: Provenance = "region"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not len(set(self.features)) == len(self.features) == len(self.means):
            raise ValueError("a tree needs distinct features, each with a mean")
        in_order = all(low <= high for low, high in self.ranges)
        if not in_order or len(self.ranges) not in (0, len(self.features) + 1):
            raise ValueError("ranges need a low and a high for each feature and for the target")
        for node in walk(self.root):
            used = [node.feature] if isinstance(node, Split) else node.coefficients
            if unknown := set(used).difference(self.features):
                raise ValueError(f"the tree uses an undeclared feature, {min(unknown)!r}")
        return self

    @property
    def leaves(self) -> list[Leaf]:
        return [node for node in walk(self.root) if isinstance(node, Leaf)]

    def shifted(self, by: float) -> Self:
        """A tree of indicators, for magnitudes that are `by` larger in its inputs and its answer.

        A pretrained tree counts magnitudes from Mc, so shifting it by a region's Mc fits it there.
        """

        def moved(node: Node) -> Node:
            if isinstance(node, Leaf):
                carried = sum(c for name, c in node.coefficients.items() if name in MAGNITUDES)
                return node.model_copy(update={"intercept": node.intercept + by * (1 - carried)})
            threshold = node.threshold + by * (node.feature in MAGNITUDES)
            left, right = moved(node.left), moved(node.right)
            return Split(feature=node.feature, threshold=threshold, left=left, right=right)

        shifts = [by * (name in MAGNITUDES) for name in self.features]
        ranges = zip(self.ranges, [*shifts, by], strict=False)
        update = {
            "means": tuple(mean + shift for mean, shift in zip(self.means, shifts, strict=True)),
            "ranges": tuple((low + shift, high + shift) for (low, high), shift in ranges),
            "root": moved(self.root),
        }
        return self.model_copy(update=update)

    def read(self, values: Mapping[str, float]) -> Explanation:
        """`explain`, for values by name."""
        return self.explain([values[name] for name in self.features])

    def read_columns(self, columns: Mapping[str, Floats]) -> Floats:
        """`predict`, for columns by name."""
        return self.predict(np.column_stack([columns[name] for name in self.features]))

    def predict(self, rows: Floats) -> Floats:
        """One value for each of `(rows, features)`."""
        return np.array([self.explain(row).prediction for row in rows.tolist()])

    def explain(self, row: Sequence[float] | Floats) -> Explanation:
        """The splits that one row passes, the leaf that it reaches, and that leaf's value."""
        values = dict(zip(self.features, map(float, row), strict=True))
        missing = [name for name, value in values.items() if not math.isfinite(value)]
        for name in missing:
            values[name] = self.means[self.features.index(name)]
        for name, (low, high) in zip(self.features, self.ranges, strict=False):
            if not low <= values[name] <= high:
                values[name] = low if values[name] < low else high
        path, node = [], self.root
        while isinstance(node, Split):
            path.append(node)
            node = node.left if values[node.feature] <= node.threshold else node.right
        low, high = self.ranges[-1] if self.ranges else (-math.inf, math.inf)
        return Explanation(path, node, values, missing, min(max(node.value(values), low), high))
