"""Activation patching: run one form of the prompts while chosen components give their output on the other form."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from causalorder.activations.components import Patch
from causalorder.activations.prompts import Batch, Pair
from causalorder.activations.recording import Recording, record
from causalorder.activations.transformer import Hook, Layer, Transformer, after, before, weight_of
from causalorder.runtime.progress import Advance

_KEPT_BYTES = 2**29  # half a gigabyte holds the default task's recordings


class Patcher:
    """Patching experiments on one set of prompts. Each is run once, and recordings are kept while memory allows."""

    def __init__(
        self,
        transformer: Transformer,
        pairs: Sequence[Pair],
        *,
        batches: Sequence[Batch] = (),
        kept_bytes: int = _KEPT_BYTES,
    ) -> None:
        self.transformer, self.pairs, self._kept_bytes = transformer, pairs, kept_bytes
        self._batches = batches or transformer.batches(pairs)
        self._recordings: dict[Batch, tuple[Recording, Recording]] = {}
        self._results: dict[Patch, NDArray[np.float64]] = {}

    def recordings(self) -> Iterator[tuple[Batch, Recording, Recording]]:
        """Each batch with its clean and its corrupt recording."""
        for batch in self._batches:
            clean, corrupt = self._recordings.get(batch) or (
                record(self.transformer, batch, corrupt=False),
                record(self.transformer, batch, corrupt=True),
            )
            if 2 * clean.bytes * (len(self._recordings) + 1) <= self._kept_bytes:
                self._recordings[batch] = clean, corrupt
            yield batch, clean, corrupt

    def logit_differences(self, *patches: Patch, advance: Advance = lambda pairs: None) -> list[NDArray[np.float64]]:
        """For each patch, the right answer's logit less the wrong one's on every pair."""
        new = {patch: np.empty(len(self.pairs)) for patch in patches if patch not in self._results}
        for batch, clean, corrupt in self.recordings() if new else ():
            for patch, values in new.items():
                base, source = (corrupt, clean) if patch.into_corrupt else (clean, corrupt)
                result = self._run(batch, patch, source) if patch.components else base.logit_difference
                values[batch.rows] = result.cpu().numpy()
            advance(len(batch.rows))
        self._results |= new
        return [self._results[patch] for patch in patches]

    @torch.no_grad()
    def _run(self, batch: Batch, patch: Patch, source: Recording) -> Tensor:
        embeddings = self.transformer.embed(batch, corrupt=patch.into_corrupt)
        hooks = list(self.hooks(patch.components, source))
        for layer, chosen in zip(self.transformer.layers, self._chosen(patch.components)[:, :-1], strict=True):
            if chosen.mean() > 0.5:  # a patched head needs no queries, keys or values
                for module in layer.projections:
                    hooks += _only_columns(module, self.transformer.tensor(_columns_of(layer, module, ~chosen)))
        return self.transformer.logit_difference(batch, embeddings, hooks)

    def _chosen(self, components: Collection[str]) -> NDArray[np.bool_]:
        """(layer, heads and then MLP): True for each of `components`."""
        grid = self.transformer.grid
        return np.array([name in components for name in grid.names]).reshape(grid.n_layers, -1)

    def hooks(self, components: Collection[str], source: Recording) -> Iterator[Hook]:
        """What puts the outputs in `source` in the place of those of `components`."""
        grid, chosen = self.transformer.grid, self._chosen(components)
        for layer, row, heads, mlp in zip(self.transformer.layers, chosen, source.heads, source.mlps, strict=True):
            if row[:-1].any():
                columns = self.transformer.tensor(row[:-1].repeat(heads.shape[-1] // grid.n_heads))
                yield before(layer.merge, partial(heads.where, columns))
            if row[-1]:
                yield after(layer.mlp, mlp.expand_as)


def _columns_of(layer: Layer, projection: Any, heads: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The outputs of `projection` that the marked heads read."""
    width = layer.attention.head_dim
    slots = weight_of(projection).shape[1] // width
    read = np.resize(heads, slots) if slots >= len(heads) else heads.reshape(slots, -1).any(axis=1)
    return np.flatnonzero(read.repeat(width))


def _only_columns(linear: Any, columns: Tensor) -> list[Hook]:
    """Have a linear module compute only `columns` of its output, and leave the rest zero."""
    inputs: list[Tensor] = []

    def withhold(stream: Tensor) -> Tensor:
        inputs.append(stream)
        return stream[:, :0]

    def compute(_: Tensor) -> Tensor:
        stream, weight = inputs.pop(), weight_of(linear)
        part = stream @ weight.index_select(1, columns) + (0 if linear.bias is None else linear.bias[columns])
        return stream.new_zeros(*stream.shape[:-1], weight.shape[1]).index_copy_(-1, columns, part)

    return [before(linear, withhold), after(linear, compute)]
