"""A record's main numbers, packed so that years of them are one quick read."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.forecasts.schemas import ForecastAnswer
from app.seismology.windows import STEPS, thresholds
from app.track_record import store
from app.track_record.store import Figures

UNPACKED_AT_ONCE = 2000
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
    numbers = _unknown(len(records))
    numbered = records.select("models", "numbers").with_row_index()
    for (names,), alike in numbered.group_by("models"):
        models = names.split()
        if model is None or model in models:
            for part in alike.iter_slices(UNPACKED_AT_ONCE):
                packs = np.frombuffer(b"".join(part["numbers"]), NUMBERS).reshape(len(part), -1)
                numbers[part["index"].to_numpy()] = packs[:, models.index(model or models[0])]
    return numbers


def _unknown(count: int) -> Numbers:
    return np.full(count, np.nan, NUMBERS)
