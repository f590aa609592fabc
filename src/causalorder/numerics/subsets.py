"""The recursion over all subsets of a few variables, which stands in for going through all of their orders.

When an order's value is a sum of terms that each depend on one variable and the *set* on one side of it, the best (or
the log-summed) value over the orders of a set S is ``reduce over v in S of (value[S - v] + term(v, S - v))``. That
takes n * 2^n steps where the orders number n!. Subsets are integers, with variable v as bit v.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_SUBSETS_AT_ONCE = 4096  # stays in the processor's cache


def over_subsets(
    n: int,
    terms: Callable[[NDArray[np.int64]], NDArray[np.float64]],
    reduce: Callable[[NDArray[np.float64]], NDArray[np.float64]],
) -> NDArray[np.float64]:
    """The value of every subset.

    Args:
        n: The number of variables.
        terms: Maps k subsets to an (n, k) array: the term for taking each variable off each subset.
        reduce: Maps an (n, k) array to k values, such as its column maxima. Variables outside a subset hold -inf.
    """
    values = np.full(1 << n, -np.inf)
    values[0] = 0.0
    sizes = np.bitwise_count(np.arange(1 << n))
    bits = (1 << np.arange(n))[:, None]
    for size in range(1, n + 1):
        layer = np.flatnonzero(sizes == size)
        for start in range(0, len(layer), _SUBSETS_AT_ONCE):
            subsets = layer[start : start + _SUBSETS_AT_ONCE]
            # Flipping an absent bit leads to a larger subset, whose value is still -inf.
            values[subsets] = reduce(values[subsets ^ bits] + terms(subsets))
    return values


def subset_sums(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Replace the last axis, one weight per variable, by the summed weight of every subset."""
    sums = np.zeros((*weights.shape[:-1], 1))
    for v in range(weights.shape[-1]):
        sums = np.concatenate([sums, sums + weights[..., v, None]], axis=-1)
    return sums


def residual_log_determinants(
    gram: NDArray[np.float64], widths: Sequence[int], required: int, singular: float
) -> NDArray[np.float64]:
    """For every subset of some terms, the log determinant of what regression on them leaves of the last features.

    `gram` lists each term's features in turn, and then those that are to be explained. The first `required` terms are
    in every subset and have no bit. Each further term doubles the matrices and shrinks them, so a subset costs a few
    steps. A feature with less than `singular` of its variance left adds nothing, and counts as having that much.
    """

    def eliminated(stack: NDArray[np.float64]) -> NDArray[np.float64]:
        pivots = np.where(stack[0, 0] > singular, stack[0, 0], np.inf)
        return stack[1:, 1:] - stack[1:, :1] * (stack[:1, 1:] / pivots)

    stack = gram[:, :, None]
    for term, width in enumerate(widths):
        without = stack[width:, width:]
        for _ in range(width):
            stack = eliminated(stack)
        if term >= required:
            stack = np.concatenate([without, stack], axis=2)
    total = np.zeros(stack.shape[2])
    while len(stack):
        total += np.log(np.maximum(stack[0, 0], singular))
        stack = eliminated(stack)
    return total
