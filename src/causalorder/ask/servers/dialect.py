"""What one served model accepts. It is learnt from the server's objections and replies, never from the name."""

import re
from dataclasses import dataclass, replace
from typing import Any

from causalorder.ask.calls import THINKING_ROOM, Reply, Request, without_system_role
from causalorder.ask.reading import has_thinking, visible_text

_LEAST_ROOM = 1024  # with less, a reasoning model cannot finish, so the fault lies elsewhere
_TOO_LONG = re.compile(r"context|too large|too long|at most|maximum")
_ABOUT_THINKING = re.compile(r"reasoning|think")
_NO_SYSTEM_ROLE = re.compile(r"system|developer instruction|roles must alternate")


@dataclass(frozen=True)
class Dialect:
    """The fields to send. The defaults are the most portable request that can bring back probabilities.

    Attributes:
        length_field: The name of the limit on a reply's length.
        alternatives: How many tokens to ask logprobs for; 0 if the model refuses logprobs.
        temperature: Whether a temperature is accepted.
        system_role: Whether a system message is accepted.
        thinking_off: True to send ``reasoning_effort: "none"``, False if that was no use, None if never tried.
        room: Extra tokens for a model that thinks before it answers.
        probabilities: Whether logprobs really came back; None before the first answer.
        guessed: Whether it rests on an objection that named no field. Such a dialect lasts for one run.
    """

    length_field: str = "max_tokens"
    alternatives: int = 5
    temperature: bool = True
    system_role: bool = True
    thinking_off: bool | None = None
    room: int = 0
    probabilities: bool | None = None
    guessed: bool = False

    def body(self, model: str, request: Request) -> dict[str, Any]:
        """The JSON to send."""
        messages = request.messages if self.system_role else without_system_role(request.messages)
        switched_off = self._switches_off(request)
        body: dict[str, Any] = {
            "model": model,
            "messages": [{"role": role, "content": text} for role, text in messages],
            self.length_field: request.max_tokens + (0 if switched_off else self.room),
        }
        wants_logprobs = self.alternatives and request.kind == "word"
        if self.temperature:
            # The text decides where logprobs are read, so a sampled one would make the probability random too.
            # Repeats are votes, and thinking without chance tends to go round in circles.
            likeliest = wants_logprobs and self.probabilities is not False and not request.draw
            body["temperature"] = 0.0 if likeliest and (switched_off or not self.room) else request.temperature
        if wants_logprobs:
            body |= {"logprobs": True, "top_logprobs": self.alternatives}
        if switched_off:
            body["reasoning_effort"] = "none"
        return body

    def after_objection(self, objection: str, request: Request) -> Dialect | None:
        """The next dialect to try after a request was rejected with this text, or None if no field is to blame."""
        sent = self.body("", request)
        if "max_tokens" in sent and "max_tokens" in objection and not _TOO_LONG.search(objection):
            return replace(self, length_field="max_completion_tokens")
        if "logprobs" in sent and "logprob" in objection:
            if self.thinking_off is None and "unknown name" not in objection:  # some give them only without thinking
                return replace(self, thinking_off=True)
            return replace(self, alternatives=0, thinking_off=None if self.thinking_off else self.thinking_off)
        if "temperature" in sent and "temperature" in objection:
            return replace(self, temperature=False)
        if "reasoning_effort" in sent:
            return replace(self, thinking_off=False, guessed=self.guessed or not _ABOUT_THINKING.search(objection))
        if self.system_role and request.messages[0][0] == "system" and _NO_SYSTEM_ROLE.search(objection):
            return replace(self, system_role=False)
        if self.room > _LEAST_ROOM and _TOO_LONG.search(objection):
            return replace(self, room=self.room // 2)
        if "logprobs" in sent and self.probabilities is None:
            # A stray error passes on a second try. A strict gateway that does not say what it dislikes objects again.
            return replace(self, alternatives=0) if self.guessed else replace(self, guessed=True)
        return None

    def after_reply(self, reply: Reply, request: Request) -> Dialect | None:
        """The next dialect to try if thinking used up the reply's length, or None if the reply stands."""
        if reply.finish != "length" or (visible_text(reply) and not has_thinking(reply)):
            return None
        if self._switches_off(request):
            return None if self.probabilities is not None else replace(self, thinking_off=False)
        if self.thinking_off is None and request.kind != "reasoning" and self.probabilities is None:
            return replace(self, thinking_off=True)
        return None if self.room else replace(self, room=THINKING_ROOM)

    def _switches_off(self, request: Request) -> bool:
        return bool(self.thinking_off) and request.kind != "reasoning"
