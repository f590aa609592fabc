"""What passes between the questioner and a model, and the one method that a model needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from causalorder.errors import InputError

Message = tuple[str, str]
"""A role ("system", "user" or "assistant") and its text."""

Token = tuple[str, dict[str, float]]
"""A token of a reply, and the log-probabilities of the likeliest tokens in its place."""

SHORT_REPLY = 16  # some servers refuse a lower limit
THINKING_ROOM = 8192  # hidden reasoning counts against a reply's limit


@dataclass(frozen=True, slots=True)
class Request:
    """One call.

    Attributes:
        messages: The conversation so far.
        kind: "word" wants Yes or No with its probability, "text" wants a sampled reply, and "reasoning" also
            lets a model use its own thinking mode.
        max_tokens: The length of the visible reply. A model adds room for hidden thinking.
        temperature: For sampling.
        draw: Tells repeats of one question apart.
    """

    messages: tuple[Message, ...]
    kind: Literal["word", "text", "reasoning"] = "word"
    max_tokens: int = SHORT_REPLY
    temperature: float = 1.0
    draw: str = ""

    @property
    def question(self) -> str:
        """The text of the last message."""
        return self.messages[-1][1]


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said. `finish` is "stop", "length" (cut off) or "refused"; `tokens` is empty without logprobs."""

    text: str
    finish: str = "stop"
    thinking: str = ""
    tokens: Sequence[Token] = ()

    def __post_init__(self) -> None:
        for part in ("text", "thinking"):  # client libraries give None for an empty reply
            if (value := getattr(self, part)) is None:
                object.__setattr__(self, part, "")
            elif not isinstance(value, str):
                raise InputError(f"A Reply's {part} is {value!r:.60}; give the model's words as a string.")


class Receiver(Protocol):
    """The questioner's side of a batch. Both methods may be called from any thread, and raise to end the batch."""

    def spend(self) -> None:
        """Count a call that is about to be made."""

    def deliver(self, index: int, reply: Reply) -> None:
        """Take the reply to request number `index`."""


@runtime_checkable
class Model(Protocol):
    """A source of replies. `name` is shown to people; stored replies are filed under `identity`."""

    name: str
    identity: str

    def answer(self, requests: Sequence[Request], receiver: Receiver) -> None:
        """Deliver one reply to each request, in any order, as soon as it exists."""


def without_system_role(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Move the system text into the first question, for models that know only two speakers."""
    if messages[0][0] != "system":
        return tuple(messages)
    (_, instruction), (role, first), *rest = messages
    return ((role, f"{instruction}\n\n{first}"), *rest)
