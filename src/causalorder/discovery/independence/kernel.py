"""A kernel test, for relations of any smooth shape.

A pivoted Cholesky factor of the Gaussian kernel gives a basis of smooth functions of the given variables. x and y are
regressed on it, a few kernel features are taken of each residual, and those are regressed on it again. Time is linear
in the rows.

This follows RCoT (Strobl, Zhang and Visweswaran 2019), but draws nothing at random, and takes features of residuals:
those of x itself are too hard to regress when the given variables nearly fix x, and independence is then rejected.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from causalorder.data.table import DataTable
from causalorder.discovery.independence.residuals import MOST_FEATURES, Matrix, Regression, ResidualTest, Rows
from causalorder.errors import InputError

_ADDITIVE_FEATURES = 10  # enough for a smooth curve in one variable
_JOINT_FEATURES = 100  # a test costs the square of this for each row
_MOST_ROWS = 200_000  # each test reads every row
_MOST_CELLS = 200_000_000  # 1.6 GB of features


class Kernel(ResidualTest):
    """For non-linear relations, among columns of either kind."""

    name = "kernel"
    rows_for_each_given = 20

    def __init__(self, table: DataTable) -> None:
        width = sum(len(table.labels.get(name, ())) or _ADDITIVE_FEATURES for name in table.names)
        if table.n_rows > (most := min(_MOST_ROWS, _MOST_CELLS // width)):
            raise InputError(f"With these columns the kernel test takes at most {most:,} rows; give it a sample.")
        super().__init__(table.in_standard_order())
        self._points: list[Matrix] = []
        self._additive: list[Matrix] = []
        for variable, discrete in enumerate(table.discrete):
            if discrete:
                points = additive = self._values(variable, slice(None))
            else:
                points, additive = np.zeros((1, table.n_rows)), np.zeros((2 + _ADDITIVE_FEATURES, table.n_rows))
                if (present := self._present.get(variable, np.ones(table.n_rows, dtype=bool))).any():
                    values = self._values(variable, present)[0]
                    points[0, present] = _normal_scores(values)
                    additive[:2, present] = values, values**2
                    additive[2:, present] = _kernel_features(points[:, present], _ADDITIVE_FEATURES, 1.0)
            self._points.append(points)
            self._additive.append(additive)

    def _regressors(self, given: list[int], rows: Rows) -> list[Matrix]:
        parts = [self._additive[variable][:, rows] for variable in given]
        if len(given) > 1:
            points = np.vstack([self._points[variable][:, rows] for variable in given])
            parts.append(_kernel_features(points, min(_JOINT_FEATURES, points.shape[1] // 10), np.sqrt(len(given))))
        return parts

    def _features(self, variable: int, rows: Rows, left: Matrix, regression: Regression) -> Matrix:
        if self._table.discrete[variable]:
            return left
        # Rounded, so that residuals which differ only by arithmetic error share a rank.
        return regression.residuals(_kernel_features(_normal_scores(left[0].round(10))[None], MOST_FEATURES, 1.0))


def _normal_scores(values: NDArray[np.float64]) -> NDArray[np.float64]:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(counts) - (counts - 1) / 2) / (len(values) + 1))[position]


def _kernel_features(points: Matrix, count: int, width: float) -> Matrix:
    """Features whose products approximate the Gaussian kernel between `points`. Those not needed are zero."""
    lengths = np.sum(points * points, axis=0)
    features = np.zeros((count, points.shape[1]))
    left = np.ones(points.shape[1])
    density = np.exp(-lengths / (2 * width**2))  # spends the features where the rows are
    for k in range(count):
        pivot = (left * density).argmax()
        if left[pivot] < 1e-8:
            break
        column = np.exp((2 * points[:, pivot] @ points - lengths - lengths[pivot]) / (2 * width**2))
        features[k] = (column - features[:k, pivot] @ features[:k]) / np.sqrt(left[pivot])
        left -= features[k] ** 2
    return features
