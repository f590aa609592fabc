"""Making sense of a chat completions response: a reply, a reason to wait, or a reason to stop."""

import json
import math
import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from causalorder.ask.calls import SHORT_REPLY, Reply, Token
from causalorder.ask.servers.endpoint import Response

_SPENT = re.compile(
    r"insufficient_quota|credit_balance|credit balance|spend_limit|usage_limit_exceeded|billing_not_active"
    r"|insufficient credits"
)
_DAILY = re.compile(r"per ?day|daily (?:quota|limit)")
_FILTERED = re.compile(r"content_filter|responsibleaipolicyviolation|content_policy|moderation|flagged")
_BAD_KEY = re.compile(r"api[ _]key[ _](?:not valid|invalid)|invalid[ _]api[ _]key|valid api key")
_NO_MODEL = re.compile(r"model_not_found|not a valid model|unknown model|invalid model")


@dataclass(frozen=True)
class Fault:
    """Why there is no reply.

    "limit" and "outage" pass with time. "rejected" may pass with another request. The other kinds are final.
    """

    kind: Literal["limit", "outage", "rejected", "credit", "key", "missing", "moved", "untrusted"]
    status: int
    message: str
    details: str = ""
    wait: float | None = None


def understood(response: Response) -> Reply | Fault:
    """The reply in a response, or the fault. An error is never taken for a reply, even under status 200."""
    body, status = response.body, response.status
    if isinstance(body, list) and body:  # Gemini wraps its errors in a list
        body = body[0]
    error = (body.get("error") or body.get("detail")) if isinstance(body, dict) else None
    if status == 200 and not error:
        try:
            choice = body["choices"][0]
            if not choice.get("error") and choice.get("finish_reason") != "error":
                return _reply(choice)
            error = choice.get("error") or "the provider failed while it wrote"
        except KeyError, IndexError, TypeError, AttributeError, ValueError:
            return Fault("outage", status, "its reply is not a chat completion")
    if status == 200:  # OpenRouter reports a failure during generation this way
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and code >= 400 else 502
    return _fault(status, error or body, _wait(response))


def _fault(status: int, error: Any, wait: float | None) -> Reply | Fault:
    details = (error if isinstance(error, str) else json.dumps(error))[:5000].lower()
    said = error.get("message", error) if isinstance(error, dict) else error
    message = " ".join(str(said)[:300].split()).rstrip(".") or "no reason given"
    if status in (400, 403) and _FILTERED.search(details):
        return Reply(message, "refused")
    if status == 400 and "could not finish the message" in details:
        return Reply("", "length")
    kind: Any = "rejected"
    used_up = wait is None and (status == 402 or (status == 429 and _DAILY.search(details)))
    if used_up or (400 <= status < 500 and _SPENT.search(details)):
        kind = "credit"
    elif status in (402, 429):
        kind = "limit"
    elif status in (401, 403) or (status == 400 and _BAD_KEY.search(details)):
        kind = "key"
    elif status in (404, 405) or (status == 400 and _NO_MODEL.search(details)):
        kind = "missing"
    elif status == 0 and "certificate" in details:
        kind = "untrusted"
    elif status in (0, 408, 409) or (status >= 500 and status != 501):
        kind = "outage"
    elif 300 <= status < 400:
        kind = "moved"
    return Fault(kind, status, message, details, wait)


def _wait(response: Response) -> float | None:
    hint = response.headers.get("retry-after", "")
    try:
        seconds = float(response.headers.get("retry-after-ms") or "nan") / 1000
        if math.isnan(seconds):
            is_date = hint[:1].isalpha()
            seconds = parsedate_to_datetime(hint).timestamp() - time.time() if is_date else float(hint)
    except ValueError:
        return None
    return max(seconds, 0.0)


def _reply(choice: dict[str, Any]) -> Reply:
    finish = str(choice.get("finish_reason") or "stop")
    if finish.startswith("content_filter"):
        return Reply(finish, "refused")
    message = choice["message"]
    if refusal := message.get("refusal"):
        return Reply(_text(refusal), "refused")
    thinking = message.get("reasoning") or message.get("reasoning_content") or message.get("thinking")
    entries = (choice.get("logprobs") or {}).get("content") or []
    ends = entries[:SHORT_REPLY] + entries[SHORT_REPLY:][-SHORT_REPLY:]  # the answer is at one end of a long reply
    tokens = [_token(entry) for entry in ends if entry.get("top_logprobs")]
    return Reply(_text(message.get("content")), "length" if finish == "length" else "stop", _text(thinking), tokens)


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    return str(content or "").encode(errors="replace").decode()


def _token(entry: dict[str, Any]) -> Token:
    options: dict[str, float] = {}
    for option in entry["top_logprobs"]:
        if option["logprob"] is not None and math.isfinite(option["logprob"]):
            options.setdefault(str(option["token"]), float(option["logprob"]))
    return str(entry["token"]), options
