"""A test for continuous and discrete columns together.

A question about categories alone goes to the G-squared test. Any other compares linear regressions in which a category
is a set of indicators, by Rao's F approximation to Wilks' lambda. That is the exact F test when x or y is continuous.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.discovery.independence.g_squared import GSquared
from causalorder.discovery.independence.wilks import Regressions
from causalorder.table import DataTable


class Mixed(IndependenceTest):
    """For tables with both kinds of column."""

    name = "mixed"
    first_batch = 64

    def __init__(self, table: DataTable) -> None:
        self.deepest = table.n_rows - 3
        self._discrete = table.discrete
        self._position_among_discrete = (np.cumsum(table.discrete) - 1).astype(np.int32)
        self._counts = GSquared(table.select(table.labels))
        self._regressions = Regressions(table, table.discrete)

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        counted = self._discrete[questions].all(axis=1)
        p_values = np.empty(len(questions))
        p_values[counted] = self._counts.scores(self._position_among_discrete[questions[counted]])
        p_values[~counted] = _rao(*self._regressions.compare(questions[~counted]))
        return p_values


def _rao(
    unexplained: NDArray[np.float64], p: NDArray[np.float64], q: NDArray[np.float64], freedom: NDArray[np.float64]
) -> NDArray[np.float64]:
    with np.errstate(divide="ignore", invalid="ignore"):
        power = np.where(p * q > 2, np.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)), 1.0)
        denominator = (freedom - (p + q + 1) / 2) * power - p * q / 2 + 1
        ratio = np.maximum(unexplained ** (-1 / power) - 1, 0.0) * denominator / (p * q)
        return np.where(freedom >= p + q, fdtrc(p * q, denominator, ratio), np.nan)
