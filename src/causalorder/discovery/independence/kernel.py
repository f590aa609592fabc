"""A kernel test, for relations of any smooth shape.

Each continuous column becomes its normal scores. A pivoted Cholesky factor of the Gaussian kernel gives a few features
of x and of y and many of the given variables. The statistic is the squared covariance between the features of x and of
y after regression on those of the given. Its null distribution, a weighted sum of chi-squares, is matched on three
moments. This follows RCoT (Strobl, Zhang and Visweswaran 2019), but draws nothing at random. Time is linear in rows.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri
from scipy.stats import rankdata

from causalorder.discovery.independence.base import IndependenceTest, Questions
from causalorder.table import COLLINEAR, DataTable

Matrix = NDArray[np.float64]

_OWN_FEATURES = 5
_ADDITIVE_FEATURES = 10
_JOINT_FEATURES = 100
_FEWEST_ROWS = 20
_CACHED_CELLS = 1 << 24


class Kernel(IndependenceTest):
    """For non-linear relations, among columns of either kind."""

    name = "kernel"

    def __init__(self, table: DataTable) -> None:
        table = table.in_standard_order()
        self.deepest = table.n_rows // _FEWEST_ROWS
        self._present = ~np.isnan(table.matrix().T)
        self._points, self._own, self._additive = [], [], []
        for name, discrete, present in zip(table.names, table.discrete, self._present, strict=True):
            if discrete:
                points = own = additive = (table.codes(name) == np.arange(len(table.labels[name]))[:, None]) * 1.0
                if len(own) > _OWN_FEATURES:
                    own = own[np.argsort(-own.sum(axis=1), kind="stable")[: 2 * _OWN_FEATURES]]
            else:
                values = table.numbers(name)[present]
                points, additive = np.zeros((1, table.n_rows)), np.zeros((1 + _ADDITIVE_FEATURES, table.n_rows))
                points[0, present] = ndtri(rankdata(values) / (len(values) + 1))
                additive[0, present] = (values - values.mean()) / (values.std() or 1.0)
                features = _features(points[:, present], _ADDITIVE_FEATURES, 1.0)
                additive[1 : 1 + len(features), present] = features
                own = _leading(additive[1:], _OWN_FEATURES)
            self._points.append(points)
            self._own.append(own)
            self._additive.append(additive)
        self._bases: dict[tuple[bytes, bytes], tuple[Matrix, Matrix]] = {}

    def scores(self, questions: Questions) -> NDArray[np.float64]:
        """P-values."""
        return np.array([self._p_value(question) for question in questions], dtype=np.float64)

    def _p_value(self, question: NDArray[np.int32]) -> float:
        rows = self._present[question].all(axis=0)
        if rows.sum() < _FEWEST_ROWS * max(len(question) - 2, 1):
            return np.nan
        basis, leverage = self._basis(question[2:], rows)
        x, y = (self._own[variable][:, rows] for variable in question[:2])
        x, y = x - (x @ basis.T) @ basis, y - (y @ basis.T) @ basis
        if min(np.mean(x * x), np.mean(y * y)) < COLLINEAR:
            return np.nan
        products = (x[:, None] * y[None]).reshape(-1, x.shape[1])
        statistic = np.sum(products.sum(axis=1) ** 2)
        spread = (products / np.maximum(1 - leverage, 1e-3)) @ products.T
        first, second, third = np.trace(spread), np.sum(spread * spread), np.sum((spread @ spread) * spread)
        if not third > 0:
            return np.nan
        freedom = second**3 / third**2
        return float(chdtrc(freedom, max((statistic - first) * np.sqrt(freedom / second) + freedom, 0.0)))

    def _basis(self, given: NDArray[np.int32], rows: NDArray[np.bool_]) -> tuple[Matrix, Matrix]:
        """Orthonormal rows that span smooth functions of the given variables, and each observation's leverage."""
        key = given.tobytes(), np.packbits(rows).tobytes()
        if key not in self._bases:
            count = int(rows.sum())
            parts = [np.ones((1, count)), *(self._additive[variable][:, rows] for variable in given)]
            if len(given) > 1:
                points = np.vstack([self._points[variable][:, rows] for variable in given])
                parts.append(_features(points, min(_JOINT_FEATURES, count // 10), np.sqrt(len(given))))
            features = np.vstack(parts)
            strength, directions = np.linalg.eigh(features @ features.T)
            kept = strength > 1e-9 * strength[-1]
            basis = (directions[:, kept] / np.sqrt(strength[kept])).T @ features
            if len(self._bases) * basis.size > _CACHED_CELLS:
                self._bases.clear()
            self._bases[key] = basis, np.sum(basis * basis, axis=0)
        return self._bases[key]


def _features(points: Matrix, most: int, width: float) -> Matrix:
    """Rows whose products approximate the Gaussian kernel between the columns of `points`."""
    lengths = np.sum(points * points, axis=0)
    features = np.zeros((most, points.shape[1]))
    left = np.ones(points.shape[1])
    density = np.exp(-lengths / (2 * width**2))  # spends the features where the rows are
    for k in range(most):
        pivot = np.argmax(left * density)
        if left[pivot] < 1e-8:
            return features[:k]
        column = np.exp((2 * points[:, pivot] @ points - lengths - lengths[pivot]) / (2 * width**2))
        features[k] = (column - features[:k, pivot] @ features[:k]) / np.sqrt(left[pivot])
        left -= features[k] ** 2
    return features


def _leading(features: Matrix, count: int) -> Matrix:
    """The principal components of `features` with the most variance."""
    centred = features - features.mean(axis=1, keepdims=True)
    return np.linalg.eigh(centred @ centred.T)[1][:, -count:].T @ centred
