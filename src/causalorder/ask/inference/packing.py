"""Next-token distributions of many prompts, computing each shared prefix once.

Sorted prompts walk their trie depth first, so each needs only the one before it. They go through a `TokenTree` a
pass at a time.
"""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from causalorder.ask.inference.tree import USUAL_SIZES, Sizes, TokenTree

Batch = tuple[list[int], torch.Tensor]
"""Positions in the list of prompts, and a row of next-token logits for each."""


def packed_logits(model: Any, prompts: Sequence[Sequence[int]], sizes: Sizes = USUAL_SIZES) -> Iterator[Batch]:
    """Yield the logits that follow each prompt, a chunk at a time."""
    tree = TokenTree(model, sizes)
    chunk: list[int] = []
    ranked = sorted(range(len(prompts)), key=lambda index: list(prompts[index]))
    for index in ranked:
        tree.begin(prompts[index])
        chunk.append(index)
        if tree.is_full or index == ranked[-1]:
            yield chunk, tree.run()
            tree.keep()
            chunk = []


def plain_logits(model: Any, prompts: Sequence[Sequence[int]]) -> Iterator[Batch]:
    """The same, one prompt at a time, for architectures that a tree mask does not fit."""
    for index, prompt in enumerate(prompts):
        with torch.inference_mode():
            logits = model(torch.tensor([prompt], device=model.device), use_cache=False).logits[:, -1]
        yield [index], logits


def longest_packable(model: Any) -> float:
    """The most tokens in a row for which a tree gives this model's own logits. It is tried, not assumed."""
    if "position_ids" not in inspect.signature(model.forward).parameters:  # it would take slots for positions
        return 0
    tree = TokenTree(model)
    try:
        tree.begin([5, 6, 7, 8])
        tree.begin([5, 9, 10])
        tree.run()
        tree.keep()
        tree.begin([5, 9, 10, 11, 12, 13])  # these take freed slots, which lie before those of their ancestors
        (packed,) = tree.run()
    except Exception:  # recurrent and hybrid models refuse the mask or the cache, each in its own way
        return 0
    ((_, (plain,)),) = plain_logits(model, [[5, 9, 10, 11, 12, 13]])
    gap = (packed.float() - plain.float()).std() / plain.float().std()
    if not gap < (1e-3 if plain.dtype == torch.float32 else 5e-2):
        return 0
    config = model.config.get_text_config()
    spans = [getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size", "window_size")]
    rotary = getattr(config, "rope_parameters", None) or {}
    if rotary.get("rope_type") == "longrope":  # one token beyond this changes the frequencies for the whole pass
        spans.append(rotary["original_max_position_embeddings"])
    return min(filter(None, spans), default=math.inf)
