"""From events to what the process and its network read of each. No later event has a part."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from app.models.process.equations import Traits, hats
from app.models.process.neighbours import Surroundings
from app.models.process.parameters import Settings
from app.seismology.arrays import Floats, Singles
from app.seismology.catalog import Catalog

LARGEST_SIZE = 4.0  # that the network tells apart; beyond it, ETAS's own scaling decides

Rarity = Callable[[Floats], Floats]  # `Frequencies.rarity`, as it stood at each event


class Inputs(NamedTuple):
    """The network's, by the names that its ONNX file uses."""

    event: Singles
    predecessors: Singles


def crowding(settings: Settings, around: Surroundings, mc: Floats) -> Floats:
    """About a month's earlier events, within a distance that grows with the record's threshold."""
    radii = hats(mc / 4 + 0.3, np.log10(settings.radii_km))
    return np.asarray((radii * around.sums[:, :, 2]).sum(axis=1))


def traits_of(
    settings: Settings,
    events: Catalog,
    around: Surroundings,
    crowded: Floats,
    rarity: Rarity,
    cut: Floats,
    mc: float,
) -> Traits:
    """`cut` is how far above `mc` the record was cut at each event."""
    size = rarity(np.maximum(events.magnitude - mc, 0)) - rarity(cut)
    depth_km = np.nan_to_num(events.depth_km).clip(0, 700)
    trust = around.earlier / (around.earlier + settings.trust_events)
    return Traits(size, events.magnitude, mc + cut, depth_km, crowded, trust)


def inputs_of(
    events: Catalog, around: Surroundings, traits: Traits, rarity: Rarity, cut: Floats
) -> Inputs:
    """Each is scaled to be of the order of one."""
    size, depth_km, has_depth, base = (
        traits.size,
        traits.depth_km,
        ~np.isnan(events.depth_km),
        rarity(cut),
    )
    slopes = [rarity(cut + step) - base - step for step in (0.5, 1.0, 2.0)]
    counts, usual = around.sums[..., :4], (0.43 - 0.4 * slopes[1]).astype(np.float32)[:, None]
    columns = [
        np.minimum(size, LARGEST_SIZE) - 0.5,
        np.minimum(size, 1.5) - 0.5,
        (events.magnitude.clip(0, 8) - 4) / 2,
        (traits.mc.clip(1, 5.5) - 3) / 2,
        has_depth * (np.log(5 + depth_km) - 3),
        ~has_depth,
        np.log(around.span_hours.clip(1, 40_000)) / 3 - 2.5,
        *(3 * slope for slope in slopes),
        *(np.log(counts[..., span] + 0.02) / 3 for span in range(4)),
        3 * (around.sums[..., 4] - usual * counts[..., 1]) / (counts[..., 1] + 3),
        4 * (around.sums[..., 5] - usual * counts[..., 3]) / (counts[..., 3] + 5),
        np.log((around.sums[..., 6] + 1) / (4 * counts[..., 1] + 1)) / 2,
        np.log((around.sums[..., 7] + 1) / (4 * counts[..., 2] + 1)) / 2,
        3 * (around.sums[..., 8] - 0.15 * counts[..., 3]) / (counts[..., 3] + 3),
        3 * (around.sums[..., 9] - 0.3 * counts[..., 3]) / (counts[..., 3] + 3),
    ]
    return Inputs(np.column_stack(columns).astype(np.float32), around.predecessors)
