"""The network that corrects ETAS: an ensemble of small LSTMs, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from app.seismology.features import CONTEXT, PER_EVENT
from app.seismology.windows import HORIZONS_HOURS, STEPS, interpolation_weights

MEMORY_UNITS = 8
HIDDEN_UNITS = 32
DIRECT_SCALE = 0.2  # the context also reaches the output directly, and learns this much slower
# A correction is a level, and a change of it toward each later knot (magnitudes above Mc).
KNOTS = (0.0, 0.5, 1.0, 2.0)
CHANGE_SCALE = 0.5
LEEWAY = 2.0  # standard deviations that an input may lie outside what training saw
MAX_CORRECTION = 3.0  # of a log rate


class Standardise(nn.Module):
    """Centres and scales inputs, after clipping them to about what training saw."""

    def __init__(self, values: Tensor) -> None:
        super().__init__()
        values = values.flatten(end_dim=-2)
        self.mean, self.spread = nn.Buffer(values.mean(0)), nn.Buffer(values.std(0) + 1e-3)
        self.low = nn.Buffer(values.amin(0) - LEEWAY * self.spread)
        self.high = nn.Buffer(values.amax(0) + LEEWAY * self.spread)

    def forward(self, values: Tensor) -> Tensor:
        return values.clamp(self.low, self.high).sub_(self.mean).div_(self.spread)


class Member(nn.Module):
    """Standardised features to a log factor on the rate of each magnitude bin. It starts at 0."""

    def __init__(self) -> None:
        super().__init__()
        self.memory = nn.LSTM(len(PER_EVENT), MEMORY_UNITS, batch_first=True)
        self.hidden = nn.Linear(len(CONTEXT) + MEMORY_UNITS, HIDDEN_UNITS)
        self.output = nn.Linear(HIDDEN_UNITS + len(CONTEXT), len(HORIZONS_HOURS) * len(KNOTS))
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        from_knot_on = interpolation_weights(KNOTS)[::-1].cumsum(axis=0)[::-1].copy()
        from_knot_on[1:] *= CHANGE_SCALE
        self.shapes = nn.Buffer(torch.tensor(from_knot_on, dtype=torch.float32))

    def forward(self, context: Tensor, recent: Tensor) -> Tensor:
        """`(batch, context)` and `(batch, events, per event)` to `(batch, horizons, bins)`."""
        remembered = self.memory(recent)[0][:, -1]
        hidden = nn.functional.silu(self.hidden(torch.cat([context, remembered], dim=1)))
        knots: Tensor = self.output(torch.cat([hidden, DIRECT_SCALE * context], dim=1))
        return knots.reshape(-1, len(HORIZONS_HOURS), len(KNOTS)) @ self.shapes


class Team(nn.Module):
    """The members that learned from one set of windows. It gives their mean correction."""

    def __init__(self, context: Tensor, recent: Tensor) -> None:
        super().__init__()
        self.context, self.recent = Standardise(context), Standardise(recent)
        self.members = nn.ModuleList()

    def standardised(self, context: Tensor, recent: Tensor) -> tuple[Tensor, Tensor]:
        return self.context(context), self.recent(recent)

    def forward(self, context: Tensor, recent: Tensor) -> Tensor:
        inputs = self.standardised(context, recent)
        return torch.stack([member(*inputs) for member in self.members]).mean(dim=0)


class Ensemble(nn.Module):
    """What is exported: features and the ETAS hazard in, the corrected hazard out."""

    def __init__(self, teams: Sequence[Team], shares: Tensor) -> None:
        super().__init__()
        self.teams, self.shares = nn.ModuleList(teams), nn.Buffer(shares[:, None])

    def forward(self, context: Tensor, recent: Tensor, etas: Tensor) -> Tensor:
        correction = torch.stack([team(context, recent) for team in self.teams]).mean(dim=0)
        return corrected(etas, self.shares * correction)


_FROM_BIN_ON = torch.ones(len(STEPS), len(STEPS)).tril()


def corrected(etas: Tensor, correction: Tensor) -> Tensor:
    """Scale each bin's share of the hazard. The sum from a bin on then falls with magnitude."""
    bins = (etas - nn.functional.pad(etas[..., 1:], (0, 1))).clamp(min=1e-20)
    return (bins * correction.clamp(-MAX_CORRECTION, MAX_CORRECTION).exp()) @ _FROM_BIN_ON


def log_loss(hazard: Tensor, classes: Tensor) -> Tensor:
    """Minus the log probability of each window's class, `(batch, horizons)`."""
    padded = nn.functional.pad(nn.functional.pad(hazard, (0, 1)), (1, 0), value=np.inf)
    reached, missed = (padded.gather(-1, classes[..., None] + k)[..., 0] for k in (0, 1))
    return missed - torch.log(1e-12 - torch.expm1(missed - reached))
