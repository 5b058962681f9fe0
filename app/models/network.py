"""The LSTM that corrects ETAS, evaluated with onnxruntime."""

import numpy as np
from numpy.typing import NDArray

from app.models.runtime import open_session
from app.seismology.arrays import Floats

INPUTS = ("context", "recent", "etas")


def network_inputs(context: Floats, recent: Floats, etas: Floats) -> dict[str, NDArray[np.float32]]:
    """The features and the ETAS hazard, as the network takes them in training and in service."""
    inputs = zip(INPUTS, (context, recent, etas), strict=True)
    return {name: values.astype(np.float32) for name, values in inputs}


class Network:
    def __init__(self, model: bytes) -> None:
        self._session = open_session(model)

    def hazard(self, context: Floats, recent: Floats, etas: Floats) -> Floats:
        """The corrected hazard, `(starts, horizons, thresholds)`."""
        (hazard,) = self._session.run(None, network_inputs(context, recent, etas))
        return np.asarray(hazard, np.float64)
