"""A Hugging Face model in this process. PyTorch and the weights load only when a question is not in the store."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from causalorder.ask.calls import Receiver, Reply, Request, without_system_role
from causalorder.ask.reading import probability_of_yes
from causalorder.errors import InputError
from causalorder.runtime.pretrained import chosen_device, context_length, load_pretrained, opens_thinking

EMBEDDED_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
EMBEDDED_NOTICE = (
    "SmolLM2-1.7B is a small starter model: its best orders reversed 8 of 67 edges on 11 published graphs and 20 of "
    "142 on 4 others. For real work choose a stronger one as the model: ollama:NAME, openai:NAME or hf:NAME."
)
_ALTERNATIVES = 10  # enough for the spellings of Yes and No
_PROMPTS_AT_ONCE = 4096  # bounds the tokenised prompts in memory
_THINKING_ROOM = 2048  # less than a server gets, since a processor writes slowly


class LocalModel:
    """A model name or folder. `precision` is "auto", "float32" or "int8"."""

    def __init__(self, source: str, *, device: str = "auto", precision: str = "auto") -> None:
        self.name = f"hf:{source}"
        self.is_embedded = source == EMBEDDED_MODEL
        self.identity = f"hf:{_fingerprint(source)} in {precision}"
        self._source, self._device, self._precision = source, device, precision
        self._loaded: tuple[Any, Any] | None = None
        self._packable = 0.0

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> None:
        """Read one-word answers from the next token's distribution, and write out the rest."""
        model, tokenizer = self.load()
        from causalorder.ask.inference.generating import generated

        def deliver(index: int, reply: Reply) -> None:
            receiver.spend()
            receiver.deliver(index, reply)

        words = [i for i, request in enumerate(requests) if request.kind == "word"]
        written = {i: 0 for i, request in enumerate(requests) if request.kind != "word"}
        words.sort(key=lambda i: requests[i].messages)  # neighbours share the longest prefixes
        for start in range(0, len(words), _PROMPTS_AT_ONCE):
            some = words[start : start + _PROMPTS_AT_ONCE]
            for position, reply in self._first_tokens([requests[i] for i in some]):
                if probability_of_yes(reply) is None:  # the answer may come after markup or thinking
                    written[some[position]] = _THINKING_ROOM if "think" in reply.text.lower() else 0
                else:
                    deliver(some[position], reply)
        for indices in (list(written)[i : i + _PROMPTS_AT_ONCE] for i in range(0, len(written), _PROMPTS_AT_ONCE)):
            asked = [requests[i] for i in indices]
            prompts = self.prompts(asked)
            limits = [
                requests[i].max_tokens + max(written[i], self._room_to_think(requests[i], prompt))
                for i, prompt in zip(indices, prompts, strict=True)
            ]
            for position, reply in generated(model, tokenizer, asked, prompts, limits, self._packable):
                deliver(indices[position], reply)

    def load(self) -> tuple[Any, Any]:
        """The model and its tokenizer, loaded on first use."""
        if self._loaded is None:
            device = chosen_device(self._device)
            from causalorder.ask.inference import int8, onednn, packing

            possible = device == "cpu" and onednn.onednn_available()
            if self._precision == "int8" and not possible:
                raise InputError("The precision int8 needs an x86 processor as the device; choose auto.")
            rounded = self._precision == "int8" or (self._precision == "auto" and possible and self.is_embedded)
            # Rounding starts from the file's own type, so a float32 copy of the whole model never exists.
            options = {"dtype": "auto" if rounded else "float32"} if rounded or self._precision == "float32" else {}
            model, tokenizer = load_pretrained(self._source, device=device, **options)
            if rounded:
                int8.convert_to_int8(model)
            if possible:
                onednn.multiply_by_onednn(model)
            with int8.repeatable(model):
                self._packable = packing.longest_packable(model)
            self._loaded = model, tokenizer
        return self._loaded

    def prompts(self, requests: Sequence[Request]) -> list[list[int]]:
        """The tokens that the model reads for each request."""
        model, tokenizer = self.load()
        marks = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        texts = [_prompt_text(tokenizer, request, marks) for request in requests]
        prompts = tokenizer(texts, add_special_tokens=not tokenizer.chat_template, verbose=False)["input_ids"]
        context = context_length(model)
        for prompt, request in zip(prompts, requests, strict=True):
            if context and len(prompt) + request.max_tokens > context:
                raise InputError(
                    f"A question and its reply need {len(prompt) + request.max_tokens:,} tokens and {self.name} "
                    f"takes {context:,}; shorten the descriptions or choose another model."
                )
        return prompts

    def _first_tokens(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        from causalorder.ask.inference import int8, packing

        model, tokenizer = self.load()
        prompts = self.prompts(requests)
        read = packing.packed_logits if max(map(len, prompts)) <= self._packable else packing.plain_logits
        with int8.repeatable(model):
            for positions, logits in read(model, prompts):
                top = logits.float().log_softmax(-1).topk(_ALTERNATIVES)
                for position, ids, logprobs in zip(positions, top.indices.tolist(), top.values.tolist(), strict=True):
                    yield position, _one_token_reply([tokenizer.decode([token]) for token in ids], logprobs)

    def _room_to_think(self, request: Request, prompt: Sequence[int]) -> int:
        tokenizer = self.load()[1]
        can_think = request.kind == "reasoning" and "think" in str(tokenizer.chat_template)
        return _THINKING_ROOM if can_think or opens_thinking(tokenizer, prompt) else 0


def _one_token_reply(tokens: Sequence[str], logprobs: Sequence[float]) -> Reply:
    options: dict[str, float] = {}
    for token, logprob in zip(tokens, logprobs, strict=True):
        options.setdefault(token, logprob)
    return Reply(tokens[0], "length", tokens=[(tokens[0], options)])


def _prompt_text(tokenizer: Any, request: Request, marks: Sequence[str]) -> str:
    from jinja2 import TemplateError

    messages = request.messages
    whole = "".join(text for _, text in messages)
    for mark in (mark for mark in marks if mark in whole):  # a description must not end the model's turn
        messages = tuple((role, text.replace(mark, f"{mark[0]} {mark[1:]}")) for role, text in messages)
    if not tokenizer.chat_template:
        lines = {"system": "{}\n\n", "user": "Question: {}\nAnswer:", "assistant": " {}\n\n"}
        return "".join(lines[role].format(text) for role, text in messages)

    def templated(turns: Sequence[tuple[str, str]]) -> str:
        return tokenizer.apply_chat_template(
            [{"role": role, "content": text} for role, text in turns],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=request.kind == "reasoning",
        )

    try:
        return templated(messages)
    except TemplateError:
        return templated(without_system_role(messages))


def _fingerprint(source: str) -> str:
    """A hub name as it is; a folder with the sizes and dates of its files, so that new weights are asked anew."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        return source
    files = sorted((f.name, f.stat().st_size, int(f.stat().st_mtime)) for f in folder.iterdir() if f.is_file())
    kept = [file for file in files if file[0].endswith((".safetensors", ".bin", ".jinja", "config.json"))]
    return f"{folder.resolve()} {hashlib.sha256(repr(kept).encode()).hexdigest()[:12]}"
