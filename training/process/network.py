"""The LSTM: from an event and its nearest predecessors, corrections to what ETAS makes of it."""

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from app.models.process.equations import Equations
from app.models.process.tracker import blank_inputs
from training.export import to_onnx

MEMORY = 12
HIDDEN = 64
DROPOUT = 0.1
GATES = (0, 2, 3, 1)  # where ONNX keeps each of torch's: input, forget, cell, output


class Network(nn.Module):
    def __init__(self, equations: Equations) -> None:
        super().__init__()
        self._blank = blank_inputs(equations)
        self.lstm = nn.LSTM(self._blank.predecessors.shape[2], MEMORY, batch_first=True)
        self.first = nn.Linear(self._blank.event.shape[1] + MEMORY, HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.dropout = nn.Dropout(DROPOUT)
        self.last = nn.Linear(HIDDEN, equations.columns.corrections)
        nn.init.zeros_(self.last.weight)  # so that training starts from ETAS
        nn.init.zeros_(self.last.bias)
        self.eval()

    def forward(self, event: Tensor, predecessors: Tensor) -> Tensor:
        """`(events, features)` and `(events, predecessors, 4)` to `(events, corrections)`."""
        memory = self.lstm(predecessors)[0][:, -1]
        hidden = nn.functional.silu(self.first(torch.cat([event, memory], dim=1)))
        return torch.as_tensor(
            self.last(self.dropout(hidden + nn.functional.silu(self.second(hidden))))
        )

    def export(self) -> bytes:
        rng = np.random.default_rng(0)
        examples = {
            name: torch.tensor(rng.normal(size=(5, *blank.shape[1:])), dtype=torch.float32)
            for name, blank in self._blank._asdict().items()
        }
        return to_onnx(self, examples)

    def load(self, exported: bytes) -> None:
        """Take the weights of an export, so that a bundle is all that a further fit needs."""
        graph = onnx.load_from_string(exported).graph
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        (lstm,) = (node for node in graph.node if node.op_type == "LSTM")
        weights, recurrent, biases = (arrays[name][0] for name in lstm.input[1:4])
        parts = weights, recurrent, *np.split(biases, 2)
        for name, part in zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh"), parts, strict=True):
            arrays[f"lstm.{name}_l0"] = np.concatenate([np.split(part, 4)[gate] for gate in GATES])
        # The exporter keeps one copy of equal tensors.
        for node in graph.node:
            if node.op_type == "Identity" and node.input[0] in arrays:
                arrays[node.output[0]] = arrays[node.input[0]]
        self.load_state_dict({name: torch.tensor(arrays[name]) for name in self.state_dict()})
