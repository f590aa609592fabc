"""Where each supported architecture keeps its parts, and one forward pass over a batch with hooks on them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from causalorder.activations.components import Grid
from causalorder.activations.prompts import MAX_TOKENS, Batch, Pair, Row, encode, pack
from causalorder.errors import InputError
from causalorder.runtime.names import listed

ARCHITECTURES = ("gpt2", "llama", "mistral", "qwen2", "qwen3")
_BATCH_BYTES = 2**29  # for one residual-stream vector per component and token, the largest array that we hold
_BATCH_TOKENS = 256  # attention over the whole trie is quadratic, and matrix products gain little beyond this

Edit = Callable[[Tensor], Tensor | None]
Hook = Callable[[], Any]
"""Installs a hook and returns its handle."""


def before(module: nn.Module, edit: Edit) -> Hook:
    """Show `edit` the module's input, of shape (1, token, width). A tensor that it returns takes the input's place."""
    return lambda: module.register_forward_pre_hook(lambda _, inputs: edit(inputs[0]))


def after(module: nn.Module, edit: Edit) -> Hook:
    """As `before`, for the module's output."""
    return lambda: module.register_forward_hook(lambda _, inputs, output: edit(output))


def check_architecture(config: Any) -> None:
    """Refuse a model whose parts we cannot find."""
    if config.model_type not in ARCHITECTURES:
        raise InputError(
            f"The architecture {config.model_type!r} is not supported for circuits; "
            f"choose a model among the types {listed(ARCHITECTURES)}."
        )


@dataclass(frozen=True)
class Layer:
    """One block. The input of `merge` is the heads' results side by side, which is where heads are read and patched."""

    attention_norm: nn.Module
    attention: Any
    projections: tuple[Any, ...]
    """What makes queries, keys and values: one module for all three, or one each."""
    merge: Any
    mlp_norm: nn.Module
    mlp: nn.Module


def weight_of(linear: Any) -> Tensor:
    """The (input, output) matrix of a linear module, whichever way it is stored."""
    return (linear.weight.T if isinstance(linear, nn.Linear) else linear.weight).detach()


class Transformer:
    """A causal language model, seen as heads and MLPs that add to a residual stream. It is put in evaluation mode."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        config = model.config
        check_architecture(config)
        self.model, self.tokenizer, body = model.eval(), tokenizer, model.base_model
        if config.model_type == "gpt2":
            self.final_norm = body.ln_f
            self.layers = [Layer(b.ln_1, b.attn, (b.attn.c_attn,), b.attn.c_proj, b.ln_2, b.mlp) for b in body.h]
        else:
            self.final_norm = body.norm
            self.layers = [_llama_layer(block) for block in body.layers]
        self.grid = Grid(len(self.layers), config.num_attention_heads)
        self.width: int = config.hidden_size
        window = getattr(config, "sliding_window", None) or MAX_TOKENS  # our mask replaces the model's own
        self.max_tokens: int = min(MAX_TOKENS, config.max_position_embeddings, window)

    def tensor(self, array: Any) -> Tensor:
        """`array` on the model's device."""
        return torch.as_tensor(array, device=self.model.device)

    def encode(self, row: Row, where: str) -> Pair:
        """Tokenise a row of a task, or refuse it with an error that says `where` it stands."""
        return encode(self.tokenizer, row, where, self.max_tokens)

    def batches(self, pairs: Sequence[Pair]) -> list[Batch]:
        """Pack `pairs` into batches whose memory does not depend on their number."""
        return pack(pairs, min(_BATCH_TOKENS, _BATCH_BYTES // (4 * self.width * len(self.grid.names))))

    def embed(self, batch: Batch, *, corrupt: bool) -> Tensor:
        """The (token, width) embeddings of the clean or the corrupt prompts."""
        return self.model.get_input_embeddings()(self.tensor(batch.corrupt if corrupt else batch.clean)).detach()

    def answer_directions(self, batch: Batch) -> Tensor:
        """For each pair, the (width) direction whose product with the final state is the logit difference."""
        unembedding = self.model.get_output_embeddings().weight.detach()
        return unembedding[self.tensor(batch.right)] - unembedding[self.tensor(batch.wrong)]

    def by_head(self, results: Tensor) -> Tensor:
        """Split the last axis, which holds all heads side by side, into (head, head width)."""
        return results.unflatten(-1, (self.grid.n_heads, -1))

    def head_writes(self, layer: Layer, results: Tensor) -> Tensor:
        """What each head adds to the residual stream, (head, token, width), from (token, all heads' results)."""
        matrices = weight_of(layer.merge).unflatten(0, (self.grid.n_heads, -1))
        return self.by_head(results).transpose(0, 1) @ matrices

    def logit_difference(self, batch: Batch, embeddings: Tensor, hooks: Iterable[Hook] = ()) -> Tensor:
        """The right answer's logit less the wrong one's, for each pair. No other logit is computed."""
        mask = embeddings.new_zeros(len(embeddings), len(embeddings))
        mask.masked_fill_(~self.tensor(batch.visible()), torch.finfo(mask.dtype).min)
        ends, last_mlp = self.tensor(batch.ends), self.layers[-1].mlp
        read = ends.unique()  # nothing reads the last MLP at any other token
        only_where_read = [
            before(last_mlp, lambda stream: stream[:, read]),
            after(last_mlp, lambda output: torch.zeros_like(embeddings[None]).index_copy(1, read, output)),
        ]
        with ExitStack() as installed:
            for hook in (*only_where_read, *hooks):
                installed.enter_context(hook())
            states = self.model.base_model(
                inputs_embeds=embeddings[None],
                attention_mask=mask[None, None],
                position_ids=self.tensor(batch.positions)[None],
                use_cache=False,
            ).last_hidden_state[0]
        return (states[ends].float() * self.answer_directions(batch).float()).sum(-1)


def _llama_layer(block: Any) -> Layer:
    attention = block.self_attn
    projections = (attention.q_proj, attention.k_proj, attention.v_proj)
    return Layer(
        block.input_layernorm, attention, projections, attention.o_proj, block.post_attention_layernorm, block.mlp
    )
