"""Fitting the process: on many catalogs at once, and from there on one region's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from torch.optim.swa_utils import AveragedModel

from app.errors import InvalidInput
from app.models.process import Parameters, Process
from app.models.process.equations import Equations
from app.seismology.catalog import Catalog
from training.process.loss import losses
from training.process.network import Network
from training.process.samples import MIN_EVENTS, Sample, samples_of, variations
from training.process.windows import Stretch

PRETRAINING_STEPS = 4500
FINE_TUNING_STEPS = 300
EVENTS_PER_FINE_TUNING_STEP = 15
TRUSTED_EVENTS = 3000  # a fit on so many goes half of the way from its start to where it led
STEPS_PER_STRETCH = 8
EVENTS_PER_STEP = 8000
ETAS_SHARE = 0.13  # of the steps, for the process with no network
HELD_OUT_SHARE = 0.2
ROUNDS = 10
SIGNED = {
    "alpha_gain",
    "alpha_gain_by_mc",
    "alpha_loss",
    "variance_growth",
    "width_growth",
    "width_by_mc",
    "background_width_by_mc",
}
# What the network corrects stays as ETAS has it, for the events that the network cannot judge.
CORRECTED = (
    "productivity",
    "alpha",
    "alpha_loss",
    "half_depth_km",
    "c_hours",
    "p",
    "event_variance",
)
CEILINGS = {"alpha": 1.3, "p": 2.0, "family_alpha": 0.7, "family_p": 2.0}
CEILINGS |= {"declustering": 2.5, "map_memory_decay": 2.5}

Progress = Callable[[str], None]
Curve = tuple[list[float], list[float]]


@dataclass(frozen=True)
class Fitted:
    """`curves` has each model's loss by round, less that of its start: training, then held out."""

    models: dict[str, Process]
    curves: dict[str, Curve]


class Learner(nn.Module):
    """A process whose parameters, and network if it has one, torch can move."""

    def __init__(self, start: Process, *, add_network: bool = False) -> None:
        super().__init__()
        self.settings, values = start.parameters.settings, start.parameters.values()
        self.raw = nn.ParameterDict(
            {
                name: torch.tensor(v if name in SIGNED else np.log(v)).float()
                for name, v in values.items()
            }
        )
        self.network = Network(start.equations) if start.network or add_network else None
        if self.network and start.network:
            self.network.load(start.network)

    def values(self) -> dict[str, torch.Tensor]:
        return {name: raw if name in SIGNED else raw.exp() for name, raw in self.raw.items()}

    def forward(self, stretch: Stretch, rng: Generator) -> torch.Tensor:
        equations = Equations(self.settings, self.values(), torch)
        return losses(equations, self.network, stretch, rng).total

    def process(self) -> Process:
        values = {name: value.tolist() for name, value in self.values().items()}
        parameters = Parameters(settings=self.settings, **values)
        return Process(parameters, self.network.export() if self.network else None)


