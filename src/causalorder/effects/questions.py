"""What to check next: the pairs whose direction moves the estimate most.

The adjustment set changes only when a variable crosses the treatment, so only the treatment's pairs are asked about.
They are ranked by the variance of the estimate that an answer would remove.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from causalorder.effects.fitting import FittedSets
from causalorder.effects.mixture import Estimates
from causalorder.effects.predecessors import Predecessors
from causalorder.effects.wording import figure, percent

MOST_QUESTIONS = 3
_WORTH_ASKING = 0.02
"""The least share of the estimate's whole variance that a question must account for."""


@dataclass(frozen=True)
class Answer:
    """One direction of a pair: its weight now, and the effect if the analyst confirms it."""

    early: str
    late: str
    share: float
    estimate: float
    low: float
    high: float

    @property
    def line(self) -> str:
        """The line to add to the knowledge file."""
        from causalorder.io import knowledge_line

        return knowledge_line(self.early, self.late)

    def __str__(self) -> str:
        shown = "no effect" if self.low == self.high in (0, 1) else figure(self.estimate, self.low, self.high)
        return f"If {self.early} comes before {self.late} ({percent(self.share)} of the weight): {shown}"


@dataclass(frozen=True)
class Question:
    """Does `variable` come before the treatment or after it?

    Attributes:
        contrast: The contrast that the answer moves most, which the figures are for.
        explains: The share of the order's doubt, as variance, that an answer would remove.
    """

    variable: str
    treatment: str
    contrast: str
    explains: float
    before: Answer
    after: Answer

    def to_dict(self) -> dict[str, Any]:
        """The question as JSON values."""
        answers = [asdict(answer) | {"knowledge_line": answer.line} for answer in (self.before, self.after)]
        pair = [self.variable, self.treatment]
        return {"pair": pair, "contrast": self.contrast, "explains": self.explains, "answers": answers}

    def __str__(self) -> str:
        return (
            f"Does {self.variable} come before or after {self.treatment}? "
            f"That settles {percent(self.explains)} of the doubt about the order."
        )


def next_questions(
    source: Predecessors, sets: FittedSets, estimates: Estimates, contrasts: tuple[str, ...]
) -> tuple[Question, ...]:
    """The few questions worth asking, the most useful first."""
    rows, defined = sets.source_rows, estimates.defined
    weights = sets.source_weights * defined[rows]
    weights /= weights.sum()
    values = np.where(defined[:, None], estimates.values, 0.0)[rows]
    deviations = (values - weights @ values).T
    doubt = deviations**2 @ weights
    noise = weights @ np.where(defined[:, None], estimates.errors, 0.0)[rows] ** 2
    before, *pulls = np.einsum("cs,sv->cv", np.vstack([weights, deviations * weights]), source.members)
    balance = before * (1 - before)
    explained = np.square(pulls) / np.where(balance > 1e-9, balance, np.inf)
    gains = explained / np.maximum(doubt + noise, 1e-300)[:, None]
    questions = []
    for v in np.argsort(-gains.max(axis=0).round(12), kind="stable")[:MOST_QUESTIONS]:
        column = int(gains[:, v].argmax())
        if gains[column, v] < _WORTH_ASKING:
            break
        name, answers = source.names[v], []
        for early, late, side in ((name, source.treatment, True), (source.treatment, name, False)):
            kept = np.bincount(rows, weights * (source.members[:, v] == side), len(sets.weights)).astype(np.float64)
            answers.append(Answer(early, late, float(kept.sum()), *estimates.mixed(column, kept)))
        explains = min(1.0, float(explained[column, v] / doubt[column]))
        questions.append(Question(name, source.treatment, contrasts[column], explains, *answers))
    return tuple(questions)
