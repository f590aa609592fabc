"""The one encoder of categories: as codes that count from 0, and as model columns made of those."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalorder.numerics.arrays import Flags, Floats


def codes_of(numbers: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each row's position among the values that occur, or -1 for a blank; and those values, sorted."""
    return pd.factorize(numbers, sort=True)


def indicators(codes: NDArray[np.integer], count: int, *, without_first: bool = False) -> Flags:
    """A row for each of `count` levels, True where it holds. A blank has none."""
    return codes == np.arange(1 if without_first else 0, count, dtype=codes.dtype)[:, None]


def contrasts(codes: NDArray[np.intp]) -> Floats:
    """Mixtures of the indicators that are uncorrelated: each level against all the more frequent ones."""
    counts = np.bincount(codes)
    if len(counts) < 2:
        return np.zeros((1, len(codes)))
    by_count = np.argsort(-counts, kind="stable")
    counts, rank = counts[by_count], np.argsort(by_count)
    own = indicators(rank, len(counts))
    more_frequent = np.cumsum(own, axis=0)[:-1]
    return (own[1:] - more_frequent * (counts[1:] / np.cumsum(counts)[:-1])[:, None])[:, codes]
