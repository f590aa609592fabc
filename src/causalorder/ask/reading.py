"""Reading Yes or No out of a reply. What cannot be read is None, never a guess."""

import math
import re
from functools import lru_cache

from causalorder.ask.calls import Reply

_WORDS = {"yes": True, "no": False}
_MARKS = " \t\r\n*_`\"'“”‘’([{<#>:.,!)]}▁Ġ"  # noqa: RUF001
_LEAST_MASS = 0.5  # with less on Yes and No together, the model is saying something else

_OTHER_YES = "sí|si|sim|sì|oui|ja|да|tak|evet|はい|是的|是|예|네|نعم"
_OTHER_NO = "não|non|nein|nee|nej|нет|nie|hayır|いいえ|不是|否|아니요|لا"  # noqa: RUF001
_ENDS = r"(?=[*_`\"'”)\]]*(?:[ \t]*(?:$|[\n.,;:!(<。，！–—]|-\s)))"  # noqa: RUF001
_ANSWER = (
    r"[\s*_`\"'“#>(\[]*(?:"
    rf"(?P<yes>(?:A[).:][\s*]*)?(?:yes|{_OTHER_YES})|(?-i:A)){_ENDS}"
    rf"|(?P<no>(?:B[).:][\s*]*)?(?:no|{_OTHER_NO})|(?-i:B)){_ENDS}"
    r"|(?P<bare>yes|no)\s+(?:it|they|there|because)\b)"
)
_OPENING = re.compile(_ANSWER, re.IGNORECASE)
_DECLARED = re.compile(rf"(?:answer[\s*]*(?:is[\s*]*:?|:)|<answer>|\\boxed\{{){_ANSWER}", re.IGNORECASE)
_CLOSING = re.compile(rf"(?:\n|[.!?:]\s)(?:(?:so|thus|therefore),?\s)?{_ANSWER}[\s*_`\"'”)\].!]*\Z", re.IGNORECASE)
_BOTH_OPTIONS = re.compile(r"\(A\) Yes\s+\(B\) No", re.IGNORECASE)
_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_THINKING_STARTS = re.compile(r"<think(?:ing)?>|\[THINK\]")


def visible_text(reply: Reply) -> str:
    """The reply without its thinking. An unclosed block of thinking leaves nothing."""
    text = _THINKING_ENDS.split(reply.text)[-1]
    return "" if _THINKING_STARTS.search(text) else text.strip()


def has_thinking(reply: Reply) -> bool:
    """Whether the model thought before it answered."""
    return bool(reply.thinking or _THINKING_ENDS.search(reply.text) or _THINKING_STARTS.search(reply.text))


def vote(reply: Reply, *, reasoned: bool = False) -> bool | None:
    """The final answer in the text of a reply. After reasoning, only a reply that reached its end has one.

    >>> [vote(Reply(text)) for text in ("Yes.", "(A)", "**No**", "No, it is the reverse", "Not known", "No idea")]
    [True, True, False, False, None, None]
    """
    if reply.finish == "refused" or (reasoned and reply.finish == "length"):
        return None
    text = _BOTH_OPTIONS.sub("", visible_text(reply))
    declared = list(_DECLARED.finditer(text))
    closing = _CLOSING.search(text[-80:]) if reply.finish == "stop" else None
    match = closing or (declared[-1] if declared else _OPENING.match(text))
    if match is None or (reply.finish == "length" and match.end() == len(text) and match.start()):
        return None  # a word that the cut may have shortened, as "no" from "not known"
    return _WORDS[match["bare"].lower()] if match["bare"] else match["yes"] is not None


def probability_of_yes(reply: Reply) -> float | None:
    """The probability of Yes against No where the reply has logprobs for its answer, and otherwise its vote."""
    if reply.finish == "refused":
        return None
    worded = (token for token in reply.tokens if token[0].strip(_MARKS))
    word, opening = ("", {}) if has_thinking(reply) else next(worded, ("", {}))
    share = _share_of_yes(opening)
    if share is not None and (reply.finish != "stop" or reply.text.strip(_MARKS) == word.strip(_MARKS)):
        return share
    said = vote(reply)  # a finished reply may take back its first word, or use it otherwise, as in "No idea"
    if said is None:
        return None
    if share is not None and _meaning(word) is said:
        return share
    last = next((options for token, options in reversed(reply.tokens) if _meaning(token) is said), {})
    share = _share_of_yes(last)
    return float(said) if share is None else share


def _share_of_yes(options: dict[str, float]) -> float | None:
    mass = {True: 0.0, False: 0.0, None: 0.0}
    for token, logprob in options.items():
        mass[_meaning(token)] += math.exp(min(logprob, 0.0))
    both = mass[True] + mass[False]
    return mass[True] / both if both >= _LEAST_MASS else None


@lru_cache(maxsize=4096)
def _meaning(token: str) -> bool | None:
    return _WORDS.get(token.strip(_MARKS).lower())
