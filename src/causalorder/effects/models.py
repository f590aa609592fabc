"""Weighted linear and logistic models on standardised columns. Columns are rows of the arrays, as in `Sample`.

A faint ridge keeps the equations solvable when columns repeat or categories separate; it moves no printed digit.
"""

import numpy as np
from numpy.typing import NDArray

from causalorder.effects.sample import Floats

_FAINT = 1e-11
_MOST_STEPS = 60


def with_intercept(columns: Floats) -> Floats:
    """The columns after a column of ones."""
    return np.vstack([np.ones((1, columns.shape[1])), columns])


def gram(design: Floats, weights: Floats) -> Floats:
    """The weighted products of all pairs of columns."""
    scaled = design * np.sqrt(weights)
    return scaled @ scaled.T


def fit_linear(design: Floats, target: Floats, weights: Floats) -> Floats:
    """Least-squares coefficients."""
    ridge = _FAINT * weights.sum() * np.eye(len(design))
    return np.linalg.solve(gram(design, weights) + ridge, design @ (weights * target))


def probabilities(coefficients: Floats, design: Floats) -> Floats:
    """The probability of each class for each row. The first class has no coefficients."""
    odds = np.ones((len(coefficients) + 1, design.shape[1]))
    np.exp(np.clip(coefficients @ design, -300, 300), out=odds[1:])
    odds *= 1 / odds.sum(axis=0)
    return odds


def fit_logistic(design: Floats, classes: NDArray[np.intp], count: int, weights: Floats, ridge: float = 0.0) -> Floats:
    """Multinomial logistic coefficients for `count` classes by Newton's method, halving any step that overshoots.

    The first column of `design` is the intercept, which `ridge` spares.
    """
    size, others = len(design), count - 1
    observed = classes == np.arange(1, count)[:, None]
    penalty = np.tile(_FAINT * weights.sum() + ridge * (np.arange(size) > 0), others)
    own_class = classes * len(classes) + np.arange(len(classes))

    def assess(coefficients: Floats) -> tuple[float, Floats]:
        fitted = probabilities(coefficients, design)
        return penalty @ coefficients.ravel() ** 2 / 2 - weights @ np.log(fitted.take(own_class)), fitted[1:]

    coefficients = np.zeros((others, size))
    totals = np.bincount(classes, weights, count) + _FAINT
    coefficients[:, 0] = np.log(totals[1:] / totals[0])
    loss, fitted = assess(coefficients)
    hessian = np.zeros((others, size, others, size))
    for _ in range(_MOST_STEPS):
        gradient = (((observed - fitted) * weights) @ design.T).ravel() - penalty * coefficients.ravel()
        for a in range(others):
            hessian[a, :, a] = gram(design, weights * fitted[a] * (1 - fitted[a]))
            for b in range(a):
                hessian[a, :, b] = hessian[b, :, a] = -gram(design, weights * fitted[a] * fitted[b])
        step = np.linalg.solve(hessian.reshape(len(penalty), -1) + np.diag(penalty), gradient)
        gain, step = gradient @ step, step.reshape(others, size)
        if gain < 1e-9 * len(classes):
            return coefficients + step
        while (trial := assess(coefficients + step))[0] > loss:
            step /= 2
        coefficients, (loss, fitted) = coefficients + step, trial
    return coefficients
