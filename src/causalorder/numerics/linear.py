"""Weighted linear models on standardised columns. Columns are rows of the arrays.

A faint ridge keeps the equations solvable when columns repeat; it moves no printed digit.
"""

import numpy as np

from causalorder.numerics.arrays import Floats
from causalorder.numerics.logistic import RIDGE, gram


def with_intercept(columns: Floats) -> Floats:
    """The columns after a column of ones."""
    return np.vstack([np.ones((1, columns.shape[1])), columns])


def fit_linear(design: Floats, target: Floats, weights: Floats) -> Floats:
    """Least-squares coefficients."""
    ridge = RIDGE * weights.sum() * np.eye(len(design))
    return np.linalg.solve(gram(design, weights) + ridge, design @ (weights * target))
