"""A region's model tree, and how it reached its magnitude for one forecast."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.forecasts import answers, region_cache
from app.models.tree import Leaf, Node
from app.seismology.indicators import INDICATORS
from app.seismology.times import to_datetime
from app.service import Service

LABELS = {indicator.name: indicator.label for indicator in INDICATORS}


class Step(BaseModel):
    feature: str
    label: str
    value: float = Field(description="As used: in the fitted range, or the mean if `missing`.")
    missing: bool
    operator: Literal["<=", ">"]
    threshold: float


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
    missing: list[str] = Field(description="Unknown features; each counts as its training mean.")
    tree: Node = Field(description="The whole tree.")
    data: answers.Data


def explain(
    service: Service, name: str | None = None, at_us: int | None = None, known_us: int | None = None
) -> TreeAnswer:
    start_us = answers.window_start(service, at_us, known_us)
    with region_cache.view(service, name, known_us) as region:
        tree = region.bundle.tree
        found = tree.explain(region.forecaster.indicators.at(start_us)[0])
        path = [
            Step(
                feature=split.feature,
                label=LABELS[split.feature],
                value=found.values[split.feature],
                missing=split.feature in found.missing,
                operator="<=" if found.values[split.feature] <= split.threshold else ">",
                threshold=split.threshold,
            )
            for split in found.path
        ]
        return TreeAnswer(
            region=region.name,
            bundle=region.bundle.id,
            at=to_datetime(start_us),
            magnitude=round(found.prediction, 2),
            path=path,
            leaf=found.leaf,
            equation=f"M = {found.leaf.equation()}",
            values={feature: found.values[feature] for feature in found.leaf.coefficients},
            missing=found.missing,
            tree=tree.root,
            data=answers.data(service, region, start_us),
        )
