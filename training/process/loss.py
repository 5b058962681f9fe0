"""How badly a process forecasts a stretch of a catalog. Every part is a proper scoring rule."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from app.models.process import kernels
from app.models.process.equations import Equations, Marks, Past, Rates, Traits
from app.models.process.tracker import observation
from app.models.scoring import STEPS_TO_LARGE
from app.seismology.area import Circle
from training.process.gradients import summed_by_age
from training.process.network import Network
from training.process.places import log_densities
from training.process.windows import THRESHOLDS, Drawer, Stretch, Windows

MEANS = slice(0, 3, 2)  # the thresholds at which the mean count is scored
THINNINGS = 4
SMALLEST_SHARE = 0.003  # of a source's kernel in a circle, for the source to count there


class Losses(NamedTuple):
    hours: Tensor
    longer: Tensor
    brief: Tensor
    sequences: Tensor
    places: Tensor

    @property
    def total(self) -> Tensor:
        return (
            2 * self.hours
            + 0.15 * self.longer
            + 0.2 * self.brief
            + 0.45 * self.sequences
            + 0.5 * self.places
        )


def losses(
    equations: Equations, network: Network | None, stretch: Stretch, rng: Generator
) -> Losses:
    """Of windows that `rng` draws; the same ones whatever the process."""
    correction = torch.zeros(len(stretch.catalog), equations.columns.corrections)
    if network:
        correction = network(*map(torch.from_numpy, stretch.inputs))
    marks = equations.marks(Traits(*map(equations.array, stretch.traits)), correction)
    drawer = Drawer(stretch, equations.settings.magnitude_step, rng)
    regional = [drawer.hours(), drawer.longer(), drawer.brief()]
    circles, local = zip(*drawer.sequences(), strict=True)
    rows, targets = drawer.targets()

    def past_of(windows: Windows) -> Past:
        time_us, known_us = stretch.catalog.time_us, windows.known_us
        observed = observation(equations, drawer.coverage, known_us, known_us)
        rest = map(equations.array, (*observed, stretch.survival[time_us.searchsorted(known_us)]))
        return Past(summed_by_age(marks.weights, time_us, equations.ages_us, known_us), *rest)

    def scored(windows: Windows, past: Past, background: Tensor) -> Tensor:
        lead, hours = equations.array(windows.lead_hours), equations.array(windows.hours)
        rates = equations.rates(past, stretch.mc, background, lead, hours)
        exact = Rates(*(part.double() for part in rates))  # chances near 1 are subtracted
        return _window_losses(equations, exact, windows, rng) * torch.tensor(windows.weight)

    past = past_of(windows := Windows.joined(regional))
    by_kind = torch.split(
        scored(windows, past, equations.background(past)), [len(w.hours) for w in regional]
    )

    whole = past_of(windows := Windows.joined(list(local)))
    past = whole._replace(sums=_sums_in(equations, stretch, marks, circles, local))
    sizes = np.repeat([min(c.km2 / stretch.km2, 1) for c in circles], [len(w.hours) for w in local])
    share = equations.background_share(past, whole, equations.array(sizes)[:, None])
    sequences = scored(windows, past, equations.background(whole) * share).sum()

    found = stretch, marks, past_of(targets), targets, rows, drawer.bins[rows], rng
    hours, longer, brief = (part.sum() for part in by_kind)
    return Losses(hours, longer, brief, sequences, -log_densities(equations, *found).mean())


def _sums_in(
    equations: Equations,
    stretch: Stretch,
    marks: Marks,
    circles: Sequence[Circle],
    windows: Sequence[Windows],
) -> Tensor:
    """For one pass over all the circles, each is given an era of its own."""
    time_us, parts = stretch.catalog.time_us, []
    chosen = kernels.nearest_kernels(*(each.detach().numpy() for each in marks[1:]))
    era_us = np.ptp(time_us) + 2 * equations.ages_us[-1]
    for era, (circle, its) in enumerate(zip(circles, windows, strict=True)):
        near = circle.distances_km(stretch.position_km) < 4 * circle.radius_km + 50
        (rows,) = np.nonzero(near & (time_us < its.known_us.max(initial=time_us[0])))
        shares = kernels.shares_in_circle(circle, stretch.position_km[rows], chosen[rows])
        rows, shares = (each[shares.max(axis=1) > SMALLEST_SHARE] for each in (rows, shares))
        parts.append((rows, shares, time_us[rows] + era * era_us, its.known_us + era * era_us))
    rows, shares, eras_us, known_us = map(np.concatenate, zip(*parts, strict=True))
    left = equations.array(equations.columns.by_column(shares))
    weights = marks.weights.index_select(0, torch.tensor(rows)) * left
    return summed_by_age(weights, eras_us, equations.ages_us, known_us)


def _window_losses(equations: Equations, rates: Rates, windows: Windows, rng: Generator) -> Tensor:
    """The log score of the largest magnitude's bin, one of the count, and the mean's deviance.

    The count's asks whether any event would be left if each were kept with a small chance. Drawn
    near one over the expected count, that chance tests the middle and both tails.
    """
    count, bins = rates.direct.shape
    reaching = torch.tensor(
        np.arange(bins)[:, None] >= np.arange(min(THRESHOLDS, bins)), dtype=torch.float64
    )
    levels = torch.tensor(rng.integers(min(7, bins), size=(count, THINNINGS)))
    means = equations.expected(rates, reaching[None])
    expected = means.detach().gather(1, levels)
    kept = (torch.tensor(10 ** rng.uniform(-0.8, 1.3, levels.shape)) / expected).clip(0, 1)
    thinned = reaching.T[levels].transpose(1, 2) * kept[:, None]
    chances = equations.chance_of_any(
        rates, torch.cat([reaching.expand(count, -1, -1), thinned], 2)
    )
    chances, left = chances[:, :-THINNINGS], chances[:, -THINNINGS:]

    counts = torch.tensor(windows.counts[:, : reaching.shape[1]])
    classes = (counts > 0).sum(dim=1, keepdim=True)
    edges = torch.cat([torch.ones(count, 1), chances, torch.zeros(count, 1)], dim=1)
    largest = edges.gather(1, classes) - edges.gather(1, classes + 1)
    large = torch.where(classes > STEPS_TO_LARGE, largest, 1 - chances[:, STEPS_TO_LARGE, None])
    none = (1 - kept) ** counts.gather(1, levels)
    counting = none * torch.log(1 - left + 1e-6) + (1 - none) * torch.log(left + 1e-9)
    logs = torch.log(torch.cat([largest, large], dim=1).clip(0) + 1e-7).sum(dim=1)
    mean, seen = means[:, MEANS], counts[:, MEANS]
    deviance = (mean - seen + seen * torch.log(seen.clip(1) / mean)) / (1 + mean.detach())
    return torch.as_tensor(-logs - 2 * counting.mean(dim=1) + 0.15 * deviance.sum(dim=1))
