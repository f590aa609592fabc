"""The ordering problem as the engines see it: a margin for each pair, and what counts as a tie.

The margin of a over b is ``C[a, b] - C[b, a]``. An order's *loss* is the sum of the margins that it goes against, so
the orders that lose least are those that score most. A pair that knowledge settles has an infinite margin.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.answers.knowledge import Knowledge
from causalorder.answers.scores import PairScores
from causalorder.errors import InputError
from causalorder.numerics.bitsets import transitive_closure
from causalorder.runtime.names import require_known
from causalorder.scoring.trust import Trust

type Scores = PairScores | pd.DataFrame
Indices = NDArray[np.int64]
Matrix = NDArray[np.float64]

_ROUNDING = 1e-13  # of a float's sum, for each variable and unit of score
_SATURATED = 1e-10  # a probability this near to 0 or 1 says no more than 0 or 1 does


@dataclass(frozen=True)
class Problem:
    """Scores and knowledge, checked and indexed by sorted name."""

    scores: PairScores
    knowledge: Knowledge
    values: Matrix
    answers: Matrix
    """The margins as answered, whatever the knowledge says."""
    margins: Matrix
    tolerance: float
    """Sums this close differ only by rounding error, and are ties."""

    @classmethod
    def of(cls, scores: Scores, knowledge: Knowledge | None) -> Problem:
        """Check the user's arguments."""
        checked = PairScores.from_frame(scores)
        values, known = checked.settled(knowledge)
        tolerance = _ROUNDING * len(values) * float(np.abs(values).max())
        # Saturated probabilities differ by about the tolerance, where ties would stop being transitive.
        level = np.where(np.abs(values - values.round()) < _SATURATED * np.abs(values).max(), values.round(), values)
        answers = level - level.T
        answers[(np.abs(answers) <= tolerance) | np.isnan(checked.values + checked.values.T)] = 0.0
        margins = fixed(answers, known.precedence(checked.names)) if known else answers
        return cls(checked, known, values, answers, margins, tolerance)

    @property
    def names(self) -> tuple[str, ...]:
        """The variables, sorted."""
        return self.scores.names

    @property
    def trust(self) -> Trust:
        """How far the answers deserve to be trusted."""
        return Trust.of(self.scores.values, self.answers, self.margins == np.inf)

    def given(self, early: int, late: int) -> Problem:
        """With one more pair assumed, unless it is settled. `knowledge` stays what the analyst gave."""
        if np.isinf(self.margins[early, late]):
            return self
        before = self.margins == np.inf
        before[early, late] = True
        return replace(self, margins=fixed(self.answers, transitive_closure(before)))

    def select(self, variables: Indices) -> Problem:
        """Among these variables alone, which are in rising order."""
        scores, cells = self.scores.restricted_to([self.names[v] for v in variables]), np.ix_(variables, variables)
        return replace(
            self, scores=scores, values=self.values[cells], answers=self.answers[cells], margins=self.margins[cells]
        )

    def scaled(self, sharpness: float) -> Matrix:
        """The margins times `sharpness`, with the settled pairs still infinite."""
        return np.where(np.isinf(self.margins), self.margins, sharpness * self.answers)

    def indices(self, names: Sequence[str], role: str = "The variable") -> list[int]:
        """Positions among the sorted names, refusing an unknown one."""
        index = {name: i for i, name in enumerate(self.names)}
        require_known(map(str, names), index, role, "the scores")
        return [index[str(name)] for name in names]

    def whole_order(self, order: Sequence[str]) -> list[int]:
        """`indices`, for names that must list every variable once."""
        indices = self.indices(order, "The order's variable")
        if sorted(indices) != list(range(len(self.names))):
            raise InputError(f"An order must list each of the {len(self.names)} variables exactly once.")
        return indices

    def score(self, order: Sequence[int] | Indices) -> float:
        """The sum of ``C[i, j]`` over i before j."""
        return float(self.values[ahead(order)].sum())


def typical(margins: Matrix) -> float:
    """The mean size of the margins that are neither tied nor settled; 1 when there are none."""
    sizes = margins[(margins > 0) & np.isfinite(margins)]
    return float(sizes.mean()) if len(sizes) else 1.0


def ahead(order: Sequence[int] | Indices) -> NDArray[np.bool_]:
    """True where the order has the row before the column."""
    rank = np.argsort(order)
    return rank[:, None] < rank


def loss(margins: Matrix, order: Sequence[int] | Indices) -> float:
    """The sum of the margins that the order goes against."""
    return float(np.maximum(margins[ahead(order).T], 0).sum())


def fixed(margins: Matrix, before: NDArray[np.bool_]) -> Matrix:
    """The margins with these pairs put beyond dispute."""
    return np.where(before, np.inf, np.where(before.T, -np.inf, margins))


def first_guess(margins: Matrix) -> Indices:
    """An order that respects the knowledge, and otherwise goes by net margin."""
    settled = np.isinf(margins)
    # Knowledge is transitively closed, so a variable has more known predecessors than any of those has.
    return np.lexsort((-np.where(settled, 0, margins).sum(axis=1), (settled & (margins < 0)).sum(axis=1)))
