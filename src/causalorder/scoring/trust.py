"""How much to trust the answers, judged from the answers alone.

The sharpness is ``STRENGTH * coherence / (variables * span)``.

- A model misjudges a *variable* more than a pair, and repeats the slip in each of that variable's pairs. They are one
  piece of evidence and not many, hence the division by the number of variables.
- `span` makes units irrelevant. For votes it is the range of the scores, since a small margin is then mostly sampling
  noise. Probabilities have none, so theirs is the largest margin, and a timid model is read on its own scale.
- `coherence` is 1 when the answers are transitive, and falls towards 0 as they cycle as often as coin flips would.
"""

import numpy as np

from causalorder.numerics.arrays import Floats

STRENGTH = 45.0  # chosen on gpt-4.1-nano's recorded answers
_MOST_VOTES = 100
"""Nobody samples more replies for a pair, and finer fractions are met by chance."""
_LEAST_SPAN = 0.25
"""Keeps a model that says about the same to everything from being stretched into certainty."""
_LEAST_COHERENCE = 0.05
"""Even answers that cycle like coin flips break ties."""
_PRIOR_TRIANGLES = 30
"""Transitive triangles that are imagined beside the real ones, since a few cycles prove little."""


def sharpness(values: Floats, margins: Floats) -> float:
    """The log weight of an order for each unit of score. `values` are the scores, NaN where a pair was not asked."""
    asked = values[~np.isnan(values) & ~np.eye(len(values), dtype=bool)]
    span = float(np.ptp(asked) if len(asked) and _are_votes(asked) else margins.max())
    return STRENGTH * _coherence(margins) / (len(values) * max(span, _LEAST_SPAN))


def weight_beside_data(margins: Floats) -> float:
    """Less for scores that no ranking explains. One explains a share of 2 / size of random margins' squares."""
    size, squares = len(margins), np.vdot(margins, margins)
    if squares == 0:
        return 0.0
    explained = 2 * (margins.sum(axis=1) ** 2).sum() / size / squares
    coherence = 1.0 if size == 2 else (explained - 2 / size) / (1 - 2 / size)
    return float(min(2, 40 / size) * np.clip(2 * coherence, 0.25, 1))


def typical(margins: Floats) -> float:
    """The mean size of the margins that are neither tied nor settled; 1 when there are none."""
    sizes = margins[(margins > 0) & np.isfinite(margins)]
    return float(sizes.mean()) if len(sizes) else 1.0


def _are_votes(scores: Floats) -> bool:
    """Whether the scores are whole numbers, or shares of one number of votes."""
    distinct = np.unique(scores)[:_MOST_VOTES]
    counts = distinct * np.arange(1, _MOST_VOTES + 1)[:, None]
    return bool((np.abs(counts - counts.round()) < 1e-6).all(axis=1).any())


def _coherence(margins: Floats) -> float:
    """Given a -> b -> c, how much more the answers favour a -> c than c -> a."""
    arcs = np.maximum(margins, 0) / typical(margins)
    two_steps = arcs @ arcs
    cyclic, transitive = float((two_steps * arcs.T).sum()), float((two_steps * arcs).sum())
    return max(_LEAST_COHERENCE, 1 - cyclic / (transitive + _PRIOR_TRIANGLES))
