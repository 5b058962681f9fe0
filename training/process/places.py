"""The log density of where events fell, from a weighted sample of each one's likely sources."""

import math

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from app.models.process.equations import Equations, Marks, Past, hats
from app.seismology.arrays import Floats, Ints, Singles
from app.seismology.compiled import compiled_sums
from app.seismology.times import HOUR_US
from training.process.windows import Stretch, Windows

SOURCES = 24  # for each event, of aftershocks and of background


def log_densities(
    equations: Equations,
    stretch: Stretch,
    marks: Marks,
    past: Past,
    windows: Windows,
    rows: Ints,
    bins: Ints,
    rng: Generator,
) -> Tensor:
    """Per square kilometre, of the events in `rows`, given their windows and magnitude bins."""
    columns, hours = equations.columns, equations.array(windows.hours)
    sources, times, squared_km2 = _sample(equations, stretch, marks, windows, rows, rng)
    each = torch.arange(len(rows))
    sizes = equations.bins(past.survival, stretch.mc)[
        each, :, bins.clip(0, past.survival.shape[1] - 2)
    ]
    decay = equations.decay(0 * hours, hours) * sizes[:, None]
    steady = equations.background(past) * hours[:, None] * sizes
    whole, even = equations.background_map(past)
    total = (equations.productivity(past) * decay).sum(axis=(1, 2)) + steady.sum(axis=1)

    ages_us = windows.known_us[:, None, None] - stretch.catalog.time_us[sources]
    places = np.interp(ages_us, equations.ages_us, np.arange(len(equations.ages_us)))
    younger = torch.tensor(np.minimum(places.astype(int), len(equations.ages_us) - 2))
    share = (equations.array(places) - younger)[..., None]

    def at_age(factors: Tensor, kind: int) -> Tensor:
        lower, upper = (factors[each[:, None], younger[:, kind] + step] for step in (0, 1))
        return torch.lerp(lower, upper, share[:, kind])

    triggering = (past.productivity_ages[..., None] * decay[:, :, None]).flatten(2)
    smoothing = equations.map_memory[:, None] * (steady / whole)[:, None]
    density = (steady * even / whole).sum(axis=1) / stretch.km2
    kinds = (triggering, columns.productivity), (smoothing, columns.background)
    for kind, (factors, part) in enumerate(kinds):
        chosen = torch.tensor(sources[:, kind])
        counts = (marks.weights[:, part][chosen] * at_age(factors, kind)).sum(axis=2)
        area_km2, tail = marks.width_km[:, kind][chosen] ** 2, marks.tail[:, kind][chosen]
        falling = torch.exp(
            -(1 + tail) * torch.log1p(equations.array(squared_km2[:, kind]) / area_km2)
        )
        kernel = tail / (math.pi * area_km2) * falling
        density = density + (counts * kernel * equations.array(times[:, kind])).sum(axis=1)
    return torch.log(density / total)


def _sample(
    equations: Equations,
    stretch: Stretch,
    marks: Marks,
    windows: Windows,
    rows: Ints,
    rng: Generator,
) -> tuple[Ints, Floats, Floats]:
    """`(events, 2, SOURCES)`: rows, how many sources each stands for, and squared distances."""
    weights, columns = marks.weights.detach().numpy(), equations.columns
    typical = hats(math.log(24), np.log(equations.settings.productivity_ages_hours))
    by_age = weights[:, columns.productivity].reshape(len(weights), len(typical), -1)
    strength = np.stack(
        [by_age.mean(axis=2) @ typical, weights[:, columns.background].mean(axis=1)]
    )
    area_km2, time_us = marks.width_km.detach().numpy().T ** 2, stretch.catalog.time_us
    position, power, area = (
        np.ascontiguousarray(a, np.float32) for a in (stretch.position_km.T, strength, area_km2)
    )
    offsets = np.stack([windows.hours / 2 + 0.02, np.full(len(rows), 3 * 8766.0)], axis=1)
    moments = time_us / HOUR_US, time_us.searchsorted(windows.known_us), windows.known_us / HOUR_US
    return _systematic(position, power, area, *moments, offsets, rows, rng.random((len(rows), 2)))


@compiled_sums
def _systematic(
    position: Singles,
    strength: Singles,
    area: Singles,
    hours: Floats,
    earlier: Ints,
    known_hours: Floats,
    offsets_hours: Floats,
    rows: Ints,
    phases: Floats,
) -> tuple[Ints, Floats, Floats]:
    shape = len(rows), 2, SOURCES
    sources, times, squares = np.zeros(shape, np.int64), np.zeros(shape), np.ones(shape)
    squared, odds = np.empty(len(hours), np.float32), np.empty(len(hours), np.float32)
    x, y, z = position[0], position[1], position[2]
    for at, row in enumerate(rows):
        here_x, here_y, here_z = x[row], y[row], z[row]
        for k in range(earlier[at]):
            squared[k] = (x[k] - here_x) ** 2 + (y[k] - here_y) ** 2 + (z[k] - here_z) ** 2
        for kind in range(2):
            strengths, areas = strength[kind], area[kind]
            now, total = known_hours[at] + offsets_hours[at, kind], np.float32(0)
            for k in range(earlier[at]):
                wide = areas[k] + squared[k]
                odds[k] = (
                    strengths[k] * np.sqrt(areas[k] / wide) / (wide * np.float32(now - hours[k]))
                )
            for k in range(earlier[at]):
                total += odds[k]
            step = total / SOURCES
            wanted, drawn, passed = step * phases[at, kind], 0, 0.0
            for k in range(earlier[at]):
                passed += odds[k]
                while passed > wanted and drawn < SOURCES:
                    sources[at, kind, drawn], times[at, kind, drawn] = k, step / odds[k]
                    squares[at, kind, drawn] = squared[k] + 1e-4
                    wanted, drawn = wanted + step, drawn + 1
    return sources, times, squares
