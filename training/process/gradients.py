"""The service's sums by age, with the gradient that torch needs to learn through them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from app.models.process.ages import block_sums, stretch, sums_by_age
from app.seismology.arrays import Floats, Ints, Singles
from app.seismology.compiled import compiled_sums


class _SumsByAge(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, time_us: Ints, ages_us: Ints, at_us: Ints) -> Tensor:
        context.times = time_us, ages_us, at_us
        values = weights.detach().numpy()
        return torch.from_numpy(
            sums_by_age(time_us, values, block_sums(time_us, values), ages_us, at_us)
        ).float()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        time_us, ages_us, at_us = context.times
        spread = _spread_back(time_us, ages_us, at_us, gradients[0].contiguous().numpy())
        return torch.from_numpy(spread).float(), None, None, None


def summed_by_age(weights: Tensor, time_us: Ints, ages_us: Ints, moments_us: Ints) -> Tensor:
    apply: Any = _SumsByAge.apply
    return torch.as_tensor(apply(weights, time_us, ages_us, moments_us))


@compiled_sums
def _spread_back(time_us: Ints, ages_us: Ints, moments_us: Ints, gradient: Singles) -> Floats:
    """The transpose of `sums_by_age`, block by block as it goes."""
    size, columns = 16, gradient.shape[2]
    events = np.zeros((len(time_us), columns))
    blocks = np.zeros((len(time_us) // size + 1, 2, columns))
    for moment, at_us in enumerate(moments_us):
        for age in range(len(ages_us)):
            event, end, offset, slope = stretch(time_us, ages_us, at_us, age)
            older, younger = gradient[moment, age], gradient[moment, max(age - 1, 0)]
            while event < end:
                share = offset - slope * (time_us[event] - at_us)
                if event % size == 0 and event + size <= end:
                    for k in range(columns):
                        blocks[event // size, 0, k] += younger[k] + share * (older[k] - younger[k])
                        blocks[event // size, 1, k] -= slope * (older[k] - younger[k])
                    event += size
                else:
                    for k in range(columns):
                        events[event, k] += younger[k] + share * (older[k] - younger[k])
                    event += 1
    for event in range(len(time_us)):
        block = event // size
        elapsed_us = float(time_us[event] - time_us[block * size])
        for k in range(columns):
            events[event, k] += blocks[block, 0, k] + elapsed_us * blocks[block, 1, k]
    return events
