"""González, Yu and Telesca, "Earthquakes magnitude prediction using recurrent neural networks".

The paper does not give its layer sizes, optimiser or measure of error. The error here is the mean
square of magnitudes divided by the largest.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from app.errors import InvalidInput
from app.models.runtime import open_session
from app.seismology.arrays import Flags, Floats
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US, HOUR_US
from app.seismology.windows import largest_magnitudes
from training.export import to_onnx

PUBLISHED = {"error_1h": 0.003, "training_error_1h": 0.002}
LAGS = 5
TRAINING_SHARE = 0.1
EPOCHS = 2
STEPS_PER_EPOCH = 400  # so that a short series is trained as thoroughly as a long one
UNITS = 16
MIN_WINDOWS = 200
PREDICTION_BATCH = 4096


class Variant(NamedTuple):
    label: str
    window_us: int
    ahead: int
    hold: bool = True


VARIANTS = {
    "1h": Variant("1 hour ahead", HOUR_US, 1),
    "3h": Variant("3 hours ahead", HOUR_US, 3),
    "5h": Variant("5 hours ahead", HOUR_US, 5),
    "1d": Variant("1 day ahead", DAY_US, 1),
    "1h_unheld": Variant("1 hour, zeros kept", HOUR_US, 1, hold=False),
}


@dataclass(frozen=True)
class Run:
    """One variant's targets in order of time. The first `split` were trained on."""

    observed: Floats
    occupied: Flags  # whether the window had an event
    predicted: Floats
    repeated: Floats  # the last value that the network was given
    split: int
    model: bytes

    def errors(self, predictions: Floats) -> tuple[float, float, float]:
        """On the training windows, on all test windows, and on the non-empty test windows."""
        squares = ((predictions - self.observed) / np.abs(self.observed).max()) ** 2
        test = squares[self.split :]
        return squares[: self.split].mean(), test.mean(), test[self.occupied[self.split :]].mean()


class Network(torch.nn.Module):
    """Two stacked LSTM layers and a perceptron: `(batch, LAGS)` magnitudes to the next one."""

    def __init__(self, mean: float, spread: float) -> None:
        super().__init__()
        self.mean, self.spread = mean, spread
        self.cells = torch.nn.LSTM(1, UNITS, num_layers=2, batch_first=True)
        self.perceptron = torch.nn.Sequential(
            torch.nn.Linear(UNITS, UNITS), torch.nn.Tanh(), torch.nn.Linear(UNITS, 1)
        )

    def forward(self, magnitudes: torch.Tensor) -> torch.Tensor:
        states, _ = self.cells((magnitudes[..., None] - self.mean) / self.spread)
        scores: torch.Tensor = self.perceptron(states[:, -1])[:, 0]
        return scores * self.spread + self.mean


def reproduce(
    catalog: Catalog, threshold: float, daily_threshold: float, seed: int
) -> dict[str, Run]:
    """A run for each of VARIANTS; the daily one is left out if there are too few days."""
    hourly, daily = catalog.reaching(threshold), catalog.reaching(daily_threshold)
    runs = {}
    for name, variant in VARIANTS.items():
        maxima = window_maxima(daily if variant.window_us == DAY_US else hourly, variant.window_us)
        if len(maxima) >= MIN_WINDOWS:
            runs[name] = _run(maxima, variant, seed)
        elif variant.window_us == HOUR_US:
            raise InvalidInput(
                f"the {len(hourly):,} events that reach M{threshold:g} span {len(maxima)} hours; "
                f"the method needs {MIN_WINDOWS}. Lower --threshold or give a longer catalog."
            )
    return runs


def figures(runs: dict[str, Run]) -> dict[str, dict[str, float]]:
    """The published errors, ours, and those of repeating the last value."""
    found: dict[str, dict[str, float]] = {"published": PUBLISHED, "ours": {}, "persistence": {}}
    for name in VARIANTS:
        keys = f"training_error_{name}", f"error_{name}", f"error_{name}_non_empty"
        run = runs.get(name)
        for source in ("ours", "persistence"):
            errors = (
                run.errors(run.predicted if source == "ours" else run.repeated)
                if run
                else [math.nan] * 3
            )
            found[source].update(zip(keys, map(float, errors), strict=True))
    return found


def window_maxima(catalog: Catalog, window_us: int) -> Floats:
    """The largest magnitude of each UTC hour or day from the first event on; NaN if it had none."""
    if not len(catalog):
        return np.zeros(0)
    first, last = catalog.time_us[[0, -1]] // window_us
    return largest_magnitudes(catalog, np.arange(first, last + 1) * window_us, window_us // HOUR_US)


def held(maxima: Floats) -> Floats:
    """Zero-order hold: an empty window takes the last non-empty value."""
    return maxima[np.maximum.accumulate(np.where(np.isnan(maxima), 0, np.arange(len(maxima))))]


def _run(maxima: Floats, variant: Variant, seed: int) -> Run:
    series = held(maxima) if variant.hold else np.nan_to_num(maxima)
    first = LAGS + variant.ahead - 1
    lags, observed = sliding_window_view(series[: -variant.ahead], LAGS), series[first:]
    split = int(TRAINING_SHARE * len(observed))
    model = _train(lags[:split], observed[:split], seed)
    session = open_session(model)
    batches = np.split(lags, range(PREDICTION_BATCH, len(lags), PREDICTION_BATCH))
    predicted = [session.run(None, {"magnitudes": b.astype(np.float32)})[0] for b in batches]
    occupied = ~np.isnan(maxima[first:])
    return Run(observed, occupied, np.concatenate(predicted), lags[:, -1], split, model)


def _train(lags: Floats, observed: Floats, seed: int) -> bytes:
    torch.manual_seed(seed)
    inputs, targets = (torch.tensor(a, dtype=torch.float32) for a in (lags, observed))
    network = Network(float(observed.mean()), max(float(observed.std()), 0.1))
    steps = min(STEPS_PER_EPOCH, len(targets))
    rate = min(0.0015 * math.sqrt(len(targets) / steps), 0.01)  # small batches are noisy
    optimiser = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, EPOCHS * steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(targets)).tensor_split(steps):
            optimiser.zero_grad()
            torch.autograd.backward((network(inputs[batch]) - targets[batch]).square().mean())
            optimiser.step()
            schedule.step()
    return to_onnx(network, {"magnitudes": inputs[:16]})
