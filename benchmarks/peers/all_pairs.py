"""The ETAS likelihood as neural forecasting codes compute it: every pair of events, in torch."""

import numpy as np
import torch

from app.seismology.arrays import Floats

ROWS_AT_ONCE = 256  # whole, the matrix takes 13 GB and is slower


def likelihood(
    parameters: Floats, hours: Floats, excess: Floats, span: float
) -> tuple[float, Floats]:
    """Value and gradient at (log mu, log k, log c, p, alpha), with no taper."""
    theta = torch.tensor(parameters, requires_grad=True)
    times, sizes, value = torch.from_numpy(hours), torch.from_numpy(excess), 0.0
    for first in range(0, len(hours), ROWS_AT_ONCE):
        (mu, k, c), (p, alpha) = theta[:3].exp(), theta[3:]
        rows, weights = slice(first, first + ROWS_AT_ONCE), k * torch.exp(alpha * sizes)
        ages = times[rows, None] - times
        rates = mu + ((ages.clamp(min=0) + c) ** -p * (ages > 0)) @ weights
        integrals = (c ** (1 - p) - (span - times[rows] + c) ** (1 - p)) / (p - 1)
        part = rates.log().sum() - weights[rows] @ integrals - mu * span * (first == 0)
        part.backward()
        value += part.item()
    return value, np.asarray(theta.grad)
