"""Next-token distributions of many prompts, computing each shared prefix once.

The prompts form a trie. Its nodes are run in depth-first order, a few hundred at a time, as one sequence with a
mask that lets a node see only its ancestors. Between chunks the key-value cache keeps just the last prompt, which
holds every earlier ancestor of what follows. So no token is computed twice, and memory does not grow with the job.
"""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

CHUNK_TOKENS = 256

Batch = tuple[list[int], torch.Tensor]
"""Positions in the list of prompts, and a row of next-token logits for each."""


def packed_logits(model: Any, prompts: Sequence[Sequence[int]]) -> Iterator[Batch]:
    """Yield the logits that follow each prompt, a chunk at a time."""
    cache: Any = DynamicCache()
    previous: Sequence[int] = ()
    path: list[int] = []  # where the previous prompt's tokens lie in the cache and the chunk
    cached = 0
    tokens: list[int] = []
    paths: dict[int, list[int]] = {}
    ranked = sorted(range(len(prompts)), key=lambda index: list(prompts[index]))
    for index in ranked:
        prompt = prompts[index]
        shared = _shared_length(previous, prompt[:-1])  # the last token is always run, for its logits
        start = cached + len(tokens)
        paths[index] = path = [*path[:shared], *range(start, start + len(prompt) - shared)]
        tokens += prompt[shared:]
        previous = prompt
        if len(tokens) >= CHUNK_TOKENS or index == ranked[-1]:
            yield list(paths), _run_chunk(model, cache, cached, tokens, list(paths.values()))
            for layer in cache.layers:
                layer.keys, layer.values = layer.keys[:, :, path], layer.values[:, :, path]
            cached, path, tokens, paths = len(path), list(range(len(path))), [], {}


def plain_logits(model: Any, prompts: Sequence[Sequence[int]]) -> Iterator[Batch]:
    """The same, one prompt at a time, for architectures that a tree mask does not fit."""
    for index, prompt in enumerate(prompts):
        with torch.inference_mode():
            logits = model(torch.tensor([prompt], device=model.device), use_cache=False).logits[:, -1]
        yield [index], logits


def can_pack(model: Any, longest: int) -> bool:
    """Whether packing gives this model's own logits for prompts of up to `longest` tokens. It is tried, not assumed."""
    config = model.config.get_text_config()
    spans = [getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size", "window_size")]
    if any(span and span < longest for span in spans):
        return False
    trial = [[5, 6, 7, 8], [5, 9, 10]]
    try:
        ((_, packed),) = packed_logits(model, trial)
    except Exception:  # recurrent and hybrid models refuse the mask or the cache, each in its own way
        return False
    ((_, plain),) = plain_logits(model, trial[1:])
    gap = (packed[1].float() - plain[0].float()).std() / plain.float().std()
    return bool(gap < (1e-3 if plain.dtype == torch.float32 else 5e-2))


def _shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


@torch.inference_mode()
def _run_chunk(model: Any, cache: DynamicCache, cached: int, tokens: list[int], paths: list[list[int]]) -> torch.Tensor:
    width = cached + len(tokens)
    visible = torch.zeros(len(tokens), width, dtype=torch.bool)
    for path in map(torch.tensor, paths):
        visible[path[path >= cached, None] - cached, path] = True
    visible = visible.tril(cached)
    mask = torch.zeros(visible.shape, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)
    return model(
        input_ids=torch.tensor([tokens], device=model.device),
        position_ids=(visible.sum(1)[None] - 1).to(model.device),
        attention_mask=mask[None, None].to(model.device),
        use_cache=True,
        logits_to_keep=torch.tensor([path[-1] - cached for path in paths], device=model.device),
        **{_cache_argument(model): cache},
    ).logits[0]


def _cache_argument(model: Any) -> str:
    """Transformers 5 renamed the argument, one architecture at a time."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
