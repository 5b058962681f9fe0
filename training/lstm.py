"""The network that corrects ETAS: an ensemble of small LSTMs, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.linalg import block_diag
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

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        self.memory = nn.LSTM(len(PER_EVENT), width * MEMORY_UNITS, batch_first=True)
        self.hidden = nn.Linear(len(CONTEXT) + width * MEMORY_UNITS, width * HIDDEN_UNITS)
        self.output = nn.Linear(
            width * HIDDEN_UNITS + len(CONTEXT), len(HORIZONS_HOURS) * len(KNOTS)
        )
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


def joined(members: Sequence[Member]) -> Member:
    """One wide member that gives their mean, in less time than they take in turn."""
    states = [member.state_dict() for member in members]
    each = {name: torch.stack([state[name] for state in states]) for name in states[0]}

    def by_gate(name: str) -> Tensor:
        """`(gates, members, units, ...)`."""
        return torch.stack(each[name].chunk(4, dim=1))

    def apart(blocks: Tensor) -> Tensor:
        return torch.from_numpy(block_diag(*blocks.numpy()))

    state = {name: by_gate(name).flatten(0, 2) for name in each if name.startswith("memory")}
    recurrent = "memory.weight_hh_l0"
    state[recurrent] = torch.cat([apart(gate) for gate in by_gate(recurrent)])
    context, memory = each["hidden.weight"].tensor_split([len(CONTEXT)], dim=2)
    state["hidden.weight"] = torch.hstack([context.flatten(0, 1), apart(memory)])
    state["hidden.bias"] = each["hidden.bias"].flatten()
    hidden, direct = each["output.weight"].tensor_split([HIDDEN_UNITS], dim=2)
    state["output.weight"] = torch.hstack([*hidden, direct.sum(dim=0)]) / len(members)
    state["output.bias"] = each["output.bias"].mean(dim=0)
    wide = Member(len(members))
    wide.load_state_dict(states[0] | state)
    return wide


class Team(nn.Module):
    """The members that learned from one set of windows. It gives their mean correction."""

    def __init__(
        self, context: Standardise, recent: Standardise, members: Sequence[Member]
    ) -> None:
        super().__init__()
        self.context, self.recent, self.members = context, recent, joined(members)

    def forward(self, context: Tensor, recent: Tensor) -> Tensor:
        correction: Tensor = self.members(self.context(context), self.recent(recent))
        return correction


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
