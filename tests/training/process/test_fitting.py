import numpy as np
import pytest
import torch

from app.models.process import Process
from app.models.process.ages import contributions
from app.models.process.equations import Equations, Past, Traits
from app.models.process.tracker import observation
from app.seismology.coverage import Coverage
from app.seismology.windows import Window
from tests.catalogs import APENNINES, START_US, simulated
from tests.models.process.following import END_US, process, quiet, shaken
from training.process import Sample, fine_tune
from training.process.fitting import Learner
from training.process.gradients import summed_by_age
from training.process.windows import Stretch


def sample_of(catalog):
    return Sample("simulated", catalog, APENNINES, 1.5, 0.1, START_US, END_US)


def test_training_works_with_the_numbers_that_are_served():
    learner, served = Learner(process()), process().equations
    stretch = Stretch.of(sample_of(shaken()), served, np.random.default_rng(0))
    equations, at_us = Equations(learner.settings, learner.values(), torch), np.array([END_US])
    correction = learner.network(*map(torch.from_numpy, stretch.inputs))
    marks = equations.marks(Traits(*map(equations.array, stretch.traits)), correction)
    sums = summed_by_age(marks.weights, stretch.catalog.time_us, equations.ages_us, at_us)
    observed = observation(served, Coverage.of(stretch.catalog, 1.5), at_us, at_us)
    past, hours = (
        Past(sums, *map(equations.array, (*observed, stretch.survival[-1:]))),
        torch.tensor([24.0]),
    )
    rates = equations.rates(past, 1.5, equations.background(past), 0 * hours, hours)
    expected = equations.expected(rates, torch.ones(1, rates.direct.shape[1], 1)).item()
    settings = learner.settings.model_copy(update={"coarse_shares": (0, 0, 0)})  # not trained on
    alone = Process(
        process().parameters.model_copy(update={"settings": settings}), process().network
    )
    tracker = alone.follow(APENNINES, 1.5, 0.1)
    tracker.update(stretch.catalog)
    forecast = tracker.forecast(Window(END_US, 24))
    assert expected == pytest.approx(forecast.expected(1.5), rel=1e-4)  # single precision


def test_the_gradient_of_the_sums_is_each_events_part_in_them():
    time_us, ages_us, rng = quiet().time_us, process().equations.ages_us, np.random.default_rng(0)
    weights = torch.tensor(rng.random((len(time_us), 3)), dtype=torch.float32, requires_grad=True)
    factors = rng.random((len(ages_us), 3))
    (
        summed_by_age(weights, time_us, ages_us, np.array([END_US]))[0] * torch.tensor(factors)
    ).sum().backward()
    parts = contributions(time_us, weights.detach().numpy(), ages_us, END_US, 0, factors)
    assert (weights.grad * weights).sum(dim=1).tolist() == pytest.approx(parts, rel=1e-5)


def test_a_small_catalog_keeps_the_pretrained_models():
    start = {"lstm": process()}
    assert fine_tune(start, sample_of(quiet()[:164])).models == start


@pytest.mark.slow
def test_a_fit_finds_that_a_region_has_no_aftershocks():
    catalog, start = simulated(400, productivity=0), process("etas")
    fitted = fine_tune({"etas": start}, sample_of(catalog), steps=100)
    assert min(fitted.curves["etas"][1]) < 0
    assert fitted.models["etas"].parameters.productivity[0] < start.parameters.productivity[0]
