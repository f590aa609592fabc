"""Weighted multinomial logistic regression. Variables are rows of the arrays, and the first is the intercept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RIDGE = 1e-11
"""A ridge for each unit of weight that keeps the equations solvable, and moves no printed digit."""
_MOST_STEPS = 60  # Newton's method needs under ten, unless the classes are separated
_CELLS_IN_A_BLOCK = 1 << 17  # stays in the processor's cache


class Fit(NamedTuple):
    """`deviance` includes the ridge. `fitted` omits the first class, and is from before the last, tiny step."""

    coefficients: Floats
    deviance: float
    fitted: Floats


def gram(design: Floats, weights: Floats) -> Floats:
    """The weighted products of all pairs of variables."""
    scaled = design * np.sqrt(weights)
    return scaled @ scaled.T


def probabilities(coefficients: Floats, design: Floats) -> Floats:
    """The probability of each class for each observation. The first class has no coefficients."""
    odds = np.ones((len(coefficients) + 1, design.shape[1]))
    np.exp(np.clip(coefficients @ design, -300, 300), out=odds[1:])
    odds *= 1 / odds.sum(axis=0)
    return odds


def fit_logistic(design: Floats, classes: NDArray[np.intp], count: int, weights: Floats, ridge: float = 0.0) -> Fit:
    """Fit `count` classes by Newton's method, halving any step that overshoots.

    `ridge` spares the intercept.
    """
    size, others = len(design), count - 1
    observed = classes == np.arange(1, count)[:, None]
    penalty = np.tile(RIDGE * weights.sum() + ridge * (np.arange(size) > 0), others)
    own_class = classes * len(classes) + np.arange(len(classes))

    def assess(coefficients: Floats) -> tuple[float, Floats]:
        fitted = probabilities(coefficients, design)
        return penalty @ coefficients.ravel() ** 2 / 2 - weights @ np.log(fitted.take(own_class)), fitted[1:]

    coefficients = np.zeros((others, size))
    totals = np.bincount(classes, weights, count) + RIDGE
    coefficients[:, 0] = np.log(totals[1:] / totals[0])
    loss, fitted = assess(coefficients)
    for _ in range(_MOST_STEPS):
        gradient = (((observed - fitted) * weights) @ design.T).ravel() - penalty * coefficients.ravel()
        step = np.linalg.solve(information(design, fitted, weights) + np.diag(penalty), gradient)
        gain, step = gradient @ step, step.reshape(others, size)
        if gain < 1e-9 * len(classes):
            return Fit(coefficients + step, 2 * loss - gain, fitted)
        while (trial := assess(coefficients + step))[0] > loss:
            step /= 2
        coefficients, (loss, fitted) = coefficients + step, trial
    return Fit(coefficients, 2 * loss, fitted)


def information(design: Floats, fitted: Floats, weights: Floats) -> Floats:
    """The coefficients' information, class by class. `fitted` omits the first class."""
    if len(fitted) == 1:
        return gram(design, weights * fitted[0] * (1 - fitted[0]))
    if len(fitted) == 2:  # three products cost less than the blocks below
        one, two, both = (gram(design, weights * p) for p in (*(fitted * (1 - fitted)), fitted[0] * fitted[1]))
        return np.vstack([np.hstack([one, -both]), np.hstack([-both, two])])
    size, width = len(design), len(design) * len(fitted)
    whole, own = np.zeros((width, width)), np.zeros((width, size))
    step = max(_CELLS_IN_A_BLOCK // width, 1024)
    for start in range(0, len(weights), step):
        block = slice(start, start + step)
        scaled = design[:, block] * np.sqrt(weights[block])
        by_class = (fitted[:, None, block] * scaled).reshape(width, -1)
        whole -= by_class @ by_class.T
        own += by_class @ scaled.T
    for start in range(0, width, size):
        whole[start : start + size, start : start + size] += own[start : start + size]
    return whole
