"""Fisher's z test of a zero partial correlation.

With complete data only the correlation matrix is read: one Cholesky factor for each conditioning set, extended by a
row for each variable that is tested against it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from causalorder.data.table import COLLINEAR, DataTable
from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.discovery.independence.wilks import Regressions
from causalorder.runtime.compiled import kernel


class FisherZ(IndependenceTest):
    """For continuous columns with linear relations. A column of categories is read as its numbers."""

    name = "fisher-z"

    def __init__(self, table: DataTable) -> None:
        self.deepest = table.n_rows - 4
        self.first_batch = 64 if table.missing else 1 << 16
        self._table = table
        self._regressions = Regressions(table, np.zeros_like(table.discrete)) if table.missing else None

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """Minus the squared partial correlation; or the p-value, where each test has its own rows."""
        if self._regressions is None:
            scores = np.empty(len(questions))
            _partial_correlations(np.ascontiguousarray(self._table.correlation), questions, scores)
            return scores
        unexplained, _, _, freedom = self._regressions.compare(questions)
        return _p_values(1 - unexplained, freedom - 2)

    def p_values(self, scores: NDArray[np.float64], size: int) -> NDArray[np.float64]:
        """Two-sided p-values."""
        return scores if self._regressions else _p_values(-scores, np.array(self._table.n_rows - size - 3.0))


def _p_values(squared: NDArray[np.float64], freedom: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(divide="ignore"):
        z = np.arctanh(np.sqrt(np.clip(squared, 0.0, 1.0))) * np.sqrt(np.where(freedom > 0, freedom, np.nan))
    return 2 * ndtr(-z)


@kernel
def _partial_correlations(correlation: NDArray[np.float64], questions: Questions, scores: NDArray[np.float64]) -> None:
    size = questions.shape[1] - 2
    # Rows of the factor: the given variables, then x, then y. A row stays valid while those before it do.
    factor = np.zeros((size + 2, size + 1))
    inverse_pivot = np.zeros(size + 2)
    variance = np.zeros(size + 2)
    held = np.full(size + 2, -1)
    for t in range(len(questions)):
        changed = False
        for row in range(size + 2):
            variable = questions[t, row + 2 if row < size else row - size]
            if not changed and variable == held[row]:
                continue
            changed = True
            held[row] = variable
            left = 1.0
            for column in range(min(row, size)):
                entry = correlation[held[column], variable]
                for inner in range(column):
                    entry -= factor[row, inner] * factor[column, inner]
                entry *= inverse_pivot[column]
                factor[row, column] = entry
                left -= entry * entry
            variance[row] = left
            if row < size:
                inverse_pivot[row] = 1 / np.sqrt(left) if left > COLLINEAR else 0.0
        shared = correlation[held[size], held[size + 1]]
        for inner in range(size):
            shared -= factor[size, inner] * factor[size + 1, inner]
        both_vary = variance[size] > COLLINEAR and variance[size + 1] > COLLINEAR
        scores[t] = -shared * shared / (variance[size] * variance[size + 1]) if both_vary else np.nan
