"""Edge attribution patching with integrated gradients (Hanna, Pezzelle and Belinkov 2024).

Patching the edge from u to v changes v's input by u's clean less its corrupt output. To first order that moves the
logit difference by the product of this change with the gradient at v's input. The gradient is averaged over `steps`
points on the line from the corrupt embeddings to the clean ones, because at either end it is often saturated.

A component's effect is the sum over its outgoing edges, the one to the logits included. The cost is one forward and one
backward pass a step for all edges together, with no gradient of any weight.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from causalorder.activations.patching import Patcher
from causalorder.activations.prompts import Batch
from causalorder.activations.transformer import Layer, Transformer, after, before, weight_of
from causalorder.runtime import progress

LOGITS = "logits"


def edge_attributions(patcher: Patcher, steps: int) -> pd.DataFrame:
    """The mean logit difference that each edge carries. Rows are components; columns are components and `LOGITS`."""
    transformer, grid = patcher.transformer, patcher.transformer.grid
    total = torch.zeros(len(grid.names), len(grid.names) + 1, dtype=torch.float64)
    with progress.task("Attributing edges", steps * len(patcher.pairs)) as advance, torch.no_grad():
        for batch, clean, corrupt in patcher.recordings():
            start, end = (transformer.embed(batch, corrupt=form) for form in (True, False))
            gradients = start.new_zeros(len(grid.names) + 1, *start.shape, dtype=torch.float32)
            for step in range(steps):
                _add_input_gradients(transformer, batch, torch.lerp(start, end, (step + 0.5) / steps), gradients)
                advance(len(batch.rows))
            for index, layer in enumerate(transformer.layers):
                heads = transformer.head_writes(layer, clean.heads[index] - corrupt.heads[index])
                changes = torch.cat([heads, (clean.mlps[index] - corrupt.mlps[index])[None]]).float()
                first = index * (grid.n_heads + 1)
                mlp = first + grid.n_heads
                total[first : mlp + 1, mlp:] += (changes.flatten(1) @ gradients[mlp:].flatten(1).T).cpu()
    mean = total.fill_diagonal_(0).numpy() / (steps * len(patcher.pairs))  # an MLP does not read itself
    return pd.DataFrame(mean, index=list(grid.names), columns=[*grid.names, LOGITS])


@dataclass
class _Taps:
    """The tensors of one layer whose gradients tell what each of its components reads."""

    streams: list[Tensor]
    """The residual stream as the attention and then the MLP find it."""
    projected: dict[nn.Module, Tensor]
    normalised: list[Tensor]
    """What the MLP is given."""


def _add_input_gradients(transformer: Transformer, batch: Batch, embeddings: Tensor, gradients: Tensor) -> None:
    """Add to `gradients`, (component and logits, token, width), the gradient through each one's own input alone."""
    n_heads = transformer.grid.n_heads
    taps = [_Taps([], {}, []) for _ in transformer.layers]
    final: list[Tensor] = []
    hooks = [before(transformer.final_norm, final.append)]
    for layer, tap in zip(transformer.layers, taps, strict=True):
        hooks += [before(norm, tap.streams.append) for norm in (layer.attention_norm, layer.mlp_norm)]
        hooks += [after(module, partial(_tap_projection, layer, module, tap)) for module in layer.projections]
        hooks.append(after(layer.mlp_norm, tap.normalised.append))
    with torch.enable_grad(), _ungrouped(transformer):
        difference = transformer.logit_difference(batch, embeddings.requires_grad_(), hooks).sum()
    wanted = [*(tensor for tap in taps for tensor in (*tap.projected.values(), *tap.normalised)), *final]
    found = iter(torch.autograd.grad(difference, wanted))
    for index, (layer, tap) in enumerate(zip(transformer.layers, taps, strict=True)):
        # Queries, keys and values side by side, as (token, 3, head, head width), and their matrices likewise.
        at_projections = torch.cat([next(found)[0] for _ in tap.projected], -1).unflatten(-1, (3, n_heads, -1))
        matrices = torch.cat([_for_each_head(layer, module, weight_of(module)) for module in tap.projected], -1)
        per_head = torch.einsum("tphd,wphd->htw", at_projections, matrices.unflatten(-1, (3, n_heads, -1)))
        first = index * (n_heads + 1)
        gradients[first : first + n_heads] += _through(layer.attention_norm, tap.streams[0], per_head)
        gradients[first + n_heads] += _through(layer.mlp_norm, tap.streams[1], next(found))[0]
    gradients[-1] += next(found)[0]


def _through(norm: nn.Module, stream: Tensor, gradients: Tensor) -> Tensor:
    """Carry each of several (token, width) gradients at a normalisation's output back to its input."""
    copies = stream.detach().expand_as(gradients).requires_grad_()
    with torch.enable_grad():
        return torch.autograd.grad(norm(copies), copies, gradients)[0]


def _tap_projection(layer: Layer, module: nn.Module, tap: _Taps, output: Tensor) -> Tensor:
    tap.projected[module] = _for_each_head(layer, module, output)
    return tap.projected[module]


def _for_each_head(layer: Layer, module: nn.Module, columns: Tensor) -> Tensor:
    """Repeat grouped keys or values so that every query head has a copy, and with it a gradient, of its own."""
    copies = weight_of(layer.merge).shape[0] // weight_of(module).shape[1]
    if copies <= 1:
        return columns
    return columns.unflatten(-1, (-1, layer.attention.head_dim)).repeat_interleave(copies, dim=-2).flatten(-2)


@contextmanager
def _ungrouped(transformer: Transformer) -> Iterator[None]:
    """Stop the attention from repeating keys and values that `_for_each_head` has repeated already."""
    attentions = [layer.attention for layer in transformer.layers]
    groups = {module: module.num_key_value_groups for module in attentions if hasattr(module, "num_key_value_groups")}
    for module in groups:
        module.num_key_value_groups = 1
    try:
        yield
    finally:
        for module, size in groups.items():
            module.num_key_value_groups = size


def restoration_gains(patcher: Patcher, patched: Collection[str]) -> tuple[NDArray[np.float64], pd.Series]:
    """Run the clean prompts with the heads in `patched` corrupt, and look one step ahead.

    Returns:
        The logit difference of each pair, and for each patched head the first-order gain in their mean if it were
        left to run.
    """
    transformer, grid = patcher.transformer, patcher.transformer.grid
    differences, gains = np.empty(len(patcher.pairs)), np.zeros(len(grid.heads))
    for batch, _, corrupt in patcher.recordings():
        live: list[Tensor] = []
        used: list[Tensor] = []
        hooks = [
            *(before(layer.merge, live.append) for layer in transformer.layers),
            *patcher.hooks(patched, corrupt),
            *(before(layer.merge, used.append) for layer in transformer.layers),
        ]
        with torch.enable_grad():
            result = transformer.logit_difference(
                batch, transformer.embed(batch, corrupt=False).requires_grad_(), hooks
            )
            gradients = torch.autograd.grad(result.sum(), used)
        with torch.no_grad():
            products = torch.cat([(a - b).float() * g for a, b, g in zip(live, used, gradients, strict=True)])
            gains += transformer.by_head(products).sum((1, 3)).flatten().cpu().numpy()
            differences[batch.rows] = result.cpu().numpy()
    return differences, pd.Series(gains / len(patcher.pairs), index=grid.heads)[sorted(patched)]
