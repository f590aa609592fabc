"""The sentence for each check, found by its code."""

from collections.abc import Callable

from causalorder.report.wording import circuits, effect_checks, effects, graphs
from causalorder.runtime.check import Check

SENTENCES: dict[str, Callable[[Check], str]] = {**effect_checks.SENTENCES, **graphs.SENTENCES, **circuits.SENTENCES}


def sentence(check: Check) -> str:
    """What the check found. One that belongs to an answer beside the headline says which."""
    text = SENTENCES[check.code](check)
    if "answer" in check.about:
        return f"On the answer over {effects.over(check.about['answer'])}: {text[0].lower()}{text[1:]}"
    return text
