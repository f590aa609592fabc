"""What to check next: the pairs whose direction moves the estimate most.

The adjustment set changes only when a variable crosses the treatment, so only the treatment's pairs are asked about.
They are ranked by the variance of the estimate that an answer would remove.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from causalorder.effects.adjustment import AdjustmentSets
from causalorder.effects.fitted import FittedSets
from causalorder.effects.mixture import Estimates
from causalorder.runtime.display import words

MOST_QUESTIONS = 3
"""An answer changes the ranking of the rest, so a longer list would be stale."""
_WORTH_ASKING = 0.02
"""The least share of the estimate's whole variance that a question must account for: 1% of the interval."""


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
        from causalorder.io.knowledge import knowledge_line

        return knowledge_line(self.early, self.late)

    def __str__(self) -> str:
        return words("answer", self)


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
        return words("question", self)


def next_questions(
    source: AdjustmentSets, sets: FittedSets, estimates: Estimates, contrasts: tuple[str, ...]
) -> tuple[Question, ...]:
    """The few questions worth asking, the most useful first."""
    # Orders with the outcome first stand as one more set, of which each variable is a member in part.
    rows, weights, defined = sets.source_rows, sets.source_weights, estimates.defined
    first_with_no_effect = source.first_with_no_effect / (source.no_effect or 1.0)
    rows, weights = np.append(rows, np.argmax(sets.no_effect)), np.append(weights, source.no_effect)
    weights = weights * defined[rows]
    weights /= weights.sum()
    values = np.where(defined[:, None], estimates.values, 0.0)[rows]
    deviations = (values - weights @ values).T
    doubt = deviations**2 @ weights
    noise = weights @ np.where(defined[:, None], estimates.errors, 0.0)[rows] ** 2
    moments = np.vstack([weights, deviations * weights])
    before, *pulls = np.einsum("cs,sv->cv", moments[:, :-1], source.members) + moments[:, -1:] * first_with_no_effect
    balance = before * (1 - before)
    explained = np.square(pulls) / np.where(balance > 1e-9, balance, np.inf)
    gains = explained / np.maximum(doubt + noise, 1e-300)[:, None]
    questions = []
    for v in np.argsort(-gains.max(axis=0).round(12), kind="stable")[:MOST_QUESTIONS]:
        column = int(gains[:, v].argmax())
        if gains[column, v] < _WORTH_ASKING:
            break
        name, answers = source.names[v], []
        first = np.append(source.members[:, v], first_with_no_effect[v])
        for early, late, side in ((name, source.treatment, first), (source.treatment, name, 1 - first)):
            kept = np.bincount(rows, weights * side, len(sets.weights)).astype(np.float64)
            answers.append(Answer(early, late, float(kept.sum()), *estimates.mixed(column, kept)))
        explains = min(1.0, float(explained[column, v] / doubt[column]))
        questions.append(Question(name, source.treatment, contrasts[column], explains, *answers))
    return tuple(questions)
