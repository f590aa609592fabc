"""What every head and MLP does on a batch, and a table of it with one number per prompt and component."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from causalorder.activations.prompts import Batch, Pair
from causalorder.activations.transformer import Transformer, after, before
from causalorder.runtime import progress


@dataclass(frozen=True)
class Recording:
    """One unpatched pass. The lists run over layers, and their tensors are (token, width)."""

    heads: list[Tensor]
    """The heads' results side by side, before the output projection."""
    mlps: list[Tensor]
    final: Tensor
    """The residual stream before the final normalisation."""
    logit_difference: Tensor

    @property
    def bytes(self) -> int:
        """The memory that it holds."""
        return sum(tensor.nbytes for tensor in (*self.heads, *self.mlps, self.final))


@torch.no_grad()
def record(transformer: Transformer, batch: Batch, *, corrupt: bool) -> Recording:
    """Run the clean or the corrupt prompts of `batch`."""
    heads: list[Tensor] = []
    mlps: list[Tensor] = []
    final: list[Tensor] = []
    hooks = [before(transformer.final_norm, final.extend)]
    for layer in transformer.layers:
        hooks += [before(layer.merge, heads.extend), after(layer.mlp, mlps.extend)]
    difference = transformer.logit_difference(batch, transformer.embed(batch, corrupt=corrupt), hooks)
    return Recording(heads, mlps, final[0], difference)


@torch.no_grad()
def direct_attributions(transformer: Transformer, batch: Batch, recording: Recording) -> Tensor:
    """(pair, component): what each adds to the logit difference at the last token, with the final scale held fixed."""
    ends, norm = transformer.tensor(batch.ends), transformer.final_norm
    final, directions = recording.final[ends].float(), transformer.answer_directions(batch).float() * norm.weight
    if isinstance(norm, nn.LayerNorm):
        final, directions = (rows - rows.mean(-1, keepdim=True) for rows in (final, directions))
    epsilon = norm.eps if isinstance(norm, nn.LayerNorm) else norm.variance_epsilon
    directions = directions * torch.rsqrt(final.square().mean(-1, keepdim=True) + epsilon)
    columns = []
    for layer, heads, mlp in zip(transformer.layers, recording.heads, recording.mlps, strict=True):
        writes = torch.cat([transformer.head_writes(layer, heads[ends]), mlp[ends][None]])
        columns.append((writes.float() * directions).sum(-1))
    return torch.cat(columns).T


def activation_table(transformer: Transformer, pairs: Sequence[Pair], *, corrupt: bool = False) -> pd.DataFrame:
    """`direct_attributions` on the clean or the corrupt prompts: a row per pair, and a column per component."""
    values = np.empty((len(pairs), len(transformer.grid.names)))
    with progress.task(f"Recording {'corrupt' if corrupt else 'clean'} prompts", len(pairs)) as advance:
        for batch in transformer.batches(pairs):
            recording = record(transformer, batch, corrupt=corrupt)
            values[batch.rows] = direct_attributions(transformer, batch, recording).cpu().numpy()
            advance(len(batch.rows))
    return pd.DataFrame(values, columns=list(transformer.grid.names))
