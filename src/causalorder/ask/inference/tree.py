"""Running many token sequences through a transformer as one tree, so that a shared beginning is computed once.

Every token has a slot in one pool of keys and values, and a sequence is the path of its tokens' slots. A pass runs
the queued tokens as a single row, with a mask that lets each see only its ancestors. Slots that no path needs any
more are used again, so memory follows the sequences in hand and not the size of the job.
"""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DynamicCache

from causalorder.errors import ModelError
from causalorder.runtime.audience import option

Slots = NDArray[np.intp]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """How many tokens are handled at once. No reply depends on these."""

    cpu_pass: int = 128
    """On a processor, longer passes outgrow its cache."""
    gpu_pass: int = 512
    growth: int = 512
    """The pool of keys and values grows by this many slots, since each growth copies it."""
    in_hand: int = 12288
    """Prompts and limits of the replies under way, which bounds the memory of keys and values."""


USUAL_SIZES = Sizes()


class TokenTree:
    """Queue tokens with `begin` and `extend`, `run` them, then say which paths to `keep`."""

    def __init__(self, model: Any, sizes: Sizes = USUAL_SIZES) -> None:
        self._model, self._sizes = model, sizes
        self._pool = _Pool(sizes.growth)
        self._taken = np.zeros(0, dtype=bool)
        self._prompt: Sequence[int] = ()
        self._prompt_path: Slots = np.zeros(0, dtype=np.intp)
        self._queue: list[tuple[Slots, Sequence[int]]] = []

    @property
    def is_full(self) -> bool:
        """Whether enough is queued for a pass."""
        queued = sum(len(tokens) for _, tokens in self._queue)
        return queued >= (self._sizes.cpu_pass if self._model.device.type == "cpu" else self._sizes.gpu_pass)

    def begin(self, prompt: Sequence[int]) -> Slots:
        """Queue a prompt. It shares what it can with the one before, so sorted prompts share the most."""
        shared = _shared_length(self._prompt, prompt[:-1])  # the last token is always run, for its logits
        self._prompt, self._prompt_path = prompt, self.extend(self._prompt_path[:shared], prompt[shared:])
        return self._prompt_path

    def extend(self, path: Slots, tokens: Sequence[int]) -> Slots:
        """Queue tokens after a path, and give the longer path."""
        if (lacking := len(tokens) - int(np.count_nonzero(~self._taken))) > 0:
            self._taken = np.pad(self._taken, (0, lacking))
        slots = np.flatnonzero(~self._taken)[: len(tokens)]
        self._taken[slots] = True
        longer = np.concatenate([path, slots])
        self._queue.append((longer, tokens))
        return longer

    @torch.inference_mode()
    def run(self) -> torch.Tensor:
        """A row of next-token logits for each path queued since the last pass, in the order of queueing."""
        model, width = self._model, int(np.flatnonzero(self._taken)[-1]) + 1
        ends = np.cumsum([len(tokens) for _, tokens in self._queue])
        visible = np.zeros((ends[-1], width), dtype=bool)
        for (path, tokens), end in zip(self._queue, ends, strict=True):
            visible[end - len(tokens) : end, path] = np.tri(len(tokens), len(path), len(path) - len(tokens), dtype=bool)
        mask = torch.zeros(visible.shape, dtype=model.dtype)
        mask.masked_fill_(torch.from_numpy(~visible), torch.finfo(model.dtype).min)
        slots = np.concatenate([path[-len(tokens) :] for path, tokens in self._queue])
        ids = [token for _, tokens in self._queue for token in tokens]
        self._pool.slots, self._pool.width = torch.from_numpy(slots), width
        self._queue = []
        logits = model(
            input_ids=torch.tensor([ids], device=model.device),
            position_ids=torch.from_numpy(visible.sum(1)[None] - 1).to(model.device),
            attention_mask=mask[None, None].to(model.device),
            use_cache=True,
            logits_to_keep=torch.from_numpy(ends - 1).to(model.device),
            **{_cache_argument(model): self._pool},
        ).logits[0]
        if logits.isnan().any():  # no mask hides NaN, so it would spread to every later path
            raise ModelError(
                f"The model's sums overflow in {model.dtype}; set {option('precision')} to float32, or another model."
            )
        return logits

    def keep(self, paths: Iterable[Slots] = ()) -> None:
        """Free every slot but those of `paths` and of the last prompt."""
        self._taken[:] = False
        for path in (self._prompt_path, *paths):
            self._taken[path] = True


class _Pool(DynamicCache):
    """Writes a pass's keys and values into `slots`, in place, and shows attention the first `width` slots."""

    def __init__(self, growth: int) -> None:
        super().__init__()
        self._growth = growth
        self.slots = torch.zeros(0, dtype=torch.long)
        self.width = 0
        self._held: dict[tuple[int, str], torch.Tensor] = {}

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, layer_idx: int, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return self._write((layer_idx, "keys"), key_states), self._write((layer_idx, "values"), value_states)

    def _write(self, name: tuple[int, str], states: torch.Tensor) -> torch.Tensor:
        held = self._held.get(name, states[:, :, :0])
        if held.shape[2] < self.width:
            held = self._held[name] = torch.nn.functional.pad(
                held, (0, 0, 0, self.width - held.shape[2] + self._growth)
            )
        self.slots = self.slots.to(held.device)
        return held.index_copy_(2, self.slots, states)[:, :, : self.width]


def _shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def _cache_argument(model: Any) -> str:
    """Transformers 5 renamed the argument, one architecture at a time."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
