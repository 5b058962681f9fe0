"""A region's model tree, and how it reached its magnitude for one forecast."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.forecasts import answers, region_cache
from app.models.rule_text import amount
from app.models.rules import Provenance
from app.models.tree import Explanation, Leaf, Node, Split
from app.seismology.indicators import BY_NAME, named
from app.seismology.times import to_datetime
from app.service import Service


class Step(BaseModel):
    feature: str
    label: str
    value: float = Field(description="As used: in the fitted range, or a stand-in if `missing`.")
    missing: bool
    operator: Literal["<=", ">"]
    threshold: float
    text: str = Field(description="The step in words.")


class Term(BaseModel):
    """One term of the leaf's equation: `coefficient` times `value`."""

    feature: str
    label: str
    coefficient: float
    value: float = Field(description="As used.")
    text: str = Field(description="The indicator and its value in words.")


class TreeAnswer(BaseModel):
    region: str
    bundle: str
    at: datetime
    magnitude: float = Field(
        description="The forecast's `models.tree`: the equation's value, kept within the "
        "magnitudes that were fitted on."
    )
    path: list[Step] = Field(description="From the root to the leaf; empty if they are one.")
    leaf: Leaf
    equation: str = Field(description="The leaf's, to four significant figures.")
    values: dict[str, float] = Field(description="What went into the equation.")
    terms: list[Term] = Field(description="Their sum and the leaf's `intercept` make the equation.")
    summary: str
    fitted_on: Provenance
    missing: list[str] = Field(description="Unknown features; each counts as its stand-in value.")
    tree: Node = Field(description="The whole tree.")
    data: answers.Data


def explain(
    service: Service, name: str | None = None, at_us: int | None = None, known_us: int | None = None
) -> TreeAnswer:
    start_us = answers.window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        tree = region.forecaster.tree
        readings = named(region.forecaster.indicators.at(start_us)[0])
        found = tree.read(readings)
        terms = [
            Term(
                feature=name,
                label=BY_NAME[name].label,
                coefficient=coefficient,
                value=found.values[name],
                text=_as_used(name, found, readings[name]),
            )
            for name, coefficient in found.leaf.coefficients.items()
        ]
        summary = (
            "If any event comes in the next hour, the tree puts the largest near "
            f"M{found.prediction:.1f}."
        )
        if tree.fitted_on == "other_regions":
            summary += " It was fitted on other regions."
        return TreeAnswer(
            region=region.name,
            bundle=region.bundle.id,
            at=to_datetime(start_us),
            magnitude=round(found.prediction, 2),
            path=[_step(split, found, readings[split.feature]) for split in found.path],
            leaf=found.leaf,
            equation=f"M = {found.leaf.equation()}",
            values={feature: found.values[feature] for feature in found.leaf.coefficients},
            terms=terms,
            summary=summary,
            fitted_on=tree.fitted_on,
            missing=found.missing,
            tree=tree.root,
            data=answers.data(service, region, start_us),
        )


def _step(split: Split, found: Explanation, reading: float) -> Step:
    name = split.feature
    goes_left = found.values[name] <= split.threshold
    side = f"{'at most' if goes_left else 'above'} {amount(name, split.threshold)}"
    return Step(
        feature=name,
        label=BY_NAME[name].label,
        value=found.values[name],
        missing=name in found.missing,
        operator="<=" if goes_left else ">",
        threshold=split.threshold,
        text=f"{_as_used(name, found, reading)}, which is {side}",
    )


def _as_used(name: str, found: Explanation, reading: float) -> str:
    label, used = BY_NAME[name].label, amount(name, found.values[name])
    if name in found.missing:
        used = f"none, so it counts as {used}"
    elif found.values[name] != reading:
        used = f"{amount(name, reading)}, past the tree's range, so it counts as {used}"
    return f"{label[0].upper()}{label[1:]}: {used}"
