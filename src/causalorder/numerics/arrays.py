"""Names for the kinds of array that the engines pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


def by_cluster(values: Floats, starts: Indices | None) -> Floats:
    """Summed within each cluster along the last axis, if there are clusters."""
    return values if starts is None else np.add.reduceat(values, starts, axis=-1)
