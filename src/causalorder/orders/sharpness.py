"""How much to trust the answers, judged from the answers alone.

The sharpness is ``STRENGTH * coherence / (variables * span)``.

- A model misjudges a *variable* more than a pair, and repeats the slip in each of that variable's pairs. They are one
  piece of evidence and not many, hence the division by the number of variables.
- `span` makes units irrelevant. For votes it is the range of the scores, since a small margin is then mostly sampling
  noise. Probabilities have none, so theirs is the largest margin, and a timid model is read on its own scale.
- `coherence` is 1 when the answers are transitive, and falls towards 0 as they cycle as often as coin flips would.

`STRENGTH` was chosen on gpt-4.1-nano's recorded answers.
"""

import numpy as np

from causalorder.knowledge import Knowledge
from causalorder.orders.margins import Matrix, Problem, Scores, typical

STRENGTH = 45.0
_MOST_VOTES = 100
_LEAST_SPAN = 0.25
_LEAST_COHERENCE = 0.05
_PRIOR_TRIANGLES = 30


def default_sharpness(scores: Scores, knowledge: Knowledge | None = None) -> float:
    """The sharpness that `plausible_orders` uses unless it is given one."""
    return sharpness_of(Problem.of(scores, knowledge))


def sharpness_of(problem: Problem) -> float:
    """`default_sharpness` for checked input."""
    n, values = len(problem.names), problem.scores.values
    asked = values[~np.isnan(values) & ~np.eye(n, dtype=bool)]
    span = float(np.ptp(asked) if len(asked) and _are_votes(asked) else problem.answers.max())
    # The floor keeps a model that says about the same to everything from being stretched into certainty.
    return STRENGTH * _coherence(problem.answers) / (n * max(span, _LEAST_SPAN))


def _are_votes(scores: Matrix) -> bool:
    """Whether the scores are whole numbers, or shares of one number of votes."""
    distinct = np.unique(scores)[:_MOST_VOTES]
    counts = distinct * np.arange(1, _MOST_VOTES + 1)[:, None]
    return bool((np.abs(counts - counts.round()) < 1e-6).all(axis=1).any())


def _coherence(margins: Matrix) -> float:
    """Given a -> b -> c, how much more the answers favour a -> c than c -> a. A few triangles prove little."""
    arcs = np.maximum(margins, 0) / typical(margins)
    two_steps = arcs @ arcs
    cyclic, transitive = float((two_steps * arcs.T).sum()), float((two_steps * arcs).sum())
    return max(_LEAST_COHERENCE, 1 - cyclic / (transitive + _PRIOR_TRIANGLES))
