"""What the skeleton search needs from a test of conditional independence."""

import sys

import numpy as np
from numpy.typing import NDArray

Questions = NDArray[np.int32]
"""One row ``x, y, *given`` for each test, as positions in the sorted names. Neighbouring rows often share `given`."""


class IndependenceTest:
    """Answers batches of questions about one table.

    Attributes:
        name: As `PC(test=...)` spells it.
        deepest: The largest conditioning set that the rows can support.
        first_batch: A number of questions that is surely answered in a moment.
    """

    name: str
    deepest = sys.maxsize
    first_batch = 1

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """For each question, a number that rises with the p-value, or NaN if the test cannot be computed."""
        raise NotImplementedError

    def p_values(self, scores: NDArray[np.float64], size: int) -> NDArray[np.float64]:
        """The p-values of `scores` from conditioning sets of this size. Only each pair's best score gets here."""
        return scores
