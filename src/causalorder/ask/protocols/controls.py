"""Control questions: pairs whose direction is beyond dispute, to catch a model that cannot do the task."""

from typing import Any

from causalorder.ask.protocols.direct import Questions, ask_in_wordings
from causalorder.ask.session import Session
from causalorder.errors import ModelError
from causalorder.runtime.audience import phrase

PASS_MARK = 0.75  # guessing reaches this about once in a hundred runs
_VOTES = 6  # only each pair's direction is needed, not its score

# Cause, then effect. Model-written, and apart from both the worked examples and the graphs that measure accuracy.
CONTROL_PAIRS = (
    # medicine
    ("a snake bite", "venom poisoning"),
    ("measles infection", "a skin rash"),
    ("vitamin C deficiency", "scurvy"),
    ("sun exposure", "sunburn"),
    ("general anaesthesia", "unconsciousness"),
    ("eating spoiled meat", "vomiting"),
    # earth and space
    ("a volcanic eruption", "an ash cloud"),
    ("lightning", "thunder"),
    ("the moon's gravity", "ocean tides"),
    ("heavy snowfall", "school closures"),
    # physics and engineering
    ("friction", "brake wear"),
    ("a power cut", "a dark room"),
    ("a nail in a tyre", "a flat tyre"),
    ("salt water", "rust"),
    # biology and farming
    ("a locust swarm", "crop damage"),
    ("pollination", "fruit set"),
    ("overfishing", "declining fish stocks"),
    ("an oil spill", "dead seabirds"),
    # society and economy
    ("a factory closure", "job losses"),
    ("a pilots' strike", "cancelled flights"),
    ("illegal parking", "a parking fine"),
    ("a war", "refugee flows"),
    # computing
    ("a software bug", "a program crash"),
    ("a failed hard disk", "lost files"),
)


def ask_controls(session: Session) -> dict[str, Any]:
    """How many control pairs the model scores higher in the true direction. A tie counts half."""
    pairs = [pair for cause, effect in CONTROL_PAIRS for pair in ((cause, effect), (effect, cause))]
    questions = Questions(pairs, {text: text for pair in CONTROL_PAIRS for text in pair}, title="Control questions")
    verdicts = ask_in_wordings(session, questions, votes=_VOTES, reason=False)
    right, missed = 0.0, []
    for cause, effect in CONTROL_PAIRS:
        forward, backward = verdicts[cause, effect].score, verdicts[effect, cause].score
        credit = 0.5 if forward is None or backward is None or forward == backward else float(forward > backward)
        right += credit
        if credit < 1:
            missed.append([cause, effect])
    return {"right": right, "pairs": len(CONTROL_PAIRS), "accuracy": right / len(CONTROL_PAIRS), "missed": missed}


def control_sentence(model: str, controls: dict[str, Any]) -> str:
    """The result, for people."""
    return (
        f"{model} got the direction of {controls['right']:g} of {controls['pairs']} control pairs right "
        f"({controls['accuracy']:.0%}; guessing gives 50%)"
    )


def require_pass(model: str, controls: dict[str, Any]) -> None:
    """Stop the run if the model is below the pass mark."""
    if controls["accuracy"] < PASS_MARK:
        raise ModelError(
            f"{control_sentence(model, controls)}, below the {PASS_MARK:.0%} needed; "
            "choose a stronger model, or go on regardless with "
            f"{phrase(python='controls=False', terminal='--no-controls')}."
        )
