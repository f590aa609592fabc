"""Sampling whole replies from an in-process model, in batches, with a random stream of its own for each request."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from causalorder.ask.calls import Reply, Request

_TOKENS_IN_A_BATCH = 8192
_MOST_ROWS = 32


def generated(
    model: Any, tokenizer: Any, requests: Sequence[Request], prompts: Sequence[list[int]], limits: Sequence[int]
) -> Iterator[tuple[int, Reply]]:
    """Yield each request's position and its reply of at most `limits` tokens."""
    ends = model.generation_config.eos_token_id
    ends = sorted({*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None})
    padding = ends[0] if ends else 0
    context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**20
    for rows in _batches(prompts, limits):
        width = max(len(prompts[row]) for row in rows)
        ids = [[padding] * (width - len(prompts[row])) + prompts[row] for row in rows]
        real = [[0] * (width - len(prompts[row])) + [1] * len(prompts[row]) for row in rows]
        settings = GenerationConfig(
            max_new_tokens=min(limits[rows[-1]], context - width),
            do_sample=False,
            eos_token_id=ends or None,
            pad_token_id=padding,
        )
        with torch.inference_mode():
            written = model.generate(
                input_ids=torch.tensor(ids, device=model.device),
                attention_mask=torch.tensor(real, device=model.device),
                generation_config=settings,
                logits_processor=LogitsProcessorList([_GumbelNoise([requests[row] for row in rows])]),
            )
        for row in rows:
            tokens = written[rows.index(row), width : width + limits[row]].tolist()
            end = next((i for i, token in enumerate(tokens) if token in ends), None)
            text = tokenizer.decode(tokens[:end])
            opened = tokenizer.decode(prompts[row][-4:]).strip().endswith("<think>")
            yield row, Reply("<think>" * opened + text, "length" if end is None else "stop")


def _batches(prompts: Sequence[list[int]], limits: Sequence[int]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in sorted(range(len(prompts)), key=lambda i: (limits[i], len(prompts[i]), prompts[i])):
        too_big = len(rows) == _MOST_ROWS or len(rows) * (len(prompts[row]) + limits[row]) > _TOKENS_IN_A_BATCH
        if rows and (too_big or limits[row] > 1.5 * limits[rows[0]]):
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


class _GumbelNoise(LogitsProcessor):
    """The largest of logit plus temperature times Gumbel noise is a sample, so greedy decoding samples."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._temperatures = torch.tensor([[float(request.temperature)] for request in requests])
        seeds = (zlib.crc32(repr((request.messages, request.draw)).encode()) for request in requests)
        self._streams = [torch.Generator().manual_seed(seed) for seed in seeds]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        uniform = torch.stack([torch.rand(scores.shape[1], generator=stream) for stream in self._streams])
        return scores - (self._temperatures * (-uniform.clamp_(min=1e-20).log()).log()).to(scores.device)
