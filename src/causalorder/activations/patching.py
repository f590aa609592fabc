"""Activation patching: run one form of the prompts while chosen components give their output on the other form."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from causalorder.activations.components import Patch
from causalorder.activations.prompts import Batch, Pair
from causalorder.activations.recording import Recording, record
from causalorder.activations.transformer import Hook, Transformer, after, before
from causalorder.progress import Advance

_KEPT_BYTES = 2**29


class Patcher:
    """Patching experiments on one set of prompts. Each is run once, and recordings are kept while memory allows."""

    def __init__(self, transformer: Transformer, pairs: Sequence[Pair]) -> None:
        self.transformer, self.pairs = transformer, pairs
        self._batches = transformer.batches(pairs)
        self._recordings: dict[Batch, tuple[Recording, Recording]] = {}
        self._results: dict[Patch, NDArray[np.float64]] = {}

    def recordings(self) -> Iterator[tuple[Batch, Recording, Recording]]:
        """Each batch with its clean and its corrupt recording."""
        for batch in self._batches:
            clean, corrupt = self._recordings.get(batch) or (
                record(self.transformer, batch, corrupt=False),
                record(self.transformer, batch, corrupt=True),
            )
            if 2 * clean.bytes * (len(self._recordings) + 1) <= _KEPT_BYTES:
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
        return self.transformer.logit_difference(batch, embeddings, self.hooks(patch.components, source))

    def hooks(self, components: Collection[str], source: Recording) -> Iterator[Hook]:
        """What puts the outputs in `source` in the place of those of `components`."""
        grid = self.transformer.grid
        chosen = np.array([name in components for name in grid.names]).reshape(grid.n_layers, -1)
        for layer, row, heads, mlp in zip(self.transformer.layers, chosen, source.heads, source.mlps, strict=True):
            if row[:-1].any():
                columns = self.transformer.tensor(row[:-1].repeat(heads.shape[-1] // grid.n_heads))
                yield before(layer.merge, partial(torch.where, columns, heads))
            if row[-1]:
                yield after(layer.mlp, mlp.expand_as)