def pretrain(
    catalogs: Mapping[str, Catalog],
    *,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage: None,
) -> Fitted:
    """ETAS first, then ETAS and the network together, on variations of all the catalogs."""
    if not samples_of(catalogs):
        raise InvalidInput(f"pretraining needs a catalog with {2 * MIN_EVENTS} complete events.")
    steps, rng, generic = (
        steps or PRETRAINING_STEPS,
        np.random.default_rng(seed),
        Process(Parameters()),
    )
    torch.manual_seed(seed)
    progress("Reading the catalogs at several thresholds and in several areas")
    samples = islice(variations(catalogs, rng), max(steps // STEPS_PER_STRETCH, 1))
    stretches = [Stretch.of(sample, generic.equations, rng) for sample in samples]
    odds = np.sqrt([min(len(each.catalog), EVENTS_PER_STEP) for each in stretches])

    def draw() -> Stretch:
        whole = stretches[rng.choice(len(stretches), p=odds / odds.sum())]
        return _part(whole, whole.start_us, whole.end_us, rng)

    progress("Fitting ETAS")
    *_, etas = _train(Learner(generic), draw, int(ETAS_SHARE * steps), rng, (0.03, 0))
    progress("Fitting the LSTM")
    learner = Learner(etas.process(), add_network=True)
    for name in CORRECTED:
        learner.raw[name].requires_grad_(False)
    *_, lstm = _train(learner, draw, steps, rng, (0.004, 0.003))
    return Fitted({"lstm": lstm.process(), "etas": etas.process()}, {})


def fine_tune(
    start: Mapping[str, Process],
    sample: Sample,
    *,
    seed: int = 0,
    steps: int | None = None,
    progress: Progress = lambda stage: None,
) -> Fitted:
    """Each model stays as it is, unless a trial on the earlier events does better on the later.

    The trial also tells how long to train. That is then done again, on all of the events.
    """
    fitted, rng = Fitted(dict(start), {}), np.random.default_rng(seed)
    times_us = sample.catalog.reaching(sample.mc).between(sample.start_us, sample.end_us).time_us
    if len(times_us) < MIN_EVENTS:
        return fitted
    torch.manual_seed(seed)
    split_us = int(times_us[int((1 - HELD_OUT_SHARE) * len(times_us))])
    for name, process in start.items():
        progress(f"Adapting {name} to the region")
        whole = Stretch.of(sample, process.equations, rng)
        count = steps or min(FINE_TUNING_STEPS, len(times_us) // EVENTS_PER_FINE_TUNING_STEP)
        count = count if process.network else count // 3
        fitted.models[name], fitted.curves[name] = _adapt(process, whole, split_us, count, rng)
    return fitted


def _adapt(
    process: Process, whole: Stretch, split_us: int, steps: int, rng: Generator
) -> tuple[Process, Curve]:
    periods = (whole.start_us, split_us), (split_us, whole.end_us)
    checks = [
        [_part(whole, *p, rng) for _ in range(max(steps // n, 1))]
        for p, n in zip(periods, (100, 40), strict=True)
    ]
    rates = 0.008, 0.0003

    def run(end_us: int, count: int) -> Iterator[Learner]:
        return _train(
            Learner(process), lambda: _part(whole, whole.start_us, end_us, rng), count, rng, rates
        )

    learners = [Learner(process)], run(split_us, steps)
    curves = np.array(
        [[_loss(each, parts) for parts in checks] for group in learners for each in group]
    )
    training, held_out = (curves - curves[0]).T
    if best := int(held_out.argmin()):
        *_, final = run(whole.end_us, steps * best // (len(held_out) - 1))
        trust = len(whole.learned) / (len(whole.learned) + TRUSTED_EVENTS)
        with torch.no_grad():
            for moved, first in zip(final.parameters(), Learner(process).parameters(), strict=True):
                moved.lerp_(first, 1 - trust)
        process = final.process()
    return process, (training.tolist(), held_out.tolist())


def _part(whole: Stretch, start_us: int, end_us: int, rng: Generator) -> Stretch:
    """A step's worth of events from a period, its later ones more often."""
    first, end = whole.catalog.time_us.searchsorted([start_us, end_us])
    row = first + EVENTS_PER_STEP * 3 // 4 + int((end - first) * np.sqrt(rng.random()) * 0.9)
    if row < end:
        end_us = int(whole.catalog.time_us[row])
    return whole.part(start_us, end_us, EVENTS_PER_STEP)


def _loss(learner: Learner, parts: Sequence[Stretch]) -> float:
    with torch.no_grad():
        return float(
            np.mean([learner(part, np.random.default_rng(n)) for n, part in enumerate(parts)])
        )


def _train(
    learner: Learner,
    draw: Callable[[], Stretch],
    steps: int,
    rng: Generator,
    rates: tuple[float, float],
) -> Iterator[Learner]:
    """Adam, at `rates` for the parameters and the network. Gives the running mean by round."""
    groups = [{"params": list(learner.raw.values()), "lr": rates[0], "weight_decay": 0.0}]
    if learner.network:
        groups.append(
            {"params": list(learner.network.parameters()), "lr": rates[1], "weight_decay": 0.15}
        )
    steps = max(steps, 1)
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 20, 1.05 - step / steps)
    )
    recent = min(10 / steps, 1)
    averaged = AveragedModel(learner, avg_fn=lambda mean, new, _: mean + recent * (new - mean))
    learner.train()
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        learner(draw(), rng).backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 10.0, error_if_nonfinite=True)
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            for name, ceiling in CEILINGS.items():
                learner.raw[name].clamp_(max=np.log(ceiling))
        averaged.update_parameters(learner)
        if step * ROUNDS // steps > (step - 1) * ROUNDS // steps:
            assert isinstance(averaged.module, Learner)
            yield averaged.module
