"""A test for continuous and discrete columns together.

Where x or y is continuous, this is the F test between two linear regressions in which a category is a set of
indicators. A question about categories alone goes to the G-squared test. Two categories given something continuous need
more: their chances are never linear in it, and the misfit that they share would pass for dependence.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from causalorder.data.table import COLLINEAR, DataTable
from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.discovery.independence.g_squared import GSquared
from causalorder.discovery.independence.residuals import Matrix, Regression, ResidualTest, Rows, orthonormal
from causalorder.discovery.independence.wilks import Regressions

_STEPS = np.array([[-1.5], [-0.5], [0.5], [1.5]])


class Mixed(IndependenceTest):
    """For tables with both kinds of column."""

    name = "mixed"

    def __init__(self, table: DataTable) -> None:
        self.deepest, self.first_batch = table.n_rows - 3, 1 + 200_000 // table.n_rows
        self._discrete = table.discrete
        self._position_among_discrete = (np.cumsum(table.discrete) - 1).astype(np.int32)
        self._counts = GSquared(table.select(table.labels))
        self._categories = _TwoCategories(table)
        self._regressions = Regressions(table, table.discrete)

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        counted = self._discrete[questions].all(axis=1)
        p_values = np.empty(len(questions))
        p_values[counted] = self._counts.scores(self._position_among_discrete[questions[counted]])
        both = self._discrete[questions[:, :2]].all(axis=1)
        p_values[both & ~counted] = self._categories.scores(questions[both & ~counted])
        unexplained, x_rank, y_rank, freedom = self._regressions.compare(questions[~both])
        rank = x_rank * y_rank
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.maximum(1 / unexplained - 1, 0.0) * (freedom - rank) / rank
            p_values[~both] = np.where(freedom > rank, fdtrc(rank, freedom - rank, ratio), np.nan)
        return p_values


class _TwoCategories(ResidualTest):
    """Each category is regressed on the given variables, then also on smooth steps in its own fitted values."""

    rows_for_each_given = 10

    def _regressors(self, given: list[int], rows: Rows) -> list[Matrix]:
        return [self._values(variable, rows) for variable in given]

    def _features(self, variable: int, rows: Rows, left: Matrix, regression: Regression) -> Matrix:
        fitted = self._values(variable, rows) - left
        fitted -= fitted.mean(axis=1, keepdims=True)
        strength, directions = np.linalg.eigh(fitted @ fitted.T)
        kept = np.flatnonzero(strength > max(0.1 * strength[-1], COLLINEAR))[-2:]
        if not len(kept):
            return left
        indices = (directions[:, kept] * np.sqrt(left.shape[1] / strength[kept])).T @ fitted
        steps = orthonormal(regression.residuals(np.tanh(1.5 * indices[:, None] - _STEPS).reshape(-1, left.shape[1])))
        return left - (left @ steps.T) @ steps
