"""Names for the kinds of array that the engines pass around."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


def named_pairs(names: Sequence[str], matrix: Flags) -> tuple[tuple[str, str], ...]:
    """The names of the row and column of each True cell."""
    return tuple((names[a], names[b]) for a, b in np.argwhere(matrix))


def by_cluster(values: Floats, starts: Indices | None) -> Floats:
    """Summed within each cluster along the last axis, if there are clusters."""
    return values if starts is None else np.add.reduceat(values, starts, axis=-1)
