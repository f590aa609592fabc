"""The answers' local score: what a variable loses by having a set of others before it.

The margin of a over b is ``C[a, b] - C[b, a]``. An order's score is a constant less the margins that it goes against,
and each of those belongs to the later variable of its pair. Sets are integers, with variable v as bit v.
"""

import numpy as np

from causalorder.numerics.arrays import Floats, Indices
from causalorder.numerics.subsets import subset_sums


class AnswerScore:
    """Tabulated for the low and the high bits apart, so n variables take 2 * 2^(n/2) entries each."""

    def __init__(self, margins: Floats) -> None:
        self._half = len(margins) // 2
        lost = -np.maximum(margins, 0)
        self._low, self._high = subset_sums(lost[:, : self._half]), subset_sums(lost[:, self._half :])

    def local(self, predecessors: Indices) -> Floats:
        """The score of each variable (rows) after each of these sets (columns). None is above 0."""
        low, high = predecessors & ((1 << self._half) - 1), predecessors >> self._half
        return self._low.take(low, axis=1) + self._high.take(high, axis=1)

    def of_every_set(self, variable: int) -> Floats:
        """One variable's score after each set in turn."""
        return np.add.outer(self._high[variable], self._low[variable]).ravel()
