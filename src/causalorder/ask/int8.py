"""Eight-bit matrix products on x86 processors, for models whose activations have outliers.

Plain rounding fails because a few channels are hundreds of times larger than the rest. Multiplying activations and
weights by one orthogonal (Hadamard) matrix leaves their product alone and spreads each outlier over all channels.
Each token then gets a scale of its own, so its result does not depend on what else is in the batch.
"""

import platform
from functools import cache
from typing import Any

import torch

from causalorder import progress

_LEVELS = 63  # activations use seven bits, since processors without VNNI overflow on eight
_ZERO = _LEVELS + 1


def int8_available() -> bool:
    """Whether this machine and this PyTorch have the kernels."""
    return platform.machine().lower() in ("x86_64", "amd64") and hasattr(torch.ops.onednn, "qlinear_prepack")


def convert_to_int8(model: Any) -> None:
    """Replace the linear layers of the model's blocks, in place. Everything else becomes float32."""
    layers = [name for name, layer in model.base_model.named_modules() if type(layer) is torch.nn.Linear]
    with progress.task("Preparing the model", len(layers)) as advance:
        for name in layers:
            model.base_model.set_submodule(name, Int8Linear(model.base_model.get_submodule(name)))
            advance(1)
    model.float()


class Int8Linear(torch.nn.Module):
    """A linear layer with rotated 8-bit weights."""

    def __init__(self, exact: torch.nn.Linear) -> None:
        super().__init__()
        scales, rounded = [], []
        for rows in exact.weight.split(128):  # a slice at a time stays in the processor's cache
            weight = _rotated(rows.float())
            scales.append(_largest(weight) / 127)
            rounded.append(weight.div_(scales[-1]).round_().to(torch.int8))
        self.scales = torch.cat(scales)[:, 0]
        self.zeros = torch.zeros(exact.out_features, dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(torch.cat(rounded), [256, exact.in_features])
        self.bias = exact.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """The layer's output, to within rounding."""
        rows = _rotated(inputs.reshape(-1, inputs.shape[-1]))
        scale = _largest(rows) / _LEVELS
        rounded = rows.div_(scale).add_(_ZERO + 0.5).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scale)
        return (outputs if self.bias is None else outputs.add_(self.bias)).reshape(*inputs.shape[:-1], -1)


def _largest(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12)


def _rotated(rows: torch.Tensor) -> torch.Tensor:
    """Apply the largest Hadamard matrix that divides the width, as the Kronecker product of two small ones."""
    block = rows.shape[1] & -rows.shape[1]
    inner = 1 << block.bit_length() // 2
    outer = block // inner
    mixed = (rows.reshape(-1, inner) @ _hadamard(inner)).view(-1, outer, inner)
    return torch.bmm(_hadamard(outer).expand(len(mixed), -1, -1), mixed).view(rows.shape)


@cache
def _hadamard(size: int) -> torch.Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, _hadamard(size // 2))
