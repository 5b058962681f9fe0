"""Torch modules to ONNX, checked against torch."""

import io
import warnings
from collections.abc import Mapping

import numpy as np
import torch

from app.models.runtime import open_session

TOLERANCE = 1e-4


def to_onnx(module: torch.nn.Module, examples: Mapping[str, torch.Tensor]) -> bytes:
    """Export a module with one output, named `output`, for batches of any size.

    `examples` holds the arguments of `forward` by name, with at least three rows each. The first
    two rows are traced. The export is then checked on one row and on all of them, because an
    exporter can freeze the batch size without a word.
    """
    module.eval()
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            tuple(example[:2] for example in examples.values()),
            file,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=["output"],
            dynamic_axes={name: {0: "batch"} for name in [*examples, "output"]},
            dynamo=False,  # the newer exporter freezes an LSTM's shapes
        )
    session = open_session(file.getvalue())
    for rows in (1, None):
        inputs = {name: example[:rows] for name, example in examples.items()}
        (exported,) = session.run(None, {name: value.numpy() for name, value in inputs.items()})
        with torch.no_grad():
            expected = module(*inputs.values()).numpy()
        np.testing.assert_allclose(exported, expected, rtol=TOLERANCE, atol=TOLERANCE)
    return file.getvalue()
