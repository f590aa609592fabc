"""How far to trust the answers: the one rule, for plausible orders and for the search beside data.

The sharpness, an order's log weight for each unit of score, is ``STRENGTH * coherence * agreement / (span * k^(1/3))``.

- `span` is the largest score, which makes units irrelevant. A small margin on that scale is doubt, and counts as such.
- `k` is the number of decisive answers that a variable has. A model misjudges a *variable* more than a pair, and
  repeats the slip in each of its pairs, so more of them count for less each.
- `coherence` is 1 when the answers are transitive, and falls towards 0 as they cycle as often as coin flips would.
- `agreement` is 1 unless some answers are on pairs that knowledge settles, which then test the model.

Margins enter by their squares or cubes, so one that is near 0 counts as 0 does, and a variable with none but small
ones is ignored. So neither rounding nor variables that get No both ways move the result.
"""

import math
from typing import NamedTuple

import numpy as np

from causalorder.numerics.arrays import Flags, Floats

STRENGTH = 14.5
"""Chosen on gpt-4.1-nano's recorded answers, and on simulated ones for real cohorts."""
_IN_DISPUTE = 2.0
"""The log odds of a typical answer when data speak against some: models reverse about one true edge in eight."""
_STEEPNESS = 4
"""Beside data those odds fall this much faster with doubt, so that answers at random buy no false edges."""
_MOST_DECISIVE = 20
"""A variable's further answers are on pairs too far apart in the order to bear on its place."""
_STRAY = (0.25, 0.45)
"""Shares of the largest margin. A variable with none above the first is ignored, and from the second counts whole."""
_LEAST_SPAN = 0.25
"""Keeps a model that says No to everything from being stretched into certainty."""
_LEAST_TRUST = 0.05
"""Even answers that cycle like coin flips, or go against what is known, break ties."""
_PRIOR_TRIANGLES = 4
"""Transitive triangles of decisive answers that are imagined beside the real ones, since a few cycles prove little."""
_PRIOR_PAIRS, _USUALLY_RIGHT = 10, 0.88
"""Settled pairs that are imagined beside the real ones, and the share of them that a model gets right."""
_MOST_AGREEMENT = 1.5
"""What is known is easier than what is asked, so getting it right earns only so much."""


class Trust(NamedTuple):
    """Log weights for each unit of score.

    Attributes:
        sharpness: Of the answers as they stand.
        in_dispute: Where data speak against them. It is never higher.
    """

    sharpness: float
    in_dispute: float

    @classmethod
    def of(cls, values: Floats, margins: Floats, known: Flags) -> Trust:
        """`values` are the scores, NaN where a pair was not asked. `known` is True where row precedes column."""
        asked = values[~np.isnan(values) & ~np.eye(len(values), dtype=bool)]
        span = max(float(np.ptp(np.append(asked, 0))), _LEAST_SPAN)
        part = _involvement(margins)
        margins = margins * part * part[:, None]
        unit = _decisive_size(margins)
        scaled = margins / unit
        decisive = (scaled**2).sum(axis=1)
        k = np.clip(decisive @ decisive / decisive.sum(), 1, _MOST_DECISIVE) if margins.any() else 1.0
        credit = max(_coherence(scaled) * _agreement(scaled[known]), _LEAST_TRUST)
        sharpness = float(STRENGTH * credit / (span * np.cbrt(k)))
        return cls(sharpness, min(sharpness, _IN_DISPUTE * max(min(credit, 1) ** _STEEPNESS, _LEAST_TRUST) / unit))


def _involvement(margins: Floats) -> Floats:
    """From 0 for a variable that has only stray votes, to 1 for one that has a real answer."""
    strongest = np.abs(margins).max(axis=1)
    return np.interp(strongest, np.multiply(_STRAY, strongest.max() or 1.0), (0, 1))


def _decisive_size(margins: Floats) -> float:
    """The size of a decisive margin: their mean, each weighted by its square."""
    if not (largest := float(margins.max())):
        return 1.0
    sizes = np.abs(margins) / largest
    return largest * float((sizes**3).sum() / (sizes**2).sum())


def _coherence(margins: Floats) -> float:
    """Given a -> b -> c, how much more the answers favour a -> c than c -> a."""
    arcs = np.maximum(margins, 0)
    two_steps = arcs @ arcs
    cyclic, transitive = float((two_steps * arcs.T).sum()), float((two_steps * arcs).sum())
    return max(1 - cyclic / (transitive + _PRIOR_TRIANGLES), 0.0)


def _agreement(margins: Floats) -> float:
    """The log odds that an answer is right, given these on settled pairs, over the usual log odds."""
    right, wrong = (float((np.maximum(side, 0) ** 2).sum()) for side in (margins, -margins))
    odds = (right + _PRIOR_PAIRS * _USUALLY_RIGHT) / (wrong + _PRIOR_PAIRS * (1 - _USUALLY_RIGHT))
    return min(max(math.log(odds) / math.log(_USUALLY_RIGHT / (1 - _USUALLY_RIGHT)), 0.0), _MOST_AGREEMENT)
