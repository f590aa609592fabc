"""Tests on the products of residuals, for when a linear model with constant variance will not do.

Features of x and of y are regressed on a basis of functions of the given variables. The statistic is the squared
covariance between the two sets of residuals. Its null distribution, a weighted sum of chi-squares, is estimated from
the products row by row and matched on three moments, so their variance may depend on the given variables.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from causalorder.data.encoding import indicators
from causalorder.data.table import COLLINEAR, DataTable
from causalorder.discovery.independence.base import IndependenceTest, Questions

Matrix = NDArray[np.float64]
"""A row for each feature and a column for each observation."""

Rows = NDArray[np.bool_] | slice

MOST_FEATURES = 8  # a test sums over pairs of these, and weaker ones add only noise
_CACHED_CELLS = 1 << 24  # 134 MB


def orthonormal(features: Matrix) -> Matrix:
    """Orthonormal rows with the same span."""
    strength, directions = np.linalg.eigh(features @ features.T)
    kept = strength > max(1e-9 * strength[-1], COLLINEAR)
    return (directions[:, kept] / np.sqrt(strength[kept])).T @ features


@dataclass
class Regression:
    """An orthonormal basis over some rows, and the features left of each variable that was regressed on it."""

    basis: Matrix
    weights: NDArray[np.float64]
    """Make up for the residuals being smaller than the errors."""
    features: dict[int, Matrix | None] = field(default_factory=dict)

    def residuals(self, values: Matrix) -> Matrix:
        """What the basis leaves of each row of `values`."""
        return values - (values @ self.basis.T) @ self.basis


class ResidualTest(IndependenceTest):
    """A subclass chooses the regressors and the features."""

    rows_for_each_given: int

    def __init__(self, table: DataTable) -> None:
        self.deepest = table.n_rows // self.rows_for_each_given
        self._table = table
        self._present = {j: ~np.isnan(table.numbers(n)) for j, n in enumerate(table.names) if n in table.missing}
        self._regressions: dict[tuple[bytes, bytes], Regression] = {}
        self._cached_cells = 0

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        return np.array([self._p_value(x, y, given) for x, y, *given in questions.tolist()], dtype=np.float64)

    def _regressors(self, given: list[int], rows: Rows) -> list[Matrix]:
        """Functions of the given variables."""
        raise NotImplementedError

    def _features(self, variable: int, rows: Rows, left: Matrix, regression: Regression) -> Matrix:
        """Residual features of a variable, whose own residuals are `left`."""
        raise NotImplementedError

    @cached_property
    def _codes(self) -> dict[str, NDArray[np.intp]]:
        return {name: self._table.codes(name) for name in self._table.labels}

    def _values(self, variable: int, rows: Rows) -> Matrix:
        """An indicator for each category, or the standardised numbers."""
        name = self._table.names[variable]
        if name in self._codes:
            return indicators(self._codes[name][rows], len(self._table.labels[name])).astype(np.float64)
        numbers = self._table.numbers(name)[rows]
        return (numbers[None] - numbers.mean()) / (numbers.std() or 1.0)

    def _p_value(self, x: int, y: int, given: list[int]) -> float:
        masks = [self._present[variable] for variable in (x, y, *given) if variable in self._present]
        rows: Rows = np.logical_and.reduce(masks) if masks else slice(None)
        count = self._table.n_rows if isinstance(rows, slice) else int(rows.sum())
        if count < self.rows_for_each_given * max(len(given), 1):
            return np.nan
        regression = self._regression(given, rows, count)
        of_x, of_y = self._own_features(x, rows, regression), self._own_features(y, rows, regression)
        if of_x is None or of_y is None or not len(of_x) * len(of_y):
            return np.nan
        products = (of_x[:, None] * of_y[None]).reshape(-1, count)
        sums, spread = products.sum(axis=1), (products * regression.weights) @ products.T
        first, second, third = spread.trace(), np.vdot(spread, spread), np.vdot(spread @ spread, spread)
        if not third > 0:
            return np.nan
        freedom = second**3 / third**2
        return float(chdtrc(freedom, max((sums @ sums - first) * np.sqrt(freedom / second) + freedom, 0.0)))

    def _regression(self, given: list[int], rows: Rows, count: int) -> Regression:
        key = np.sort(given).tobytes(), b"" if isinstance(rows, slice) else np.packbits(rows).tobytes()
        if self._cached_cells > _CACHED_CELLS:
            self._regressions, self._cached_cells = {}, 0
        if key not in self._regressions:
            basis = orthonormal(np.vstack([np.ones((1, count)), *self._regressors(given, rows)]))
            self._regressions[key] = Regression(basis, 1 / np.maximum(1 - np.sum(basis * basis, axis=0), 1e-3))
            self._cached_cells += basis.size
        return self._regressions[key]

    def _own_features(self, variable: int, rows: Rows, regression: Regression) -> Matrix | None:
        """None if the given variables leave nothing of this one."""
        if variable not in regression.features:
            regression.features[variable] = None
            left = regression.residuals(self._values(variable, rows))
            if np.vdot(left, left) > COLLINEAR * left.size:
                left = self._features(variable, rows, left, regression)
                strength, directions = np.linalg.eigh(left @ left.T)
                kept = np.flatnonzero(strength > max(0.01 * strength[-1], COLLINEAR))[-MOST_FEATURES:]
                # Half whitened, or the strongest feature would drown the others.
                regression.features[variable] = leading = (directions[:, kept] / strength[kept] ** 0.25).T @ left
                self._cached_cells += leading.size
        return regression.features[variable]
