"""The options of `ask_pairs`, checked once."""

from dataclasses import dataclass
from os import PathLike

from causalorder.errors import InputError
from causalorder.runtime.arguments import checked_number, checked_whole
from causalorder.runtime.names import require_known

PROTOCOLS = ("default", "paper", "triplets")
_WHOLE_NUMBERS = {"votes": (1, 1000), "concurrency": (1, 1024), "max_calls": (0, 10**12), "seed": (0, 2**64)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to ask.

    Attributes:
        protocol: "default", "paper" (rephrasings and sampled votes) or "triplets".
        reason: Have the model think first and then answer.
        documents: A folder of text, Markdown or PDF files from which passages are sent with each question.
        controls: Ask the control questions first, and stop if the model fails them.
        votes: Sampled replies per ordered pair where there are no probabilities: 20, or one per wording with `reason`.
        temperature: For sampled replies: 1, but 0.1 in the paper's protocol and 0 for triplets.
        seed: Another seed draws fresh votes.
        base_url: The address of a compatible server.
        api_key_env: The name of the environment variable that holds its key.
        concurrency: The most calls in flight: 64, or 8 for Ollama.
        timeout: Seconds to wait for one reply.
        device: Where an in-process model runs: "auto", "cpu", "cuda" or "mps".
        precision: "auto" is int8 for the embedded model on an x86 processor, otherwise float32 on a processor and
            the model's own on a GPU. Or "float32" or "int8".
        store: The answer store's file; True or None for the default one, False to keep nothing.
        offline: Use only stored replies.
        max_calls: Stop rather than make more calls than this.
    """

    protocol: str = "default"
    reason: bool = False
    documents: str | PathLike[str] | None = None
    controls: bool = True
    votes: int | None = None
    temperature: float | None = None
    seed: int = 0
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int | None = None
    timeout: float = 600.0
    device: str = "auto"
    precision: str = "auto"
    store: str | PathLike[str] | bool | None = None
    offline: bool = False
    max_calls: int | None = None

    def __post_init__(self) -> None:
        require_known([self.protocol], PROTOCOLS, "The protocol", "this package")
        require_known([self.precision], ("auto", "float32", "int8"), "The precision", "this package")
        for name, (least, most) in _WHOLE_NUMBERS.items():
            if getattr(self, name) is not None:
                checked_whole(name, getattr(self, name), least, most)
        if self.temperature is not None:
            checked_number("temperature", self.temperature, 0, 2)
        checked_number("timeout", self.timeout, 0, 86_400, inclusive=False)
        if self.protocol != "default" and (self.reason or self.documents is not None):
            raise InputError(
                f"The protocol {self.protocol!r} has its own prompts, without reasoning or documents to choose; "
                "use the default protocol with those options."
            )
        if self.offline and self.store is False:
            raise InputError("An offline run replays a store, and store is False; name a store.")

    def temperature_or(self, default: float) -> float:
        """The chosen temperature, or the protocol's own."""
        return default if self.temperature is None else float(self.temperature)
