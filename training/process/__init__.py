"""Fitting the served process, by the scores of its own forecasts."""

from training.process.fitting import Fitted, Progress, fine_tune, pretrain
from training.process.samples import Sample, samples_of

__all__ = ["Fitted", "Progress", "Sample", "fine_tune", "pretrain", "samples_of"]
