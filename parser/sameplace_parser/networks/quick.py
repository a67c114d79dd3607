"""The quick network: two small convolutions over the fast network's embeddings, for a sixth of its arithmetic."""

import io
import warnings

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from sameplace_parser.quick_tagger import CLASSES, LEAST_CHANCE_KEY

_WIDTH = 32
_LAYERS = 2
_STEP = 1 / 64  # of the embeddings' scale


class _Layer(nn.Module):
    """A token sees its two neighbours, the sum of all tokens up to it, and that of the whole text."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Linear(4 * _WIDTH, _WIDTH, bias=False)
        self.whole = nn.Linear(_WIDTH, _WIDTH)
        with torch.no_grad():  # sums are larger than single tokens
            self.near.weight[:, -_WIDTH:] *= 0.1
            self.whole.weight *= 0.1

    def forward(self, states: Tensor) -> Tensor:
        edge, sums = torch.zeros_like(states[:1]), states.cumsum(0)
        seen = torch.cat([torch.cat([edge, states[:-1]]), states, torch.cat([states[1:], edge]), sums], dim=2)
        return states + functional.relu(self.near(seen) + self.whole(sums[-1:]))


class QuickNetwork(nn.Module):
    def __init__(self, countries: int, inputs: int) -> None:
        super().__init__()
        self.country = nn.Embedding(countries + 1, _WIDTH)
        nn.init.normal_(self.country.weight, std=0.05)
        self.first = nn.Linear(inputs, _WIDTH, bias=False)
        self.layers = nn.Sequential(*(_Layer() for _ in range(_LAYERS)))
        self.last = nn.Linear(_WIDTH, CLASSES)

    def forward(self, vectors: Tensor, countries: Tensor) -> Tensor:
        """Log-probabilities as [position, text, class]."""
        states = functional.relu(self.first(vectors.float() * _STEP) + self.country(countries))
        return functional.log_softmax(self.last(self.layers(states)), dim=2)

    def graph(self, least_chance: float) -> bytes:
        graph, axes = io.BytesIO(), {0: "position", 1: "text"}
        with warnings.catch_warnings(action="ignore"):  # that this exporter is the old one
            torch.onnx.export(
                self,
                (torch.zeros(3, 2, self.first.in_features, dtype=torch.int16), torch.zeros(2, dtype=torch.int64)),
                graph,  # type: ignore[arg-type]
                input_names=["vectors", "countries"],
                output_names=["classes"],
                dynamic_axes={"vectors": axes, "countries": {0: "text"}, "classes": axes},
                opset_version=17,
                dynamo=False,
            )
        model = onnx.load_from_string(graph.getvalue())
        onnx.helper.set_model_props(model, {LEAST_CHANCE_KEY: str(least_chance)})
        content: bytes = model.SerializeToString()
        return content
