"""Training of the LSTM ensemble, and how far its correction is trusted."""

import copy
import gc
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from app.models.manifest import LearningCurve
from app.models.network import INPUTS
from app.seismology.arrays import Floats, Ints
from training.dataset import Dataset
from training.export import to_onnx
from training.lstm import Ensemble, Member, Standardise, Team, corrected, log_loss

FOLDS = 4
ROUNDS = 3  # each draws its own windows, cuts the span anew and trains a member per fold
BLOCKS_PER_FOLD = 3
BATCH = 512
STEPS_PER_EPOCH = 40
MAX_EPOCHS = 12
PATIENCE = 2
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.5
# The prior that ETAS is right. It counts against the whole span, so it binds a small catalog most.
PRIOR_STRENGTH = 15.0
HORIZON_WEIGHTS = (1, 0.1, 0.1, 0.03, 0.01)  # long windows overlap, and repeat the same evidence
OVERDISPERSION = 2.0  # sampled, neighbouring windows hold less evidence than their number suggests
SHARES = torch.linspace(0, 1, 11)


class FittedNetwork(NamedTuple):
    onnx: bytes
    shares: tuple[float, ...]
    curves: tuple[LearningCurve, ...]


class Round(NamedTuple):
    team: Team
    curves: list[LearningCurve]
    losses: Tensor  # (SHARES, horizons), on the span's windows that each member did not see
    examples: dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class Rows:
    context: Tensor
    recent: Tensor
    etas: Tensor
    classes: Tensor
    weights: Tensor

    def __getitem__(self, rows: Ints) -> Self:
        index = torch.from_numpy(rows)
        return type(self)(*(column.index_select(0, index) for column in vars(self).values()))

    def correction_by(self, member: Member) -> Tensor:
        parts = zip(
            torch.split(self.context, 4 * BATCH), torch.split(self.recent, 4 * BATCH), strict=True
        )
        return torch.cat([member(*part) for part in parts])

    def losses(self, correction: Tensor) -> Tensor:
        """Weighted, `(rows, horizons)`."""
        return self.weights * log_loss(corrected(self.etas, correction), self.classes)


def fit_network(
    draw_dataset: Callable[[], Dataset], rng: Generator, rounds: int = ROUNDS
) -> FittedNetwork:
    """Each member is stopped on, and judged by, blocks of time that it did not learn from.

    The share of the correction that is kept is the mean of SHARES, each weighted by its likelihood
    on those blocks. Where nothing learned carries over, it falls toward 0, which is ETAS.
    """
    torch.set_num_threads(1)  # faster at this size, and the result does not depend on the machine's
    done = [_round(draw_dataset(), cut / rounds, rng) for cut in range(rounds)]
    losses = torch.stack([each.losses for each in done]).mean(dim=0)
    shares = SHARES @ torch.softmax(-losses / OVERDISPERSION, dim=0).float()
    return FittedNetwork(
        onnx=to_onnx(Ensemble([each.team for each in done], shares), done[0].examples),
        shares=tuple(round(share, 2) for share in shares.tolist()),
        curves=tuple(curve for each in done for curve in each.curves),
    )


def _round(dataset: Dataset, offset: float, rng: Generator) -> Round:
    gc.collect()  # a first run's compiling leaves cycles that hold its callers' large arrays
    inputs = {name: torch.from_numpy(getattr(dataset, name)) for name in INPUTS}
    context, recent = Standardise(inputs["context"]), Standardise(inputs["recent"])
    rows = Rows(
        context(inputs["context"]),
        recent(inputs["recent"]),
        inputs["etas"],
        torch.from_numpy(dataset.classes),
        torch.from_numpy(dataset.weights * HORIZON_WEIGHTS).float(),
    )
    folds, unseen = _folds(dataset.elapsed, offset), torch.zeros_like(rows.etas)
    members, curves = [], []
    for fold in np.unique(folds):
        learned, held_back = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        member, unseen[held_back], curve = _train(rows, learned, held_back, rng)
        members.append(member)
        curves.append(curve)

    real = np.flatnonzero(dataset.real)
    judged, correction = rows[real], unseen[real]
    losses = torch.stack([judged.losses(share * correction).double().sum(0) for share in SHARES])
    spread = np.linspace(0, len(unseen) - 1, 200).astype(np.int64)
    examples = {name: values[spread] for name, values in inputs.items()}
    return Round(Team(context, recent, members), curves, losses, examples)


def _folds(elapsed: Floats, offset: float) -> Ints:
    """Long blocks of time, dealt out in turn, so that a sequence mostly stays in one fold."""
    return np.asarray((elapsed * FOLDS * BLOCKS_PER_FOLD + offset).astype(np.int64) % FOLDS)


def _train(
    rows: Rows, learned: Ints, held_back: Ints, rng: Generator
) -> tuple[Member, Tensor, LearningCurve]:
    """A member at its best epoch, its correction of the held-back rows, and how it learned."""
    torch.manual_seed(rng.integers(2**32))
    member = Member()
    averaged = copy.deepcopy(member).requires_grad_(False)  # over about an epoch, to smooth noise
    optimiser = torch.optim.AdamW(
        member.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    validation, sample = rows[held_back], rows[learned[:: len(learned) // 4096 + 1]]
    curve = LearningCurve(training=[], validation=[])
    mean_weight = rows.weights[:, 0].mean()
    best_loss, best_epoch = np.inf, 0
    for epoch in range(MAX_EPOCHS):
        for picked in rng.choice(learned, (STEPS_PER_EPOCH, BATCH)):
            batch = rows[picked]
            correction = member(batch.context, batch.recent)
            prior = PRIOR_STRENGTH * correction.square().sum() / len(learned)
            optimiser.zero_grad()
            ((batch.losses(correction).sum() / mean_weight + prior) / BATCH).backward()
            torch.nn.utils.clip_grad_norm_(member.parameters(), 1.0, foreach=True)
            optimiser.step()
            for average, latest in zip(averaged.parameters(), member.parameters(), strict=True):
                average.lerp_(latest.detach(), 1 / STEPS_PER_EPOCH)
        correction = validation.correction_by(averaged)
        curve.training.append(_gain(sample, sample.correction_by(averaged)))
        curve.validation.append(_gain(validation, correction))
        loss = float(validation.losses(correction).sum())
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, (copy.deepcopy(averaged), correction)
        if epoch - best_epoch >= PATIENCE:
            break
    return *best, curve


def _gain(rows: Rows, correction: Tensor) -> float:
    """Over ETAS at one hour, in nats per window with an event."""
    active = rows.weights[rows.classes[:, 0] > 0, 0].sum().clamp(min=1)
    return round(
        float((rows.losses(0 * correction) - rows.losses(correction))[:, 0].sum() / active), 5
    )
