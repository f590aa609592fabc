"""Sampling whole replies from an in-process model, with a random stream of its own for each request.

Reading the weights costs as much as running dozens of tokens, so every pass is kept full. Replies grow side by side
in a `TokenTree`; one that ends is handed over at once, and a waiting prompt takes its place. Room left in a pass goes
to guesses that a reply repeats earlier text. A guess counts only if it is the token then sampled.
"""

import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from causalorder.ask.calls import Reply, Request
from causalorder.ask.inference.tree import USUAL_SIZES, Sizes, Slots, TokenTree
from causalorder.runtime.pretrained import context_length, opens_thinking

_MOST_ROWS = 32  # a processor gains nothing from wider passes
_GUESSING_PASS = 48  # guesses fill a pass up to this many tokens
_MOST_GUESSES = 7  # tokens guessed ahead; a longer guess is seldom right to its end
_ECHO = 3  # the tokens that must have stood together before for their sequel to be guessed


class Draft:
    """A reply in the making. `size` is the most tokens that it and its prompt can come to."""

    def __init__(self, position: int, request: Request, prompt: list[int], limit: int, ends: Sequence[int]) -> None:
        self.position, self.prompt, self.limit, self.size = position, prompt, limit, len(prompt) + limit
        self.tokens: list[int] = []
        self.finish: str | None = None
        self._temperature, self._ends = float(request.temperature), ends
        self._stream = torch.Generator().manual_seed(zlib.crc32(repr((request.messages, request.draw)).encode()))

    def noise(self, width: int) -> torch.Tensor:
        """Gumbel noise times the temperature: with it added, the largest logit is a sample."""
        uniform = torch.rand(width, generator=self._stream)
        return uniform.clamp_(min=1e-20).log_().neg_().log_().mul_(-self._temperature)

    def take(self, token: int) -> None:
        """Go on with this token, unless the reply is over."""
        if self.finish is None and token in self._ends:
            self.finish = "stop"
        elif self.finish is None:
            self.tokens.append(token)
            self.finish = "length" if len(self.tokens) >= self.limit else None

    def guesses(self, most: int) -> list[int]:
        """What followed the last time that the text ended as it does now."""
        text = "".join(map(chr, self.prompt + self.tokens))  # a character for each token, for the sake of rfind
        at = text.rfind(text[-_ECHO:], 0, -1)
        sequel = text[at + _ECHO :] if at >= 0 else ""
        return [ord(token) for token in sequel[: min(most, self.limit - len(self.tokens) - 1)]]


def generated(
    model: Any,
    tokenizer: Any,
    requests: Sequence[Request],
    prompts: Sequence[list[int]],
    limits: Sequence[int],
    packable: float,
) -> Iterator[tuple[int, Reply]]:
    """Yield each request's position and its reply of at most `limits` tokens. A tree fits `packable` tokens."""
    ends = model.generation_config.eos_token_id
    ends = sorted({*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None})
    context = context_length(model) or 2**20
    drafts = [
        Draft(position, request, prompt, min(limit, context - len(prompt)), ends)
        for position, (request, prompt, limit) in enumerate(zip(requests, prompts, limits, strict=True))
    ]
    in_tree = written_in_tree(model, [draft for draft in drafts if draft.size <= packable])
    in_batches = written_in_batches(model, [draft for draft in drafts if draft.size > packable], ends, context)
    for draft in chain(in_tree, in_batches):
        opened = opens_thinking(tokenizer, draft.prompt)
        yield draft.position, Reply(("<think>" if opened else "") + tokenizer.decode(draft.tokens), str(draft.finish))


