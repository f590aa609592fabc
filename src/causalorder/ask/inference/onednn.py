"""Float32 matrix products by oneDNN, which on a few dozen tokens takes half the time of PyTorch's default."""

import platform
from typing import Any

import torch


def onednn_available() -> bool:
    """Whether this is an x86 processor, and this PyTorch has oneDNN's float32 and int8 kernels."""
    kernels = hasattr(torch.ops.onednn, "qlinear_prepack") and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    return platform.machine().lower() in ("x86_64", "amd64") and kernels


def multiply_by_onednn(model: Any) -> None:
    """Switch the model's float32 linear layers over, in place. Their weights are not copied."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
            layer.__class__ = _Linear


class _Linear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")
