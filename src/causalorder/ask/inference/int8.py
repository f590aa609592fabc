"""Eight-bit matrix products on x86 processors, for models whose activations have outliers.

Plain rounding fails because a few channels are hundreds of times larger than the rest. Multiplying activations and
weights by one orthogonal (Hadamard) matrix leaves their product alone and spreads each outlier over all channels.
Each token then gets a scale of its own, so its result does not depend on what else is in the batch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface

from causalorder.runtime import progress

_LEVELS = 63  # activations use seven bits, since processors without VNNI overflow on eight
_ZERO = 128  # weights are unsigned
_ATTENTION = "causalorder_float64"
_TILE = 8  # a few tokens are multiplied sooner if zeros fill their last tile


def convert_to_int8(model: Any) -> None:
    """Replace the linear layers of the model's blocks, in place. Everything else becomes float32."""
    layers = [name for name, layer in model.base_model.named_modules() if type(layer) is torch.nn.Linear]
    with progress.task("Preparing the model", len(layers)) as advance:
        for name in layers:
            model.base_model.set_submodule(name, Int8Linear(model.base_model.get_submodule(name)))
            advance(1)
    model.float()


@contextmanager
def repeatable(model: Any) -> Iterator[None]:
    """While this lasts, a converted model's logits for a prompt do not depend on what is run beside it.

    In float32 the order of attention's sums changes their last digit, rounding makes that a whole level, and
    probabilities move by several hundredths. So attention sums in float64. That adds a tenth to the time of reading
    prompts, but would double that of writing long replies. A model with attention code of its own is left as it is.
    """
    needed = model.config._attn_implementation == "sdpa" and any(type(part) is Int8Linear for part in model.modules())
    if not needed:
        yield
        return
    AttentionInterface.register(_ATTENTION, _attention_in_float64)
    AttentionMaskInterface.register(_ATTENTION, AttentionMaskInterface()["sdpa"])
    model.set_attn_implementation(_ATTENTION)
    try:
        yield
    finally:
        model.set_attn_implementation("sdpa")


class Int8Linear(torch.nn.Module):
    """A linear layer with rotated 8-bit weights."""

    def __init__(self, exact: torch.nn.Linear) -> None:
        super().__init__()
        scales, rounded = [], []
        for rows in exact.weight.split(128):  # a slice at a time stays in the processor's cache
            weight = _rotated(rows.float())
            scales.append(_largest(weight) / (_ZERO - 1))
            rounded.append(weight.div_(scales[-1]).round_().add_(_ZERO).to(torch.uint8))
        self.scales = torch.cat(scales)[:, 0]
        self.rounded = torch.cat(rounded)
        self.bias = exact.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """The layer's output, to within rounding."""
        rows = inputs.reshape(-1, inputs.shape[-1])
        count = len(rows)
        rows = _rotated(torch.nn.functional.pad(rows, (0, 0, 0, -count % _TILE)) if 2 < count < 64 else rows)
        scale = _largest(rows) / _LEVELS
        # The tokens go where oneDNN expects weights. On AVX2 it rearranges that side at every call, which for the
        # real weights costs as much as forty tokens.
        tokens = torch.ops.onednn.qlinear_prepack(rows.div_(scale).round_().to(torch.int8), self.rounded.shape)
        zeros = torch.zeros(len(rows), dtype=torch.long)
        transposed = torch.ops.onednn.qlinear_pointwise(
            self.rounded, 1.0, _ZERO, tokens, scale[:, 0], zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        outputs = transposed.T[:count].contiguous().mul_(self.scales)
        return (outputs if self.bias is None else outputs.add_(self.bias)).reshape(*inputs.shape[:-1], -1)


def _attention_in_float64(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    attend = AttentionInterface()["sdpa"]
    if attention_mask is not None and attention_mask.is_floating_point():
        attention_mask = attention_mask.double()
    return attend(module, query.double(), key.double(), value.double(), attention_mask, **options)[0].float(), None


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