def written_in_tree(model: Any, drafts: Sequence[Draft], sizes: Sizes = USUAL_SIZES) -> Iterator[Draft]:
    """Yield each draft as soon as it is finished."""
    tree = TokenTree(model, sizes)
    waiting = deque(sorted(drafts, key=lambda draft: draft.prompt))
    rows: dict[Draft, _Step] = {}
    while waiting or rows:
        while waiting and not tree.is_full and _has_room(list(rows), waiting[0], sizes):
            draft = waiting.popleft()
            rows[draft] = _Step([tree.begin(draft.prompt)], [])
        logits = tree.run().float().cpu().split([len(step.paths) for step in rows.values()])
        paths = {draft: step.settle(draft, own) for (draft, step), own in zip(rows.items(), logits, strict=True)}
        yield from (draft for draft in paths if draft.finish)
        paths = {draft: path for draft, path in paths.items() if not draft.finish}
        tree.keep(paths.values())
        most = min(_MOST_GUESSES, _GUESSING_PASS // max(len(paths), 1) - 1)
        rows = {draft: _Step.queued(tree, path, draft.tokens[-1], draft.guesses(most)) for draft, path in paths.items()}


class _Step(NamedTuple):
    """A draft's share of a pass: the path of its known tokens, and one more path for each guess."""

    paths: list[Slots]
    guesses: list[int]

    @classmethod
    def queued(cls, tree: TokenTree, path: Slots, newest: int, guesses: list[int]) -> _Step:
        paths = [tree.extend(path, [newest])]
        for guess in guesses:
            paths.append(tree.extend(paths[-1], [guess]))
        return cls(paths, guesses)

    def settle(self, draft: Draft, logits: torch.Tensor) -> Slots:
        """Sample on while the guesses hold, and give the path of all the draft's tokens but the newest."""
        for held, row in enumerate(logits):
            token = int((row + draft.noise(len(row))).argmax())
            draft.take(token)
            if held == len(self.guesses) or token != self.guesses[held]:
                break
        return self.paths[held]


def written_in_batches(
    model: Any, drafts: Sequence[Draft], ends: Sequence[int], context: int, sizes: Sizes = USUAL_SIZES
) -> Iterator[Draft]:
    """The same by padded batches, for architectures that a tree mask does not fit."""
    padding = ends[0] if ends else 0
    for rows in _batches(drafts, context, sizes):
        width = max(len(draft.prompt) for draft in rows)
        ids = [[padding] * (width - len(draft.prompt)) + draft.prompt for draft in rows]
        real = [[0] * (width - len(draft.prompt)) + [1] * len(draft.prompt) for draft in rows]
        # In place of the model's own, from which `generate` would take penalties that the tree does not apply.
        model.generation_config = GenerationConfig(eos_token_id=list(ends) or None, pad_token_id=padding)
        with torch.inference_mode():
            written = model.generate(
                input_ids=torch.tensor(ids, device=model.device),
                attention_mask=torch.tensor(real, device=model.device),
                max_new_tokens=rows[-1].limit,
                logits_processor=LogitsProcessorList([_Noise(rows)]),
            )
        for draft, tokens in zip(rows, written[:, width:].tolist(), strict=True):
            for token in tokens:
                draft.take(token)
            yield draft


def _has_room(rows: Sequence[Draft], draft: Draft, sizes: Sizes) -> bool:
    return not rows or (len(rows) < _MOST_ROWS and sum(row.size for row in rows) + draft.size <= sizes.in_hand)


def _batches(drafts: Sequence[Draft], context: int, sizes: Sizes) -> Iterator[list[Draft]]:
    rows: list[Draft] = []
    for draft in sorted(drafts, key=lambda draft: (draft.limit, len(draft.prompt), draft.prompt)):
        padded = max(len(row.prompt) for row in (*rows, draft)) + draft.limit
        fits = padded <= context and len(rows) < _MOST_ROWS and (len(rows) + 1) * padded <= sizes.in_hand
        if rows and (not fits or draft.limit > 1.5 * rows[0].limit):
            yield rows
            rows = []
        rows.append(draft)
    if rows:
        yield rows


class _Noise(LogitsProcessor):
    def __init__(self, rows: Sequence[Draft]) -> None:
        self._rows = rows

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        return scores + torch.stack([draft.noise(scores.shape[1]) for draft in self._rows]).to(scores.device)
