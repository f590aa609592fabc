"""The recursion over all subsets of a few variables, which stands in for going through all of their orders.

When an order's value is a sum of terms that each depend on one variable and the *set* on one side of it, the best (or
the log-summed) value over the orders of a set S is ``reduce over v in S of (value[S - v] + term(v, S - v))``. That
takes n * 2^n steps where the orders number n!. Subsets are integers, with variable v as bit v.
"""

from collections.abc import Callable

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
