"""A kernel test, for relations of any smooth shape.

A pivoted Cholesky factor of the Gaussian kernel gives a basis of smooth functions of the given variables. x and y are
regressed on it, a few kernel features are taken of each residual, and those are regressed on it again. The statistic is
the squared covariance between the two sets of features. Its null distribution, a weighted sum of chi-squares, is
matched on three moments. Time is linear in the rows.

This follows RCoT (Strobl, Zhang and Visweswaran 2019), but draws nothing at random, and takes features of residuals:
those of x itself are too hard to regress when the given variables nearly fix x, and independence is then rejected.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.errors import InputError
from causalorder.table import COLLINEAR, DataTable

Matrix = NDArray[np.float64]
"""A row for each feature and a column for each observation."""

_OWN_FEATURES = 8
_ADDITIVE_FEATURES = 10
_JOINT_FEATURES = 100
_ROWS_FOR_EACH_GIVEN = 20
_MOST_ROWS = 200_000
_MOST_CELLS = 200_000_000
_CACHED_CELLS = 1 << 24


@dataclass
class _Regression:
    """An orthonormal basis over some rows, and the features left of each variable that was regressed on it."""

    basis: Matrix
    leverage: NDArray[np.float64]
    features: dict[int, Matrix | None] = field(default_factory=dict)

    def residuals(self, values: Matrix) -> Matrix:
        return values - (values @ self.basis.T) @ self.basis


class Kernel(IndependenceTest):
    """For non-linear relations, among columns of either kind."""

    name = "kernel"

    def __init__(self, table: DataTable) -> None:
        width = sum(len(table.labels.get(name, ())) or _ADDITIVE_FEATURES for name in table.names)
        if table.n_rows > (most := min(_MOST_ROWS, _MOST_CELLS // width)):
            raise InputError(f"With these columns the kernel test takes at most {most:,} rows; give it a sample.")
        table = table.in_standard_order()
        self.deepest = table.n_rows // _ROWS_FOR_EACH_GIVEN
        self._discrete = table.discrete
        self._present = ~np.isnan(table.matrix().T)
        self._values: list[Matrix] = []
        self._points: list[Matrix] = []
        self._additive: list[Matrix] = []
        for name, discrete, present in zip(table.names, table.discrete, self._present, strict=True):
            if discrete:
                values = points = additive = (table.codes(name) == np.arange(len(table.labels[name]))[:, None]) * 1.0
            else:
                values, points = np.zeros((2, 1, table.n_rows))
                additive = np.zeros((2 + _ADDITIVE_FEATURES, table.n_rows))
                if len(numbers := table.numbers(name)[present]):
                    values[0, present] = (numbers - numbers.mean()) / (numbers.std() or 1.0)
                    points[0, present] = _normal_scores(numbers)
                    additive[:2] = values[0], values[0] ** 2
                    additive[2:, present] = _features(points[:, present], _ADDITIVE_FEATURES, 1.0)
            self._values.append(values)
            self._points.append(points)
            self._additive.append(additive)
        self._regressions: dict[tuple[bytes, bytes], _Regression] = {}
        self._cached_cells = 0

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        return np.array([self._p_value(question) for question in questions], dtype=np.float64)

    def _p_value(self, question: NDArray[np.int32]) -> float:
        rows = np.logical_and.reduce(self._present[question])
        if rows.sum() < _ROWS_FOR_EACH_GIVEN * max(len(question) - 2, 1):
            return np.nan
        regression = self._regression(question[2:], rows)
        x, y = (self._own_features(variable, rows, regression) for variable in question[:2])
        if x is None or y is None:
            return np.nan
        products = (x[:, None] * y[None]).reshape(-1, x.shape[1])
        statistic = np.sum(products.sum(axis=1) ** 2)
        spread = (products / np.maximum(1 - regression.leverage, 1e-3)) @ products.T
        first, second, third = np.trace(spread), np.sum(spread * spread), np.sum((spread @ spread) * spread)
        if not third > 0:
            return np.nan
        freedom = second**3 / third**2
        return float(chdtrc(freedom, max((statistic - first) * np.sqrt(freedom / second) + freedom, 0.0)))

    def _regression(self, given: NDArray[np.int32], rows: NDArray[np.bool_]) -> _Regression:
        key = np.sort(given).tobytes(), np.packbits(rows).tobytes()
        if self._cached_cells > _CACHED_CELLS:
            self._regressions, self._cached_cells = {}, 0
        if key not in self._regressions:
            count = int(rows.sum())
            parts = [np.ones((1, count)), *(self._additive[variable][:, rows] for variable in given)]
            if len(given) > 1:
                points = np.vstack([self._points[variable][:, rows] for variable in given])
                parts.append(_features(points, min(_JOINT_FEATURES, count // 10), np.sqrt(len(given))))
            features = np.vstack(parts)
            strength, directions = np.linalg.eigh(features @ features.T)
            kept = strength > 1e-9 * strength[-1]
            basis = (directions[:, kept] / np.sqrt(strength[kept])).T @ features
            self._regressions[key] = _Regression(basis, np.sum(basis * basis, axis=0))
            self._cached_cells += basis.size
        return self._regressions[key]

    def _own_features(self, variable: int, rows: NDArray[np.bool_], regression: _Regression) -> Matrix | None:
        """None if the given variables leave nothing of this one."""
        if variable not in regression.features:
            left = regression.residuals(self._values[variable][:, rows])
            if np.mean(left * left) < COLLINEAR:
                regression.features[variable] = None
                return None
            if not self._discrete[variable]:
                # Rounded, so that residuals which differ only by arithmetic error share a rank.
                left = regression.residuals(_features(_normal_scores(left[0].round(10))[None], _OWN_FEATURES, 1.0))
            strength, directions = np.linalg.eigh(left @ left.T)
            kept = np.flatnonzero(strength > 0.01 * strength[-1])[-_OWN_FEATURES:]
            # Half whitened, or the feature that is nearly linear would drown the others.
            regression.features[variable] = leading = (directions[:, kept] / strength[kept] ** 0.25).T @ left
            self._cached_cells += leading.size
        return regression.features[variable]


def _normal_scores(values: NDArray[np.float64]) -> NDArray[np.float64]:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(counts) - (counts - 1) / 2) / (len(values) + 1))[position]


def _features(points: Matrix, count: int, width: float) -> Matrix:
    """Features whose products approximate the Gaussian kernel between `points`. Those not needed are zero."""
    lengths = np.sum(points * points, axis=0)
    features = np.zeros((count, points.shape[1]))
    left = np.ones(points.shape[1])
    density = np.exp(-lengths / (2 * width**2))  # spends the features where the rows are
    for k in range(count):
        pivot = np.argmax(left * density)
        if left[pivot] < 1e-8:
            break
        column = np.exp((2 * points[:, pivot] @ points - lengths - lengths[pivot]) / (2 * width**2))
        features[k] = (column - features[:k, pivot] @ features[:k]) / np.sqrt(left[pivot])
        left -= features[k] ** 2
    return features
