"""Static INT8: every scale is fixed at export, so no row can change another's answer."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hagm_sdk.network.backends.base import TokenIds, Width
from hagm_train.model.eager import EagerBackend
from hagm_train.model.hagm import HAGM

WEIGHT_LIMIT = 63
"""A processor without VNNI adds two products in 16 bits, which 2 x 255 x 127 would overflow."""
_FEWEST_OUTPUTS = 17
"""The narrow layers that give the digits' scores and the signals stay in FP32."""
_HEADROOM = 1.1
"""Unseen text reaches a little further than the calibration texts did."""
_DAMPING = 0.02
"""Keeps the rounding from trusting the calibration's correlations too far."""


class Inputs(NamedTuple):
    """What a layer has been given, channel by channel."""

    low: Tensor
    high: Tensor
    products: Tensor
    """(channels, channels): the sum of each pair's products."""

    @classmethod
    def of(cls, values: Tensor, earlier: "Inputs | None" = None) -> "Inputs":
        """From values shaped (rows, channels), and any that came before."""
        low, high, products = values.amin(0), values.amax(0), values.T @ values
        if earlier is None:
            return cls(low, high, products)
        return cls(
            low.minimum(earlier.low), high.maximum(earlier.high), products + earlier.products
        )


class _IntegerProduct(torch.autograd.Function):
    """A linear layer in 8 bits: simulated in PyTorch, and two operators in ONNX Runtime."""

    @staticmethod
    def forward(context: Any, x: Tensor, *constants: Tensor) -> Tensor:
        step, zero, weight, weight_steps, bias = constants
        levels = ((x / step).round() + zero).clamp(0, 255) - zero
        return levels @ weight.float() * step * weight_steps + bias

    @staticmethod
    def symbolic(graph: Any, x: Any, *constants: Any) -> Any:
        step, zero, weight, weight_steps, bias = constants
        weight_zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        levels = graph.op("QuantizeLinear", x, step, zero)
        inputs = (levels, weight, step, weight_steps, zero, weight_zero, bias)
        product = graph.op("com.microsoft::MatMulIntegerToFloat", *inputs)
        return product.setType(x.type().with_sizes([None] * x.type().dim()))


class QuantizedLinear(nn.Module):
    """A linear layer for inputs like those that it has seen.

    A few channels of a transformer are far larger than the rest. As in SmoothQuant, each channel
    is scaled before rounding and its weights take up the difference.
    """

    def __init__(self, layer: nn.Linear, seen: Inputs) -> None:
        super().__init__()
        low, high, products = seen
        reach = torch.maximum(-low, high)
        self.smoothing = reach.clamp(min=max(float(reach.median()), 1e-3)).rsqrt()
        lowest = _HEADROOM * (low * self.smoothing).min().clamp(max=0)
        highest = _HEADROOM * (high * self.smoothing).max().clamp(min=1e-3)
        self.step = (highest - lowest) / 255
        self.zero = (-lowest / self.step).round().to(torch.uint8)
        weight = (layer.weight / self.smoothing).T
        self.weight_steps = weight.abs().amax(0).clamp(min=1e-12) / WEIGHT_LIMIT
        self.weight = _rounded(
            weight / self.weight_steps, products * self.smoothing.outer(self.smoothing)
        )
        self.bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias.data

    def forward(self, x: Tensor) -> Tensor:
        constants = (self.step, self.zero, self.weight, self.weight_steps, self.bias)
        return _IntegerProduct.apply(x * self.smoothing, *constants)


def _rounded(weight: Tensor, products: Tensor) -> Tensor:
    """Round (inputs, outputs) row by row. As in GPTQ, later rows make up for each error."""
    damping = (_DAMPING * products.diagonal().mean()).clamp(min=1e-6) * torch.eye(len(products))
    shifts = torch.linalg.cholesky((products + damping).double().inverse()).float()
    levels, errors = torch.zeros(weight.shape, dtype=torch.int8), torch.zeros(weight.shape)
    for at, row in enumerate(weight):
        wanted = row - shifts[at, :at] @ errors[:at]
        levels[at] = wanted.round().clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT)
        errors[at] = (wanted - levels[at]) / shifts[at, at]
    return levels


@torch.no_grad()
def quantize(model: HAGM, batches: Iterable[TokenIds], width: Width) -> HAGM:
    """A copy of `model` with its wide linear layers in INT8, calibrated on `batches`."""
    layers = {
        id(layer): QuantizedLinear(layer, seen)
        for layer, seen in _inputs(model, batches, width).items()
    }
    # What `deepcopy` finds in its memo, it uses in place of a copy.
    return copy.deepcopy(model, layers | {id(weight): weight for weight in model.parameters()})


def _inputs(model: HAGM, batches: Iterable[TokenIds], width: Width) -> dict[nn.Linear, Inputs]:
    """What each wide layer is given in a search."""
    seen: dict[nn.Linear, Inputs] = {}

    def observe(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        seen[layer] = Inputs.of(inputs[0].flatten(0, -2), seen.get(layer))

    hooks = [
        layer.register_forward_pre_hook(observe)
        for layer in model.modules()
        if isinstance(layer, nn.Linear) and layer.out_features >= _FEWEST_OUTPUTS
    ]
    try:
        for ids in batches:
            EagerBackend(model).search(ids, width)
    finally:
        for hook in hooks:
            hook.remove()
    return seen
