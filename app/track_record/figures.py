"""A record's main numbers, packed so that years of them are one quick read."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.forecasts.schemas import ForecastAnswer
from app.seismology.windows import STEPS, thresholds
from app.track_record import store
from app.track_record.store import Figures

HEADLINES = ("median", "p05", "p95")
# One model's. Each row of numbers runs from Mc up in half steps; NaN is not forecast.
NUMBERS = np.dtype(
    [
        ("headlines", "<f4", len(HEADLINES)),
        ("probability", "<f8", len(STEPS)),
        ("expected", "<f4", len(STEPS)),
        ("range", "<f4", (len(STEPS), 2)),
    ]
)
Numbers = NDArray[np.void]

_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64, bytes: pl.Binary}
_SCHEMA = {column.name: _TYPES[column.type.python_type] for column in store.figures.c}


def packed(answers: Sequence[ForecastAnswer], mc: float) -> bytes:
    """The numbers of each model's answer, one after another."""
    numbers = _unknown(len(answers))
    for own, answer in zip(numbers, answers, strict=True):
        own["headlines"] = [getattr(answer.magnitude, name) for name in HEADLINES]
        rows = {row.magnitude: row for row in answer.probabilities}
        for step, magnitude in enumerate(thresholds(mc).tolist()):
            if row := rows.get(magnitude):
                own["probability"][step] = row.probability
                own["expected"][step], own["range"][step] = row.expected, row.range
    return numbers.tobytes()


def frame(rows: Sequence[Figures]) -> pl.DataFrame:
    return pl.DataFrame(list(zip(*rows, strict=True)) or None, _SCHEMA, orient="col")


def of_model(records: pl.DataFrame, model: str | None) -> Numbers:
    """One model's numbers in each record, NaN where it gave none. None is the served model."""
    models, packs = records["models"].to_list(), records["numbers"].to_list()
    places = {
        names: 0 if model is None else names.split().index(model)
        for names in set(models)
        if model is None or model in names.split()
    }
    size, unknown = NUMBERS.itemsize, _unknown(1).tobytes()
    chosen = (
        pack[places[names] * size : (places[names] + 1) * size] if names in places else unknown
        for names, pack in zip(models, packs, strict=True)
    )
    return np.frombuffer(b"".join(chosen), NUMBERS)


def _unknown(count: int) -> Numbers:
    return np.full(count, np.nan, NUMBERS)
