"""A dry run: the real protocol, played against the store and stand-in replies, to count what would be spent."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from causalorder.ask.calls import Reply, Request
from causalorder.ask.session import Reader, Session

_BYTES_A_TOKEN = 4  # the usual rule of thumb for English
_TOKENS_A_MESSAGE = 4  # a chat template's marks around each message


@dataclass(frozen=True)
class Cost:
    """Calls, estimated prompt tokens, and the most tokens that the visible replies can have."""

    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.calls + other.calls, self.prompt_tokens + other.prompt_tokens, self.reply_tokens + other.reply_tokens
        )

    def __str__(self) -> str:
        return (
            f"{self.calls:,} calls, with about {self.prompt_tokens:,} prompt tokens "
            f"and at most {self.reply_tokens:,} reply tokens"
        )


@dataclass(frozen=True)
class AskingPlan:
    """What `ask_pairs` would spend. `most` exceeds `cost` while it is unknown whether a server gives logprobs."""

    pairs: int
    settled: int
    stored: int
    cost: Cost
    most: Cost

    def summary(self) -> list[str]:
        """The plan in sentences."""
        lines = [
            f"Dry run: {self.pairs:,} ordered pairs to score, {self.settled:,} settled by knowledge, "
            f"{self.stored:,} replies already stored.",
            f"To ask: {self.cost}." if self.cost.calls else "Nothing is left to ask.",
        ]
        if self.most != self.cost:
            lines.append(f"If the server gives no logprobs, votes are sampled: {self.most}.")
        if self.cost.calls:
            lines.append("Retries and a reasoning model's hidden thinking come on top.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        """The plan as JSON values."""
        counts = {"pairs": self.pairs, "settled": self.settled, "stored": self.stored}
        return {**counts, **asdict(self.cost), "without_logprobs": asdict(self.most)}

    def __repr__(self) -> str:
        return "\n".join(self.summary())


class DryRunSession(Session):
    """A session that calls nobody and adds up its `cost`. `stand_in` takes the place of each missing reply."""

    cost = Cost()
    stand_in = Reply("Yes")

    def _fetch(
        self, missing: dict[bytes, Request], description: str, read: Reader | None, total: int
    ) -> dict[bytes, Reply]:
        requests = list(missing.values())
        self.cost += Cost(len(requests), _prompt_tokens(requests), sum(request.max_tokens for request in requests))
        return {key: self.stand_in if request.kind == "word" else Reply("Yes") for key, request in missing.items()}

    def _check(self, replies: dict[bytes, Reply], read: Reader) -> None:
        """Stand-ins are not judged."""


def _prompt_tokens(requests: Sequence[Request]) -> int:
    sizes = [len(text.encode()) for request in requests for _, text in request.messages]
    return sum(sizes) // _BYTES_A_TOKEN + _TOKENS_A_MESSAGE * len(sizes)
